// Package delta says how to turn one piece of YAML data into another, in a form that people can read. It is part of
// snapshot format 2, so what Apply makes of a delta cannot change.
//
// A delta names list items and lines by their content and not by their position, wherever it can. So it stays the same
// when both sides gain the same field, item or line.
package delta

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// A Delta holds changes by their path in the base, such as spec.containers[web].image. The path of the base itself is ".".
type Delta struct {
	// Set replaces values, and Remove takes keys out of maps.
	Set    map[string]any `json:"set"`
	Remove []string       `json:"remove"`
	// Add gives maps further keys.
	Add map[string]map[string]any `json:"add"`
	// Items edits lists. Each step has one key: after, remove or add.
	Items map[string][]map[string]any `json:"items"`
	// Lines edits texts. Each line is a step, and starts with "=", "-" or "+".
	Lines map[string]string `json:"lines"`
}

// Data is the delta as YAML data. It is empty if nothing changes.
func (d *Delta) Data() map[string]any {
	data := map[string]any{}
	put := func(verb, path string, value any) {
		if data[verb] == nil {
			data[verb] = map[string]any{}
		}
		manifest.Map(data, verb)[path] = value
	}
	for path, value := range d.Set {
		put("set", path, value)
	}
	for path, keys := range d.Add {
		put("add", path, keys)
	}
	for path, steps := range d.Items {
		put("items", path, asList(steps))
	}
	for path, steps := range d.Lines {
		put("lines", path, steps)
	}
	if len(d.Remove) > 0 {
		data["remove"] = asList(d.Remove)
	}
	return data
}

func asList[T any](items []T) []any {
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = item
	}
	return list
}

// paths lists, in order, those that have a change. A path with two changes is there twice.
func (d *Delta) paths() []string {
	paths := slices.Clone(d.Remove)
	paths = slices.AppendSeq(paths, maps.Keys(d.Set))
	paths = slices.AppendSeq(paths, maps.Keys(d.Add))
	paths = slices.AppendSeq(paths, maps.Keys(d.Items))
	paths = slices.AppendSeq(paths, maps.Keys(d.Lines))
	slices.Sort(paths)
	return paths
}

const root = "."

func keyPath(parent, key string) string {
	if parent == root {
		return fieldpath.Keys(key).String()
	}
	return parent + fieldpath.Keys("_", key).String()[1:]
}

// itemPath takes a label that is a name or an index.
func itemPath(parent string, label any) string {
	text, _ := label.(string)
	if index, isIndex := label.(json.Number); isIndex {
		text = index.String()
	} else if quoted := strconv.Quote(text); quoted != `"`+text+`"` || strings.ContainsAny(text, "[]") {
		text = quoted
	}
	if parent == root {
		parent = ""
	}
	return parent + "[" + text + "]"
}

// A labelling is the way in which a delta names the items of one list of the base.
type labelling struct {
	labels []any
	// field holds the items' names, if they are labelled by name.
	field   string
	byValue bool
}

var nameFields = []string{"name", "mountPath"}

// labelsOf names the items by their values if each is a scalar of one line, or else by a field in which all differ, or
// else by their indexes.
func labelsOf(list []any) labelling {
	if !slices.ContainsFunc(list, hasParts) {
		return labelling{labels: list, byValue: true}
	}
	labels := make([]any, len(list))
	for _, field := range nameFields {
		distinct := map[string]bool{}
		for i, item := range list {
			name := manifest.Text(item, field)
			labels[i], distinct[name] = name, true
		}
		if len(distinct) == len(list) && !distinct[""] {
			return labelling{labels: labels, field: field}
		}
	}
	for i := range labels {
		labels[i] = json.Number(strconv.Itoa(i))
	}
	return labelling{labels: labels}
}

func hasParts(data any) bool {
	switch data := data.(type) {
	case map[string]any, []any:
		return true
	case string:
		return strings.Contains(data, "\n")
	}
	return false
}
