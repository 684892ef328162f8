package rules

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/lint"
)

// A misplaced key breaks the schema where it stands, and would be right at another depth.
type misplaced struct {
	path, home fieldpath.Path
	// follows says that the key before it belongs in the same home, so the two are one fault.
	follows bool
}

var misplacedKeys = lint.NewObjectFact(func(o *lint.Object) (keys []misplaced) {
	if hasTooManyProblems(o) {
		return nil
	}
	var paths []fieldpath.Path
	for _, problem := range o.Problems() {
		inMap := problem.Fault == schema.WrongType && o.Schema.At(problem.Path.Parent()).IsMap()
		if problem.Fault == schema.UnknownField || inMap {
			paths = append(paths, problem.Path)
		}
	}
	slices.SortFunc(paths, func(a, b fieldpath.Path) int { return o.Entry(a).Start().Line - o.Entry(b).Start().Line })
	homes := map[*yaml.Node]fieldpath.Path{}
	for _, path := range paths {
		home, found := homes[previousSibling(o, path).Key]
		follows := found && fits(o, path, home)
		if !follows {
			home, found = homeOf(o, path)
		}
		if found {
			homes[o.Entry(path).Key] = home
			keys = append(keys, misplaced{path, home, follows})
		}
	}
	return keys
})

// placedProblems are the schema's problems that no misplaced key accounts for.
var placedProblems = lint.NewObjectFact(func(o *lint.Object) []schema.Problem {
	return slices.DeleteFunc(slices.Clone(o.Problems()), func(problem schema.Problem) bool {
		return slices.ContainsFunc(misplacedKeys.Of(o), func(key misplaced) bool {
			isMissed := !key.follows && problem.Fault == schema.MissingField && problem.Path.Equal(key.home.Join(key.path.Last()))
			return isMissed || problem.Path.HasPrefix(key.path)
		})
	})
})

func previousSibling(o *lint.Object, path fieldpath.Path) fieldpath.Entry {
	siblings := fieldpath.Entries(fieldpath.Resolve(o.Entry(path.Parent()).Value))
	if i := slices.IndexFunc(siblings, func(e fieldpath.Entry) bool { return e.Key.Value == path.Last().Key }); i > 0 {
		return siblings[i-1]
	}
	return fieldpath.Entry{}
}

// homeOf finds where a key would stand with other indentation: inside the block that ends just before
// it, or in a map around it.
func homeOf(o *lint.Object, path fieldpath.Path) (fieldpath.Path, bool) {
	var homes []fieldpath.Path
	if before := previousSibling(o, path); before.Key != nil {
		for at, node := path.Parent().Key(before.Key.Value), before.Value; ; {
			homes = append(homes, at)
			last := len(node.Content) - 1
			if last < 0 || node.Style == yaml.FlowStyle {
				break
			}
			if node.Kind == yaml.SequenceNode {
				at = at.Index(last)
			} else {
				at = at.Key(node.Content[last-1].Value)
			}
			node = node.Content[last]
		}
	}
	for depth := len(path) - 2; depth >= max(len(path)-4, 0); depth-- {
		homes = append(homes, path[:depth])
	}
	// A map of free keys takes anything, so it is a home only if it is empty and comes right before.
	i := slices.IndexFunc(homes, func(home fieldpath.Path) bool {
		return fits(o, path, home) && (!o.Schema.At(home).IsMap() || o.Value(home) == nil)
	})
	if i < 0 {
		return nil, false
	}
	return homes[i], true
}

var jsonTypes = map[string]string{"{}": "object", "[]": "array"}

// fits reports whether a key's value would be valid, in outline, under another parent that lacks the key.
func fits(o *lint.Object, path, home fieldpath.Path) bool {
	field := o.Schema.At(home).Step(path.Last())
	if _, taken := home.Join(path.Last()).Get(o.Data); taken || field == nil {
		return false
	}
	if shape := shapeOf(o.Value(path)); shape != "" {
		return field.Is(jsonTypes[shape])
	}
	return o.Value(path) == nil || !field.Is("object") && !field.Is("array")
}
