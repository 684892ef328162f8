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

// applyMasks hides values in a copy of an object's data, and returns the masks that have found any. Each looks at the
// object as it was rendered, so their order changes nothing.
func applyMasks(masks []*mask, o *manifest.Object, copied any) (matched []*Pattern) {
	byPath := map[string]*masking{}
	for _, m := range masks {
		if m.object != "" && m.object != o.Kind && !release.Matches(m.object, o.ID()) {
			continue
		}
		isMatched := false
		m.path.find(nil, o.Data, func(path fieldpath.Path, value any) {
			text, _ := value.(string)
			if len(path) == 0 || m.part != nil && !m.part.MatchString(text) {
				return
			}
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
		return maskedValue
	}
	var text strings.Builder
	for i, isHidden := range hidden.bytes {
		if !isHidden {
			text.WriteByte(hidden.text[i])
		} else if i == 0 || !hidden.bytes[i-1] {
			text.WriteString(maskedValue)
		}
	}
	return text.String()
}

// replace puts a value at a path that exists, or existed before a value above it was replaced.
func replace(data any, path fieldpath.Path, value any) {
	parent, _ := path.Parent().Get(data)
	switch parent := parent.(type) {
	case map[string]any:
		parent[path.Last().Key] = value
	case []any:
		parent[path.Last().Index] = value
	}
}
