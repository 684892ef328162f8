package content

import (
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// A mask hides the values at a path, or the parts of them that a regular expression finds.
type mask struct {
	*Pattern
	object string
	path   pathPattern
	part   *regexp.Regexp
}

// A masking is what the masks hide of one value: all of it, or some of its bytes.
type masking struct {
	path    fieldpath.Path
	isWhole bool
	text    string
	bytes   []bool
}

// applyMasks hides values in a copy of the document that holds some objects, and returns the masks that have found any.
// Each looks at the objects as they were rendered, so their order changes nothing.
func applyMasks(masks []*mask, objects []*manifest.Object, copied any) (matched []*Pattern) {
	byPath := map[string]*masking{}
	for _, m := range masks {
		isMatched := false
		m.find(objects, func(path fieldpath.Path, text string) {
			if byPath[path.String()] == nil {
				byPath[path.String()] = &masking{path: slices.Clone(path), text: text, bytes: make([]bool, len(text))}
			}
			byPath[path.String()].add(m)
			isMatched = true
		})
		if isMatched {
			matched = append(matched, m.Pattern)
		}
	}
	for _, hidden := range byPath {
		replace(copied, hidden.path, hidden.result())
	}
	return matched
}

// find visits the values that a mask applies to, by their paths in the document. The text is "" for what is no string.
func (m *mask) find(objects []*manifest.Object, visit func(path fieldpath.Path, text string)) {
	for _, o := range objects {
		if m.object == "" || m.object == o.Kind || release.Matches(m.object, o.ID()) {
			m.path.find(slices.Clone(o.Path), o.Data, func(path fieldpath.Path, value any) {
				if text, _ := value.(string); len(path) > len(o.Path) && (m.part == nil || m.part.MatchString(text)) {
					visit(path, text)
				}
			})
		}
	}
}

func (hidden *masking) add(m *mask) {
	if m.part == nil {
		hidden.isWhole = true
		return
	}
	for _, match := range m.part.FindAllStringIndex(hidden.text, -1) {
		for i := match[0]; i < match[1]; i++ {
			hidden.bytes[i] = true
		}
	}
}

func (hidden *masking) result() string {
	if hidden.isWhole {
		return Masked
	}
	var text strings.Builder
	for i, isHidden := range hidden.bytes {
		if !isHidden {
			text.WriteByte(hidden.text[i])
		} else if i == 0 || !hidden.bytes[i-1] {
			text.WriteString(Masked)
		}
	}
	return text.String()
}

// replace puts a value at a path, if that exists.
func replace(data any, path fieldpath.Path, value any) {
	parent, _ := path.Parent().Get(data)
	switch parent := parent.(type) {
	case map[string]any:
		if _, exists := parent[path.Last().Key]; exists { // the item of a List may have its kind from the List
			parent[path.Last().Key] = value
		}
	case []any:
		parent[path.Last().Index] = value
	}
}
