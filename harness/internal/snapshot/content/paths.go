package content

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/snapshot/diff"
)

// A pathPattern has a step for each key or list item. In a step, * stands for any text.
type pathPattern []string

// anyDepth stands for any steps, or none.
const anyDepth = "**"

var bracketed = regexp.MustCompile(`\[(?:"(?:[^"\\]|\\.)*"|[^\]]*)\]`)

// parsePath reads a path as a difference shows it, in which a list's item has its name or its index.
func parsePath(text string) (pattern pathPattern, err error) {
	if strings.Contains(text, "[?(") {
		return nil, fmt.Errorf("cannot read the path %q: a mask takes no filter, so write an item as in containers[web]", text)
	}
	steps, err := fieldpath.Parse(bracketed.ReplaceAllStringFunc(text, func(step string) string {
		if step[1] == '"' {
			return step
		}
		return "[" + strconv.Quote(strings.Trim(step[1:len(step)-1], "'")) + "]"
	}))
	for _, step := range steps {
		pattern = append(pattern, step.Key)
	}
	return slices.CompactFunc(pattern, func(a, b string) bool { return a == anyDepth && b == anyDepth }), err
}

// find visits the values that the pattern leads to from a place, some perhaps twice. The path is only valid during the call.
func (pattern pathPattern) find(at fieldpath.Path, data any, visit func(fieldpath.Path, any)) {
	if len(pattern) == 0 {
		visit(at, data)
		return
	}
	rest, matches := pattern[1:], func(name string) bool { return release.Matches(pattern[0], name) }
	if pattern[0] == anyDepth {
		rest.find(at, data, visit)
		rest = pattern
	}
	switch data := data.(type) {
	case map[string]any:
		for key, value := range data {
			if matches(key) {
				rest.find(append(at, fieldpath.Step{Key: key}), value, visit)
			}
		}
	case []any:
		for i, item := range data {
			if matches(strconv.Itoa(i)) || slices.ContainsFunc(diff.ItemNames(item), matches) {
				rest.find(append(at, fieldpath.Step{Index: i, IsIndex: true}), item, visit)
			}
		}
	}
}
