package engine

import (
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"
)

// A sizeEstimate bounds the memory that a call needs, given the size of its arguments. It counts in floats,
// which do not overflow.
type sizeEstimate func(args []value, size float64) float64

// sizeEstimates has the functions whose results can be far larger than their arguments. A name that starts
// with "must" has the estimate of the name without it.
var sizeEstimates = map[string]sizeEstimate{
	"repeat": func(args []value, size float64) float64 { return number(args[0]) * size },
	"until":  func(args []value, _ float64) float64 { return sizeOfSeries(0, math.Abs(number(args[0])), 1) },
	"untilstep": func(args []value, _ float64) float64 {
		return sizeOfSeries(number(args[0]), number(args[1]), number(args[2]))
	},
	"seq": func(args []value, _ float64) float64 {
		switch len(args) {
		case 1:
			return sizeOfSeries(1, number(args[0]), math.Copysign(1, number(args[0])))
		case 2:
			return sizeOfSeries(number(args[0]), number(args[1]), math.Copysign(1, number(args[1])-number(args[0])))
		case 3:
			return sizeOfSeries(number(args[0]), number(args[2]), number(args[1]))
		}
		return 0
	},
	"indent": estimateIndent, "nindent": estimateIndent,
	"replace": func(args []value, _ float64) float64 {
		return float64(strings.Count(as[string](args[2]), as[string](args[0]))) * textLength(args[1])
	},
	"regexreplaceall": estimateRegexReplace, "regexreplaceallliteral": estimateRegexReplace,
	"wrapwith": func(args []value, _ float64) float64 {
		return textLength(args[2]) / max(number(args[0]), 1) * textLength(args[1])
	},
	"join": func(args []value, _ float64) float64 {
		return textLength(args[0]) * float64(bytesOf(args[1].data)/bytesOfItem)
	},
	"regexfindall": estimateRegexFind, "regexsplit": estimateRegexFind,
	"printf": estimatePrintf,
	"concat": func(args []value, _ float64) (size float64) {
		for _, list := range args {
			size += float64(bytesOf(list.data))
		}
		return size
	},
	"split": estimateSplit, "splitlist": estimateSplit, "splitn": estimateSplit,
}

func sizeEstimateFor(name string) sizeEstimate {
	return sizeEstimates[strings.ToLower(strings.TrimPrefix(name, "must"))]
}

func number(v value) float64 {
	if n := reflect.ValueOf(v.data); n.CanInt() {
		return float64(n.Int())
	}
	return 0
}

func textLength(v value) float64 { return float64(len(as[string](v))) }

func sizeOfSeries(start, stop, step float64) float64 {
	switch {
	case step == 0:
		return 0
	case math.Abs(stop)+math.Abs(step) >= math.MaxInt64: // Sprig's counter would wrap round
		return math.Inf(1)
	}
	return (stop - start) / step * bytesOfItem
}

func estimateIndent(args []value, _ float64) float64 {
	return number(args[0]) * float64(strings.Count(as[string](args[1]), "\n")+1)
}

// estimateRegexReplace allows for each $ to stand for a whole match.
func estimateRegexReplace(args []value, _ float64) float64 {
	return sizeOfMatches(args, textLength(args[2])) + textLength(args[1])*float64(strings.Count(as[string](args[2]), "$"))
}

func estimateRegexFind(args []value, _ float64) float64 { return sizeOfMatches(args, bytesOfEntry) }

// sizeOfMatches gives each match of a pattern a size. It counts them only if one at every byte would be too many.
func sizeOfMatches(args []value, each float64) float64 {
	size := (textLength(args[1]) + 1) * each
	if size <= maxValueBytes/2 {
		return size
	}
	size = 0
	if pattern, err := regexp.Compile(as[string](args[0])); err == nil { // else the call itself fails
		pattern.ReplaceAllStringFunc(as[string](args[1]), func(string) string {
			size += each
			return ""
		})
	}
	return size
}

// estimatePrintf allows for verbs that pad every item of an argument, and for those that name one again.
func estimatePrintf(args []value, size float64) float64 {
	const widest = 1e6 // fmt's own limit
	uses, width, items := 1.0, 0.0, size
	for _, argument := range args {
		items -= textLength(argument)
	}
	_, verbs, _ := strings.Cut(as[string](args[0]), "%")
	for verb := range strings.SplitSeq(verbs, "%") {
		flags := verb[:len(verb)-len(strings.TrimLeft(verb, "+-# .*[]0123456789"))]
		if strings.Contains(flags, "[") {
			uses++
		}
		for digits := range strings.FieldsFuncSeq(flags, func(r rune) bool { return r < '0' || r > '9' }) {
			n, _ := strconv.ParseFloat(digits, 64)
			width = max(width, min(n, widest))
		}
		if strings.Contains(flags, "*") {
			for _, argument := range args {
				width = max(width, min(math.Abs(number(argument)), widest))
			}
		}
	}
	return uses * (size - textLength(args[0]) + width*(float64(len(args))+items/bytesOfItem))
}

func estimateSplit(args []value, _ float64) float64 {
	return float64(strings.Count(as[string](args[len(args)-1]), as[string](args[0]))) * bytesOfEntry
}
