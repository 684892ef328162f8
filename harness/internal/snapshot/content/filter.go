package content

import (
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/snapshot"
	"github.com/chartrig/chartrig/harness/internal/snapshot/diff"
	"github.com/chartrig/chartrig/harness/internal/yamldata"
)

// These texts are stored in place of a value and of an item of a List, so they are part of the snapshot format.
const (
	Masked      = "(masked)"
	leftOutItem = "(not stored)"
)

// A Filter applies settings, and remembers what they make of each document. Its zero value is ready.
type Filter struct {
	documents memo.Cache[documentKey, filtered]
}

type documentKey struct {
	settings, template string
	document           *manifest.Document
}

// filtered is what is stored of one document, which may be nothing.
type filtered struct {
	document *manifest.Document
	matched  []*Pattern
}

// Stored is what a snapshot holds of some documents.
type Stored struct {
	Entries []snapshot.Entry
	// Matched holds the patterns that have found something.
	Matched  map[*Pattern]bool
	rendered map[*manifest.Document]*manifest.Document
}

// Apply leaves out of some documents what the settings say.
func (f *Filter) Apply(s Settings, documents []release.Document) Stored {
	stored := Stored{make([]snapshot.Entry, 0, len(documents)), map[*Pattern]bool{}, map[*manifest.Document]*manifest.Document{}}
	key := s.key()
	for _, d := range documents {
		kept, template := filtered{document: d.Document}, d.Output.Template.Name
		if key != "" && d.Data != nil {
			kept = f.documents.Get(documentKey{key, template, d.Document}, func() filtered { return s.filter(template, d.Document) })
			stored.rendered[kept.document] = d.Document
		}
		for _, p := range kept.matched {
			stored.Matched[p] = true
		}
		if kept.document != nil {
			stored.Entries = append(stored.Entries, snapshot.Entry{Source: template, Document: kept.document})
		}
	}
	return stored
}

// InRender returns changes that point into the rendered documents. Their paths hold there, since nothing has moved.
func (s Stored) InRender(changes []diff.Change) []diff.Change {
	changes = slices.Clone(changes)
	for i, change := range changes {
		if rendered := s.rendered[change.Document]; change.Document != nil && rendered != nil {
			changes[i].Document = rendered
		}
	}
	return changes
}

func (s Settings) filter(template string, d *manifest.Document) (f filtered) {
	whole := &manifest.Object{Data: manifest.Map(d.Data), Kind: manifest.Text(d.Data, "kind"), Name: manifest.Text(d.Data, "metadata", "name")}
	objects := d.Objects
	if len(objects) == 0 { // as in an empty List
		objects = []*manifest.Object{whole}
	}
	var chosen []*manifest.Object
	data := yamldata.Copy(d.Data)
	for _, o := range objects {
		if f.chooses(s, release.BelowRoot(template), o) {
			chosen = append(chosen, o)
		} else if len(o.Path) > 0 { // the other items of its List keep their places
			replace(data, o.Path, leftOutItem)
		}
	}
	if len(chosen) == 0 {
		return f
	}
	starts := chosen
	if len(chosen[0].Path) > 0 { // a difference shows a path from the top of a List, so a mask may start there too
		starts = append(slices.Clip(chosen), whole)
	}
	f.matched = append(f.matched, applyMasks(s.masks, starts, data)...)
	for _, o := range chosen {
		own, _ := o.Path.Get(data)
		if s.secrets == asDigests && o.Kind == "Secret" {
			digestValues(manifest.Map(own))
		}
		if s.crds == withoutDescriptions && isCRD(o) {
			dropDescriptions(own)
		}
	}
	f.document = &manifest.Document{Data: data}
	return f
}

func isCRD(o *manifest.Object) bool {
	return o.Kind == "CustomResourceDefinition" && o.Group() == "apiextensions.k8s.io"
}

// chooses reports whether an object is stored, and records the names that match it.
func (f *filtered) chooses(s Settings, template string, o *manifest.Object) bool {
	matches := func(patterns []*Pattern, names ...string) (found bool) {
		for _, p := range patterns {
			if slices.ContainsFunc(names, func(name string) bool { return release.Matches(p.text, name) }) {
				f.matched, found = append(f.matched, p), true
			}
		}
		return found
	}
	names := func(c choice) bool {
		byKind := matches(c.kinds, o.Kind)
		return matches(c.templates, template, strings.TrimPrefix(template, "templates/")) || byKind
	}
	isIncluded, isExcluded := names(s.include), names(s.exclude)
	includesAll := len(s.include.kinds)+len(s.include.templates) == 0
	return (includesAll || isIncluded) && !isExcluded && (s.crds != notStored || !isCRD(o))
}
