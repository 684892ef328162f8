package apiserver_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// A mutant is a valid object with one change, which may come on top of another.
type mutant struct {
	seed  *manifest.Object
	path  fieldpath.Path
	value any
	after *mutant
}

// removed, as a mutant's value, takes the field or the item away.
type removed struct{}

func (m mutant) String() string {
	change, _ := json.Marshal(m.value) // YAML data always marshals
	if m.value == (removed{}) {
		change = []byte("(removed)")
	}
	if m.after != nil {
		return fmt.Sprintf("%s, %s = %.70s", m.after, m.path.Last().Key, change)
	}
	return fmt.Sprintf("%s %s = %.70s", m.seed.ID(), m.path, change)
}

func (m mutant) data() any {
	if m.after != nil {
		return replace(m.after.data(), m.path, m.value)
	}
	return replace(m.seed.Data, m.path, m.value)
}

func (m mutant) text() string {
	text, _ := json.Marshal(m.data()) // YAML data always marshals
	return string(text)
}

// replace copies only what lies on the path.
func replace(data any, path fieldpath.Path, value any) any {
	if len(path) == 0 {
		return value
	}
	step := path[0]
	old, _ := step.Into(data)
	value = replace(old, path[1:], value)
	if list, isList := data.([]any); isList {
		if value == (removed{}) {
			return slices.Delete(slices.Clone(list), step.Index, step.Index+1)
		}
		return slices.Replace(slices.Clone(list), step.Index, step.Index+1, value)
	}
	mapping := map[string]any{}
	if old, isMap := data.(map[string]any); isMap {
		maps.Copy(mapping, old)
	}
	if mapping[step.Key] = value; value == (removed{}) {
		delete(mapping, step.Key)
	}
	return mapping
}

var samples = map[string][]any{
	"string":  {"", "a", "Not Valid!", "a.b", "1a", "/a/../b", "*", "5", "0%", "150%", "10.0.0.1", strings.Repeat("a", 64)},
	"integer": {json.Number("-1"), json.Number("0"), json.Number("1"), json.Number("101"), json.Number("70000"), json.Number("3000000000")},
	"number":  {json.Number("-1"), json.Number("0"), json.Number("0.5"), json.Number("70000"), "1Ti"},
	"boolean": {true, false},
	"object":  {map[string]any{}},
	"array":   {[]any{}},
}

// candidates are values of a schema's own types. The schemas alone decide about other types.
func candidates(s *schema.Schema) []any {
	var values []any
	switch {
	case s == nil:
		return samples["string"][:3]
	case len(s.Enum) > 0:
		return append([]any{"", "Other"}, s.Enum...)
	case s.Is("array"):
		for _, item := range candidates(s.Step(fieldpath.Step{IsIndex: true})) {
			values = append(values, []any{item})
		}
	case s.IsMap():
		for _, key := range []string{"a", "Not Valid!", "example.com/a"} {
			values = append(values, map[string]any{key: "1"})
		}
	}
	for _, name := range s.Type {
		values = append(values, samples[name]...)
	}
	return values
}

// mutants changes, removes and nulls each value of a seed, repeats each list item, and adds each absent
// field. The order is fixed.
func mutants(seed *manifest.Object, root *schema.Schema) []mutant {
	var all []mutant
	add := func(path fieldpath.Path, values ...any) {
		for _, value := range values {
			// A dry run lets any node port pass, and a real request does not.
			if number, _ := value.(json.Number); strings.HasSuffix(strings.ToLower(path.Last().Key), "nodeport") && (number == "-1" || number == "70000") {
				continue
			}
			all = append(all, mutant{seed, slices.Clone(path), value, nil})
		}
	}
	fieldpath.Walk(seed.Data, func(path fieldpath.Path, value any) bool {
		s := root.At(path)
		if len(path) == 1 && (path[0].Key == "apiVersion" || path[0].Key == "kind") {
			return false
		}
		if len(path) > 0 {
			add(path, append(candidates(s), removed{}, nil)...)
		}
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				add(path, append(slices.Clone(value), item))
			}
		case map[string]any:
			add(path.Key("unknownField"), "a")
			for _, field := range s.Fields() {
				// The metadata of one kind is that of all.
				if _, present := value[field]; !present && (s.Name() != "ObjectMeta" || seed.Kind == "Deployment") {
					add(path.Key(field), candidates(s.Step(fieldpath.Step{Key: field}))...)
				}
			}
		}
		return true
	})
	names := make(map[string]mutant, len(all))
	for _, m := range all {
		names[m.String()] = m
	}
	all = all[:0]
	for _, name := range slices.Sorted(maps.Keys(names)) {
		all = append(all, names[name])
	}
	return all
}

// pairs joins each harmless change with one of a neighbouring field, to find the fields that exclude or
// need each other.
func pairs(harmless []mutant, random *rand.Rand) []mutant {
	harmless = slices.DeleteFunc(slices.Clone(harmless), func(m mutant) bool { return m.path.Last().IsIndex })
	slices.SortFunc(harmless, func(a, b mutant) int { return strings.Compare(a.String(), b.String()) })
	place := func(m mutant) string { return m.seed.ID() + " " + m.path.Parent().String() }
	neighbours := map[string][]mutant{}
	for _, m := range harmless {
		neighbours[place(m)] = append(neighbours[place(m)], m)
	}
	var all []mutant
	for _, m := range harmless {
		if other := neighbours[place(m)][random.IntN(len(neighbours[place(m)]))]; other.path.Last() != m.path.Last() {
			m.after = &other
			all = append(all, m)
		}
	}
	return all
}
