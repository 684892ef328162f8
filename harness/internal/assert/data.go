package assert

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
)

// mapScalars copies YAML data with each scalar converted.
func mapScalars(data any, convert func(any) any) any {
	switch data := data.(type) {
	case map[string]any:
		return convertValues(data, convert)
	case map[any]any:
		return convertValues(data, convert)
	case []any:
		copied := make([]any, len(data))
		for i, item := range data {
			copied[i] = mapScalars(item, convert)
		}
		return copied
	}
	return convert(data)
}

func convertValues[K comparable](mapping map[K]any, convert func(any) any) map[K]any {
	copied := make(map[K]any, len(mapping))
	for key, value := range mapping {
		copied[key] = mapScalars(value, convert)
	}
	return copied
}

// asInSuites converts a number as helm-unittest compares it: 5.0 becomes the integer 5. 1e+06 stays a float, so that a
// test can catch that spelling.
func asInSuites(scalar any) any { return wholeBelow(1e6, scalar) }

// asInKubernetes makes every whole number an integer, as the way through JSON does.
func asInKubernetes(scalar any) any {
	if number, ok := scalar.(json.Number); ok {
		if whole, err := number.Int64(); err == nil {
			return int(whole)
		}
		scalar, _ = number.Float64() // the JSON decoder has checked it
	}
	return wholeBelow(1<<63, scalar)
}

func wholeBelow(limit float64, scalar any) any {
	if number, ok := scalar.(float64); ok && number == math.Trunc(number) && math.Abs(number) < limit {
		return int(number)
	}
	return scalar
}

// asMap returns a map's entries by the text of their keys.
func asMap(data any) (map[string]any, bool) {
	mixed, isMixed := data.(map[any]any)
	if !isMixed {
		mapping, ok := data.(map[string]any)
		return mapping, ok
	}
	mapping := make(map[string]any, len(mixed))
	for key, value := range mixed {
		mapping[fmt.Sprint(key)] = value
	}
	return mapping, true
}

func same(a, b any) bool { return reflect.DeepEqual(a, b) }

var spaceAtLineEnd = regexp.MustCompile(` +\r?\n`)

// trimLines removes what an expected text can hardly hold: spaces that end a line, and empty lines at the start.
func trimLines(text string) string {
	return strings.TrimLeft(spaceAtLineEnd.ReplaceAllString(text, "\n"), "\n")
}

// trimTexts is trimLines for every string within some data.
func trimTexts(data any) any {
	return mapScalars(data, func(scalar any) any {
		if text, isText := scalar.(string); isText {
			return trimLines(text)
		}
		return scalar
	})
}

func sameText(found, want any) bool {
	text, isText := found.(string)
	return same(found, want) || isText && trimLines(text) == want
}

// show writes data on one line.
func show(data any) string {
	const longest = 160
	text := flowStyle(data)
	if runes := []rune(text); len(runes) > longest {
		return string(runes[:longest-1]) + "…"
	}
	return text
}

func flowStyle(data any) string {
	var parts []string
	if mapping, ok := asMap(data); ok {
		for _, key := range slices.Sorted(maps.Keys(mapping)) {
			parts = append(parts, key+": "+flowStyle(mapping[key]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	switch data := data.(type) {
	case []any:
		for _, item := range data {
			parts = append(parts, flowStyle(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case string:
		return fmt.Sprintf("%q", data)
	case nil:
		return "null"
	}
	return fmt.Sprint(data)
}

// A difference is the first place where two values differ.
type difference struct {
	path fieldpath.Path
	// line counts from 1 within a text that has several.
	line        int
	found, want string
}

func firstDifference(found, want any, path fieldpath.Path) difference {
	const absent = "nothing"
	foundMap, isMap := asMap(found)
	if wantMap, ok := asMap(want); ok && isMap {
		for _, key := range slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(foundMap)), maps.Keys(wantMap)))) {
			f, isFound := foundMap[key]
			switch w, isWanted := wantMap[key]; {
			case !isFound:
				return difference{path.Key(key), 0, absent, show(w)}
			case !isWanted:
				return difference{path.Key(key), 0, show(f), absent}
			case !same(f, w):
				return firstDifference(f, w, path.Key(key))
			}
		}
	}
	foundList, isList := found.([]any)
	if wantList, ok := want.([]any); ok && isList {
		switch i := commonLength(foundList, wantList); {
		case i < len(foundList) && i < len(wantList):
			return firstDifference(foundList[i], wantList[i], path.Index(i))
		case i < len(foundList):
			return difference{path.Index(i), 0, show(foundList[i]), absent}
		case i < len(wantList):
			return difference{path.Index(i), 0, absent, show(wantList[i])}
		}
	}
	foundText, _ := found.(string)
	if wantText, _ := want.(string); strings.Contains(foundText, "\n") && strings.Contains(wantText, "\n") && foundText != wantText {
		f, w := append(strings.SplitAfter(foundText, "\n"), ""), append(strings.SplitAfter(wantText, "\n"), "")
		i := min(commonLength(f, w), len(f)-1, len(w)-1)
		return difference{path, i + 1, show(f[i]), show(w[i])}
	}
	return difference{path, 0, show(found), show(want)}
}

func commonLength[T any](a, b []T) int {
	i := 0
	for i < len(a) && i < len(b) && same(a[i], b[i]) {
		i++
	}
	return i
}
