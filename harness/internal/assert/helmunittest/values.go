package helmunittest

import (
	"fmt"
	"regexp"
	"strconv"
	"time"

	yamlv3 "go.yaml.in/yaml/v3"

	"github.com/chartrig/chartrig/harness/internal/decode"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// readAs reads a file's first document as YAML 1.2, as helm-unittest reads all.
func readAs[T any](file *source.File) (T, *source.Error) {
	var data T
	_, fault := file.Data(func(text []byte) (any, error) {
		err := yamlv3.Unmarshal(text, &data)
		return data, err
	})
	return data, fault
}

// asValues turns YAML 1.2 data into what Helm gets from helm-unittest, which hands it on through JSON.
func asValues(data any) any {
	switch data := data.(type) {
	case map[string]any:
		return asValuesTable(data)
	case map[any]any:
		return asValuesTable(data)
	case []any:
		list := make([]any, len(data))
		for i, item := range data {
			list[i] = asValues(item)
		}
		return list
	case int:
		return float64(data)
	case uint64:
		return float64(data)
	case time.Time:
		return data.Format(time.RFC3339Nano)
	}
	return data
}

func asValuesTable[K comparable](data map[K]any) map[string]any {
	mapping := make(map[string]any, len(data))
	for key, value := range data {
		mapping[fmt.Sprint(key)] = asValues(value)
	}
	return mapping
}

func (r *Reader) valuesFile(named decode.Node, path string) []*values.Layer {
	layer, err := r.files.Try(path, func() (*values.Layer, error) { return r.readValues(path) })
	if err != nil {
		named.Failf("%v", err)
		return nil
	}
	return []*values.Layer{layer}
}

func (r *Reader) readValues(path string) (*values.Layer, error) {
	file, err := source.Read(path)
	if err != nil {
		return nil, err
	}
	data, fault := readAs[any](file)
	if fault != nil {
		return nil, fault
	}
	if data == nil {
		return values.Assigned(file, nil), nil
	}
	mapping, isTable := asValues(data).(map[string]any)
	if !isTable {
		return nil, source.Errorf(file.At(1, 1), "a values file must hold a map, not %s", values.Describe(data))
	}
	if len(r.Route) == 0 {
		return values.Parsed(file, mapping), nil
	}
	var root yamlv3.Node
	_ = yamlv3.Unmarshal([]byte(file.Text), &root) // it has been read once
	var assignments []values.Assignment
	for key, value := range mapping {
		entry, _ := fieldpath.Keys(key).Find(&root)
		assignments = append(assignments, values.Assignment{Path: r.scoped(fieldpath.Keys(key)), Value: value, Entry: entry})
	}
	return values.Assigned(file, assignments), nil
}

// scoped moves a subchart's path to its place in the root chart's values. Globals stay at the top, where they win.
func (r *Reader) scoped(path fieldpath.Path) fieldpath.Path {
	if path[0].Key == "global" {
		return path
	}
	return fieldpath.Keys(r.Route...).Join(path...)
}

func (r *Reader) readSet(node decode.Node) *values.Layer {
	var assignments []values.Assignment
	for _, entry := range node.Entries() {
		path := setPath(entry.Name())
		if path == nil {
			entry.Failf("%q is not a path in the values; a key with dots is written as labels.[a.b/c]", entry.Name())
			continue
		}
		assignments = append(assignments, values.Assignment{
			Path: r.scoped(path), Value: asValues(entry.Data()), Entry: entry.Entry,
		})
	}
	return values.Assigned(node.File(), assignments)
}

// setStep is one step of a key of set: an index, a key in brackets after a dot, or a plain key.
var setStep = regexp.MustCompile(`^(?:\[(\d{1,5})\]|\.\[([^\]]+)\]|\.([^.\[\],=]*))`)

// setPath returns nil for a key that is no path.
func setPath(key string) fieldpath.Path {
	var path fieldpath.Path
	for rest := "." + key; rest != ""; {
		step := setStep.FindStringSubmatch(rest)
		if step == nil || rest == "." {
			return nil
		}
		if index, err := strconv.Atoi(step[1]); err == nil {
			path = path.Index(index)
		} else {
			path = path.Key(step[2] + step[3])
		}
		rest = rest[len(step[0]):]
	}
	return path
}
