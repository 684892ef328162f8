package rules

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// The rules for something that is written twice.
var (
	DuplicateKey = &Rule{
		ID: "duplicate-key", Severity: result.Error,
		Summary: "A map has the same key twice",
		Doc:     "Helm keeps the last, so the first is lost. Where nothing is lost it is a warning, since Kustomize and Flux refuse the document all the same.",
	}
	MissingSeparator = &Rule{
		ID: "missing-separator", Severity: result.Error,
		Summary: "Two objects have no --- between them",
		Doc:     "YAML reads them as one map, in which the last object's keys win. The others are never installed.",
	}
	DuplicateObject = &Rule{
		ID: "duplicate-object", Severity: result.Error,
		Summary: "Two objects have the same kind, namespace and name",
		Doc:     "The install fails, or one replaces the other. A hook may share its name with an ordinary object, or with a hook for other events.",
	}
	DuplicateEntry = &Rule{
		ID: "duplicate-entry", Severity: result.Warning,
		Summary: "A list names the same entry twice",
		Doc:     "The last env variable of a name wins. Patches, which go by that name, can then drop both, and server-side apply refuses the object, so under Helm 4 this is an error.",
	}
)

// checkUnreadText reports what follows the end of a document, such as a second object in JSON.
func checkUnreadText(p *objectPass) {
	if unread := p.Document.Unread; unread != nil && p.Object == p.Document.Objects[0] {
		f := p.report(MissingSeparator, nil, "", "Start each object with a line of ---, and indent its top keys alike.")
		f.Message = fmt.Sprintf("the document of %s ends before this line, so Helm drops the rest", p.Object)
		f.Offset = new(unread.At.Offset)
	}
}

func checkDuplicateKeys(p *objectPass) {
	if !p.Document.RepeatsKeys {
		return
	}
	fieldpath.WalkNodes(p.Entry(nil).Value, func(path fieldpath.Path, entry fieldpath.Entry) {
		if entry.Value.Kind != yaml.MappingNode {
			return
		}
		earlier, reported := map[string]fieldpath.Entry{}, map[string]bool{}
		for pair := range slices.Chunk(entry.Value.Content, 2) {
			key, second := pair[0].Value, fieldpath.Entry{Key: pair[0], Value: pair[1]}
			first, repeated := earlier[key]
			earlier[key] = second
			if !repeated || reported[key] || pair[0].Tag == "!!merge" {
				continue
			}
			reported[key] = true
			if len(path) == 0 && repeats(entry.Value, "kind") && repeats(entry.Value, "metadata") {
				f := p.report(MissingSeparator, path.Key(key), "", "Start each object with a line of ---, inside the range or the if.")
				f.Message = fmt.Sprintf("a second object starts at %s with no --- before it, so only %s is installed", key, p.Object)
				f.Offset = new(p.Document.Offset(second.Key))
				return
			}
			p.duplicateKey(path.Key(key), first, second)
		}
	})
}

func repeats(mapping *yaml.Node, key string) bool {
	return len(slices.DeleteFunc(fieldpath.Entries(mapping), func(e fieldpath.Entry) bool { return e.Key.Value != key })) > 1
}

func (p *objectPass) duplicateKey(path fieldpath.Path, first, second fieldpath.Entry) {
	f := p.report(DuplicateKey, path, "is written twice", "The first is lost. Merge the two.")
	var lost, kept any
	if first.Value.Decode(&lost) == nil && second.Value.Decode(&kept) == nil && (isEmpty(lost) || reflect.DeepEqual(lost, kept)) {
		f.Severity, f.Hint = result.Warning, "Nothing is lost under Helm, but Kustomize and Flux refuse the document."
	}
	f.Offset, f.Refine = new(p.Document.Offset(second.Key)), relateTo(p.Document.Offset(first.Key), "the first is written here")
}

func relateTo(offset int, message string) func(*Finding, Site) bool {
	return func(f *Finding, site Site) bool {
		origin := site.Origin(offset)
		f.relate(origin.At, "%s", message)
		site.relateOrigins(f, site.Origin(site.Offset), origin)
		return true
	}
}

func checkDuplicateEntries(p *objectPass) {
	fieldpath.Walk(p.Data, func(path fieldpath.Path, value any) bool {
		list, _ := value.([]any)
		if len(list) < 2 {
			return path.Last().Key != "openAPIV3Schema"
		}
		schema := p.schema.At(path)
		if schema == nil || len(schema.ListKeys) == 0 || p.kind.CRD != nil {
			return true
		}
		seen := map[string]int{}
		for i, item := range list {
			name := entryName(item, schema.ListKeys)
			first, repeated := seen[name]
			if !repeated {
				seen[name] = i
			} else if at := path.Index(i); name != "" && !slices.ContainsFunc(p.findings, func(f Finding) bool { return f.Path.HasPrefix(at) && f.Rejected }) {
				f := p.report(DuplicateEntry, at, "repeats "+name, "Patches go by that name and can drop both, and server-side apply refuses the object.")
				f.Refine = relateTo(p.Document.Offset(p.Entry(path.Index(first)).Value), "the first is written here")
			}
		}
		return true
	})
}

func entryName(item any, keys []string) string {
	var parts []string
	for _, key := range keys {
		if value := manifest.Get(item, key); value != nil && (key != "protocol" || value != "TCP") { // TCP is the default
			parts = append(parts, fmt.Sprint(key, " ", show(value)))
		}
	}
	return strings.Join(parts, " and ")
}

// namespaceOf is where an object lands, and "" for one that is not namespaced.
func (p *releasePass) namespaceOf(o *manifest.Object) string {
	if kind := p.Cluster.Kind(o.Type()); kind != nil && !kind.Namespaced {
		return ""
	}
	return cmp.Or(o.Namespace, p.Namespace)
}

func checkDuplicateObjects(p *releasePass) {
	type identity struct{ group, kind, namespace, name, hook string }
	first := map[identity]int{}
	for i, d := range p.Documents {
		hooks := d.Hooks
		if hooks == nil {
			hooks = []string{""}
		}
		for _, o := range d.Objects {
			for _, hook := range slices.Compact(slices.Sorted(slices.Values(hooks))) {
				id := identity{o.Group(), o.Kind, p.namespaceOf(o), o.Name, hook}
				other, repeated := first[id]
				if !repeated {
					first[id] = i
					continue
				}
				// Helm skips a CRD that is already there, and separate manifest files are often alternatives.
				earlier := p.Documents[other]
				if o.Name == "" || p.Release != nil && d.Output.Template.Chart == "" || p.Release == nil && earlier.Output != d.Output {
					break
				}
				p.add(i, Finding{
					Rule: DuplicateObject, Object: o, Path: fieldpath.Keys("metadata", "name"),
					Message: fmt.Sprintf("%s is written twice", o), Hint: "Give each its own name, or make their conditions exclude each other.",
					Refine: func(f *Finding, site Site) bool {
						_ = site.TraceDocuments(site.ctx, site.Documents[other]) // without a map, the place is the file
						f.relate(site.Documents[other].Origin(0).At, "the first is written here")
						return true
					},
				})
				break
			}
		}
	}
}
