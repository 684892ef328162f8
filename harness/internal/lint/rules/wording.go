package rules

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// describe names a value's type, with the value if it is a scalar.
func describe(value any) string {
	switch value.(type) {
	case nil, map[string]any, []any:
		return values.Describe(value)
	}
	return "the" + values.Describe(value)[len("a"):] + " " + show(value)
}

// show spells a scalar, and names the type of anything else.
func show(value any) string {
	switch value := value.(type) {
	case string:
		return strconv.Quote(shorten(value))
	case nil, map[string]any, []any:
		return values.Describe(value)
	}
	return fmt.Sprint(value)
}

// shorten cuts a user's text down to part of a line.
func shorten(text string) string {
	const longest = 80
	if runes := []rune(text); len(runes) > longest {
		return string(runes[:longest-1]) + "…"
	}
	return text
}

// choices words a list of names after a lead, or gives none for an empty list.
func choices(lead string, names []string, none string) string {
	const most = 6
	switch names = slices.Compact(slices.Sorted(slices.Values(names))); {
	case len(names) == 0:
		return none
	case len(names) > most:
		return fmt.Sprintf("%s %s and %d more.", lead, strings.Join(names[:most], ", "), len(names)-most)
	}
	return fmt.Sprintf("%s %s.", lead, strings.Join(names, ", "))
}

// shapeOf is the empty form of a map or a list, and "" for a scalar.
func shapeOf(data any) string {
	switch data.(type) {
	case map[string]any:
		return "{}"
	case []any:
		return "[]"
	}
	return ""
}

func isEmpty(data any) bool {
	mapping, isTable := data.(map[string]any)
	list, isList := data.([]any)
	return data == nil || data == "" || isTable && len(mapping) == 0 || isList && len(list) == 0
}

func fieldOfEach(list []any, field string) []string {
	var texts []string
	for _, item := range list {
		if value := manifest.Get(item, field); value != nil {
			texts = append(texts, fmt.Sprint(value))
		}
	}
	return texts
}
