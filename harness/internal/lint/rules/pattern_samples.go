package rules

import (
	"regexp/syntax"
	"slices"
	"strings"
)

// samplesOfPattern makes strings of many shapes for a regular expression. Most of them match it, but not all.
func samplesOfPattern(pattern string) (samples []string) {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil
	}
	samples = samplesOfSyntax(parsed)
	return append(samples, " "+samples[0], samples[0]+" ") // for one that is not anchored
}

// samplesOfSyntax returns at least one string. It varies one part of the expression at a time.
func samplesOfSyntax(re *syntax.Regexp) (samples []string) {
	const mostSamples, longest = 200, 1 << 12
	switch re.Op {
	case syntax.OpLiteral:
		samples = []string{string(re.Rune)}
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		samples = strings.Split("aZ0-_./ ", "")
	case syntax.OpCharClass:
		for _, r := range "aZ0-_./ " {
			for bounds := range slices.Chunk(re.Rune, 2) {
				if bounds[0] <= r && r <= bounds[1] {
					samples = append(samples, string(r))
				}
			}
		}
		for _, r := range re.Rune {
			if r >= ' ' && r <= '~' {
				samples = append(samples, string(r))
			}
		}
	case syntax.OpCapture, syntax.OpAlternate:
		for _, sub := range re.Sub {
			samples = append(samples, samplesOfSyntax(sub)...)
		}
	case syntax.OpConcat:
		samples = []string{""}
		for _, sub := range re.Sub {
			first, ends := samples[0], samplesOfSyntax(sub)
			for i := range samples {
				samples[i] += ends[0]
			}
			for _, end := range ends[1:] {
				samples = append(samples, first+end)
			}
		}
	case syntax.OpStar, syntax.OpPlus, syntax.OpQuest, syntax.OpRepeat:
		least, most := repeatsOf(re)
		units := samplesOfSyntax(re.Sub[0])
		for _, unit := range units {
			samples = append(samples, strings.Repeat(unit, max(least, 1)))
		}
		samples = append(samples, strings.Repeat(units[0], least), strings.Repeat(units[0], most))
	default:
	}
	if samples = slices.DeleteFunc(samples, func(text string) bool { return len(text) > longest }); len(samples) == 0 {
		return []string{""}
	}
	return samples[:min(len(samples), mostSamples)]
}

func repeatsOf(re *syntax.Regexp) (least, most int) {
	const many = 70
	switch {
	case re.Op == syntax.OpQuest:
		return 0, 1
	case re.Op == syntax.OpStar:
		return 0, many
	case re.Op == syntax.OpPlus:
		return 1, many
	case re.Max < 0:
		return re.Min, re.Min + many
	}
	return re.Min, re.Max
}
