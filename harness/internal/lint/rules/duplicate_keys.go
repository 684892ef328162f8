package rules

import (
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// DuplicateKey is for a key that is written twice.
var DuplicateKey = &lint.Rule{
	ID: "duplicate-key", Severity: result.Error,
	Summary: "A map has the same key twice",
	Doc:     "Helm keeps the last, so the first is lost. Where nothing is lost it is a warning, since Kustomize and Flux refuse the document all the same.",
	Example: example("duplicate-key"),
	Object:  checkDuplicateKeys,
	Explain: relateFirst,
	Repair:  repairDuplicateKey,
}

// A repeatedKey is the first repetition of a key in its map.
type repeatedKey struct {
	path          fieldpath.Path
	first, second fieldpath.Entry
	// startsObject says that the map is really two objects.
	startsObject bool
}

var repeatedKeys = lint.NewObjectFact(func(o *lint.Object) (found []repeatedKey) {
	if !o.Document.RepeatsKeys {
		return nil
	}
	fieldpath.WalkNodes(o.Entry(nil).Value, func(path fieldpath.Path, entry fieldpath.Entry) {
		if entry.Value.Kind != yaml.MappingNode {
			return
		}
		earlier, listed := map[string]fieldpath.Entry{}, map[string]bool{}
		for pair := range slices.Chunk(entry.Value.Content, 2) {
			key, second := pair[0].Value, fieldpath.Entry{Key: pair[0], Value: pair[1]}
			first, repeated := earlier[key]
			earlier[key] = second
			if !repeated || listed[key] || pair[0].Tag == "!!merge" {
				continue
			}
			listed[key] = true
			startsObject := len(path) == 0 && repeats(entry.Value, "kind") && repeats(entry.Value, "metadata")
			found = append(found, repeatedKey{slices.Clone(path).Key(key), first, second, startsObject})
			if startsObject {
				return
			}
		}
	})
	return found
})

func repeats(mapping *yaml.Node, key string) bool {
	return len(slices.DeleteFunc(fieldpath.Entries(mapping), func(e fieldpath.Entry) bool { return e.Key.Value != key })) > 1
}

func checkDuplicateKeys(p *lint.ObjectPass) {
	for _, key := range repeatedKeys.Of(p.Object) {
		if key.startsObject {
			continue
		}
		f := p.Report(key.path, "is written twice", "The first is lost. Merge the two.")
		f.At.Offset = new(p.Document.Offset(key.second.Key))
		f.Earlier = atNode(p.Object, key.first.Key)
		var lost, kept any
		if key.first.Value.Decode(&lost) == nil && key.second.Value.Decode(&kept) == nil && (isEmpty(lost) || reflect.DeepEqual(lost, kept)) {
			f.Severity = result.Warning
			f.Hint = "Nothing is lost under Helm, but Kustomize and Flux refuse the document."
		}
	}
}

// atNode is the target for a node of an object's document.
func atNode(o *lint.Object, node *yaml.Node) *lint.Target {
	return &lint.Target{Offset: new(o.Document.Offset(node))}
}

// relateFirst points out the first of two copies in one document.
func relateFirst(p *lint.TracedPass, f *lint.Finding) {
	if f.Earlier == nil {
		return
	}
	origin := p.Origin(*f.Earlier.Offset)
	f.Relate(origin.At, "the first is written here")
	p.RelateOrigins(f, p.Origin(p.Offset), origin)
}
