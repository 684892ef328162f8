// Package manifest turns YAML text into objects as Kubernetes reads them, and finds their parts again in
// that text.
package manifest

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"strconv"
	"strings"
	"sync"

	yamlv3 "go.yaml.in/yaml/v3"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A Document is one YAML document. Cases with equal text share one, so it is never changed.
type Document struct {
	File *source.File // holds the document's text alone
	// Data holds maps, lists, strings, booleans, json.Numbers and nils.
	Data any
	// Err says why the text does not parse.
	Err *source.Error
	// Unread is set when text follows the document's end. Helm and kubectl drop that without a word.
	Unread *source.Error
	// RepeatsKeys says that some map may name a key twice. Data holds the last.
	RepeatsKeys bool
	Objects     []*Object

	syntax func() *yamlv3.Node
	finder fieldpath.Finder
	// written is the document as its text has it, if this one is patched.
	written *Document
}

// An Object is a document's map or, when the document is a List, one of its items.
type Object struct {
	Document *Document
	Path     fieldpath.Path // within the document
	Data     map[string]any

	APIVersion, Kind, Namespace, Name string
}

// Parse reads one document.
func Parse(text string) *Document {
	d := &Document{File: &source.File{Text: text}}
	d.syntax = sync.OnceValue(func() *yamlv3.Node {
		root := &yamlv3.Node{Line: 1, Column: 1}
		if yamlv3.Unmarshal([]byte(text), root) != nil || root.Line == 0 {
			return &yamlv3.Node{Line: 1, Column: 1}
		}
		return root
	})
	d.Data, d.Err = d.File.Data(d.read)
	d.addObjects(nil, d.Data, nil)
	return d
}

// ParseWhole is Parse for a part of a plain file, in which text that is never read is a fault.
func ParseWhole(text string) *Document {
	d := Parse(text)
	if d.Err != nil && json.Valid([]byte(text)) {
		d = Parse(jsonString.ReplaceAllStringFunc(text, asYAMLString))
	}
	if d.Err == nil && d.Unread != nil {
		d.Err, d.Data, d.Objects = d.Unread, nil, nil
	}
	return d
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// asYAMLString rewrites a JSON string for the YAML parser, at the same length if it can. Kubernetes reads JSON as
// JSON, but YAML lacks the surrogate pairs with which Python writes an emoji.
func asYAMLString(quoted string) string {
	var text string
	_ = json.Unmarshal([]byte(quoted), &text) // it is valid
	respelt := strconv.Quote(text)
	return respelt + strings.Repeat(" ", max(len(quoted)-len(respelt), 0))
}

// IsList reports whether some data is a List, or a list of one kind such as a ConfigMapList.
func IsList(data any) bool {
	items, hasItems := Map(data)["items"]
	_, isList := items.([]any)
	return strings.HasSuffix(Text(data, "kind"), "List") && hasItems && (isList || items == nil)
}

// addObjects takes the list that holds the data, or nil. An item that names no type has that of its list.
func (d *Document) addObjects(path fieldpath.Path, data any, list *Object) {
	mapping, ok := data.(map[string]any)
	if !ok {
		return
	}
	o := &Object{Document: d, Path: path, Data: mapping}
	o.APIVersion, o.Kind = o.Text("apiVersion"), o.Text("kind")
	o.Namespace, o.Name = o.Text("metadata", "namespace"), o.Text("metadata", "name")
	if list != nil && list.Kind != "List" && o.APIVersion == "" && o.Kind == "" {
		o.APIVersion, o.Kind = list.APIVersion, strings.TrimSuffix(list.Kind, "List")
		o.Data = maps.Clone(mapping)
		o.Data["apiVersion"], o.Data["kind"] = o.APIVersion, o.Kind
	}
	if !IsList(data) {
		d.Objects = append(d.Objects, o)
		return
	}
	for i, item := range List(data, "items") {
		d.addObjects(path.Key("items").Index(i), item, o)
	}
}

// Syntax returns the document's syntax tree, which is parsed when first asked for.
func (d *Document) Syntax() *yamlv3.Node { return d.syntax() }

// Find follows a path through the syntax tree as far as it exists.
func (d *Document) Find(path fieldpath.Path) fieldpath.Entry {
	if d.written != nil {
		return d.written.Find(corresponding(path, d.Data, d.written.Data))
	}
	entry, _ := d.finder.Find(path, d.Syntax())
	return entry
}

// Entry finds a path in the syntax tree, or the deepest part of it that exists.
func (o *Object) Entry(path fieldpath.Path) fieldpath.Entry {
	return o.Document.Find(o.Path.Join(path...))
}

// Offset returns where a node of the syntax tree starts in the document's text.
func (d *Document) Offset(node *yamlv3.Node) int { return d.File.AtNode(node).Offset }

// PathAt returns the path of the last entry that starts at or before an offset of the document's text.
func (d *Document) PathAt(offset int) (found fieldpath.Path) {
	fieldpath.WalkNodes(d.Syntax(), func(path fieldpath.Path, entry fieldpath.Entry) {
		if d.Offset(entry.Start()) <= offset {
			found = append(found[:0], path...)
		}
	})
	return d.PathInData(found)
}

// Get returns the value below the given keys, or nil.
func (o *Object) Get(keys ...string) any { return Get(o.Data, keys...) }

// Text returns the string below the given keys, or "".
func (o *Object) Text(keys ...string) string { return Text(o.Data, keys...) }

// Get returns the value below the given keys of YAML data, or nil. A number is a json.Number.
func Get(data any, keys ...string) any {
	for _, key := range keys {
		mapping, _ := data.(map[string]any)
		data = mapping[key]
	}
	return data
}

// Text is Get for a string.
func Text(data any, keys ...string) string {
	text, _ := Get(data, keys...).(string)
	return text
}

// Int is Get for a whole number. It reports whether there is one.
func Int(data any, keys ...string) (int64, bool) {
	number, _ := Get(data, keys...).(json.Number)
	whole, err := number.Int64()
	return whole, err == nil
}

// Map is Get for a map.
func Map(data any, keys ...string) map[string]any {
	mapping, _ := Get(data, keys...).(map[string]any)
	return mapping
}

// List is Get for a list.
func List(data any, keys ...string) []any {
	list, _ := Get(data, keys...).([]any)
	return list
}

// Type is "apps/v1/Deployment".
func (o *Object) Type() string { return o.APIVersion + "/" + o.Kind }

// Group is the API group, "" for the core group.
func (o *Object) Group() string {
	if group, _, grouped := strings.Cut(o.APIVersion, "/"); grouped {
		return group
	}
	return ""
}

// ID is "Deployment/web".
func (o *Object) ID() string {
	return cmp.Or(o.Kind, "(no kind)") + "/" + cmp.Or(o.Name, o.Text("metadata", "generateName"), "(no name)")
}

// String is "Deployment web".
func (o *Object) String() string { return strings.Replace(o.ID(), "/", " ", 1) }
