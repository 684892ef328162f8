package manifest

import (
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/yamldata"
)

// Patched returns the document with the data that a post-renderer has made of it. Its text and its syntax stay as
// written, so every field that the patch has left alone keeps its place.
func (d *Document) Patched(data any) *Document {
	patched := &Document{File: d.File, Data: data, Unread: d.Unread, RepeatsKeys: d.RepeatsKeys, syntax: d.syntax, written: d}
	patched.addObjects(nil, data, nil)
	return patched
}

// A PatchEffect says what a post-renderer has done to a field.
type PatchEffect int

// The effects.
const (
	Untouched PatchEffect = iota
	// ChangedBelow is for a map or a list that the text has too, with other content.
	ChangedBelow
	// Replaced is for a field that the patch has added, removed or given its value.
	Replaced
)

// PatchEffect compares a field of the data with what the text has there.
func (d *Document) PatchEffect(path fieldpath.Path) PatchEffect {
	if d.written == nil {
		return Untouched
	}
	asWritten := corresponding(path, d.Data, d.written.Data)
	before, wasSet := asWritten.Get(d.written.Data)
	after, isSet := path.Get(d.Data)
	switch {
	case len(asWritten) < len(path):
		return Replaced
	case wasSet == isSet && yamldata.Equal(before, after):
		return Untouched
	case Map(before) != nil && Map(after) != nil, List(before) != nil && List(after) != nil:
		return ChangedBelow
	}
	return Replaced
}

// PathInData turns a path of the text into one of the data. It stops before an item that a patch has removed.
func (d *Document) PathInData(asWritten fieldpath.Path) fieldpath.Path {
	if d.written == nil {
		return asWritten
	}
	return corresponding(asWritten, d.written.Data, d.Data)
}

// corresponding follows a path of some data through other data, in whose lists the items may have moved. It stops before
// an item that the other lacks.
func corresponding(path fieldpath.Path, own, other any) fieldpath.Path {
	found := slices.Clone(path)
	for depth, step := range path {
		if items := List(own); step.IsIndex && step.Index < len(items) {
			if found[depth].Index = sameItem(items, step.Index, List(other)); found[depth].Index < 0 {
				return found[:depth]
			}
		}
		own, _ = step.Into(own)
		other, _ = found[depth].Into(other)
	}
	return found
}

// sameItem finds an item of one list in another: by its content, its name or its position. It returns -1 for none.
func sameItem(own []any, index int, others []any) int {
	item := own[index]
	if index < len(others) && yamldata.Equal(item, others[index]) {
		return index
	}
	if i := slices.IndexFunc(others, func(other any) bool { return yamldata.Equal(item, other) }); i >= 0 {
		return i
	}
	if name := Text(item, "name"); name != "" {
		return slices.IndexFunc(others, func(other any) bool { return Text(other, "name") == name })
	}
	if len(own) == len(others) {
		return index
	}
	return -1
}
