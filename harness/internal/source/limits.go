package source

import (
	"errors"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The limits of one YAML document. The libraries' own count neither the bytes that an alias repeats nor
// the work that depth makes for whatever reads the data.
const (
	maxDepth       = 256
	maxAliasValues = 250_000
	maxAliasBytes  = 4 << 20
)

func beyondLimit(at Place, format string, args ...any) *Error {
	err := Errorf(at, format, args...)
	err.Limit = true
	return err
}

func tooDeep(at Place) *Error {
	return beyondLimit(at, "the YAML is nested more than %d levels deep", maxDepth)
}

// Data reads the file's first document with a YAML library's function, if it keeps to the limits.
func (f *File) Data(read func(text []byte) (any, error)) (any, *Error) {
	var data any
	err := f.checkAliases()
	if err == nil {
		data, err = read([]byte(f.Text))
	}
	if err != nil {
		return nil, f.YAMLError(err)
	}
	if deeperThan(maxDepth, data) {
		return nil, tooDeep(f.At(1, 1))
	}
	return data, nil
}

func deeperThan(levels int, data any) bool {
	switch data := data.(type) {
	case map[string]any:
		return mapDeeperThan(levels, data)
	case map[any]any:
		return mapDeeperThan(levels, data)
	case []any:
		for _, item := range data {
			if levels == 0 || deeperThan(levels-1, item) {
				return true
			}
		}
	}
	return false
}

func mapDeeperThan[K comparable](levels int, mapping map[K]any) bool {
	for _, value := range mapping {
		if levels == 0 || deeperThan(levels-1, value) {
			return true
		}
	}
	return false
}

// CheckAliases is for a text that another reader will parse, and whose other faults that one reports.
func (f *File) CheckAliases() *Error {
	refusal, _ := errors.AsType[*Error](f.checkAliases())
	return refusal
}

// checkAliases parses only a text that may hold an alias, which few do.
func (f *File) checkAliases() error {
	if !mayHoldAlias(f.Text) {
		return nil
	}
	var root yaml.Node
	if err := yaml.Unmarshal([]byte(f.Text), &root); err != nil {
		return err
	}
	return f.CheckLimits(&root)
}

// mayHoldAlias reports whether one name follows both a "&" and a "*".
func mayHoldAlias(text string) bool {
	const nameBytes = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	if strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff") {
		return true // the libraries read UTF-16 too
	}
	anchors := map[string]bool{}
	for _, mark := range []string{"&", "*"} {
		for _, rest, found := strings.Cut(text, mark); found; _, rest, found = strings.Cut(rest, mark) {
			name := rest[:len(rest)-len(strings.TrimLeft(rest, nameBytes))]
			if mark == "&" && name != "" {
				anchors[name] = true
			} else if anchors[name] {
				return true
			}
		}
	}
	return false
}

// CheckLimits measures a syntax tree of the file as it would be with its aliases expanded.
func (f *File) CheckLimits(root *yaml.Node) error {
	m := meter{file: f, anchored: map[*yaml.Node]size{}}
	m.measure(root, 0)
	return m.err
}

type size struct{ values, bytes, levels int }

type meter struct {
	file     *File
	anchored map[*yaml.Node]size
	repeated size
	err      error
}

func (m *meter) measure(node *yaml.Node, depth int) size {
	total := size{values: 1, bytes: len(node.Value)}
	switch node.Kind {
	case yaml.AliasNode:
		var complete bool
		if total, complete = m.anchored[node.Alias]; !complete {
			m.err = beyondLimit(m.file.AtNode(node), "the alias *%s lies inside its own anchor", node.Value)
		}
		m.repeated.values, m.repeated.bytes = m.repeated.values+total.values, m.repeated.bytes+total.bytes
		if m.repeated.values > maxAliasValues || m.repeated.bytes > maxAliasBytes {
			m.err = beyondLimit(m.file.AtNode(node), "the YAML's aliases expand to more than %d values or %d MiB", maxAliasValues, maxAliasBytes>>20)
		}
	case yaml.DocumentNode:
		depth--
	default:
	}
	if depth+total.levels > maxDepth {
		m.err = tooDeep(m.file.AtNode(node))
	}
	for i := 0; i < len(node.Content) && m.err == nil; i++ {
		part := m.measure(node.Content[i], depth+1)
		total = size{total.values + part.values, total.bytes + part.bytes, max(total.levels, part.levels+1)}
	}
	if node.Anchor != "" {
		m.anchored[node] = total
	}
	return total
}

// refusal returns the error of a limit as it is, and words a library's own limit in the same way.
func (f *File) refusal(err error) *Error {
	if placed, ok := errors.AsType[*Error](err); ok {
		return placed
	}
	if strings.Contains(err.Error(), "exceeded max depth") {
		return tooDeep(f.At(1, 1))
	}
	return nil
}
