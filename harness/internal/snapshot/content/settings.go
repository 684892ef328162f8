// Package content decides what a snapshot holds of a render: which objects, and which of their values. It works on the
// render alone, so what is stored is compared as it is.
package content

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/decode"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// Settings are the snapshotContent of a config or a case. With the zero value, a snapshot holds everything.
type Settings struct {
	include, exclude choice
	masks            []*mask
	secrets, crds    string
}

// The values of secrets and crds that leave something out.
const (
	asDigests           = "digests"
	withoutDescriptions = "withoutDescriptions"
	notStored           = "none"
)

// A choice names objects by kind and by template. A list that is nil is not given.
type choice struct{ kinds, templates []*Pattern }

// A Pattern is a mask or a name in a choice. One that matches nothing is a mistake.
type Pattern struct {
	// Unmatched words that mistake.
	Unmatched string
	At        source.Place
	text      string
}

// With lays later settings over these. Masks add up, and all else is replaced.
func (s Settings) With(later Settings) Settings {
	return Settings{
		include: s.include.with(later.include), exclude: s.exclude.with(later.exclude), masks: slices.Concat(s.masks, later.masks),
		secrets: cmp.Or(later.secrets, s.secrets), crds: cmp.Or(later.crds, s.crds),
	}
}

func (c choice) with(later choice) choice {
	if later.kinds != nil {
		c.kinds = later.kinds
	}
	if later.templates != nil {
		c.templates = later.templates
	}
	return c
}

// ForCRDs returns the settings for a chart's crds folders, which the choice of a case's objects does not concern.
func (s Settings) ForCRDs() Settings {
	return Settings{masks: s.masks, secrets: s.secrets, crds: s.crds}
}

// KeepsAll is true of settings that name nothing to leave out.
func (s Settings) KeepsAll() bool { return s.key() == "" }

// Patterns lists all that should match something.
func (s Settings) Patterns() []*Pattern {
	all := slices.Concat(s.include.kinds, s.include.templates, s.exclude.kinds, s.exclude.templates)
	for _, m := range s.masks {
		all = append(all, m.Pattern)
	}
	return all
}

// key is the same for settings that were read from the same text, and "" for those that leave nothing out.
func (s Settings) key() string {
	var key strings.Builder
	for _, p := range s.Patterns() {
		fmt.Fprintf(&key, "%p ", p)
	}
	return key.String() + s.secrets + s.crds
}

// Read reads the key snapshotContent.
func Read(node decode.Node) (s Settings) {
	node.Fields(decode.Fields{
		"include": decode.Into(&s.include, readChoice),
		"exclude": decode.Into(&s.exclude, readChoice),
		"masks": func(n decode.Node) {
			for _, item := range n.OneOrMore() {
				s.masks = append(s.masks, readMask(item))
			}
		},
		"secrets": func(n decode.Node) { s.secrets = oneOf(n, "values", asDigests) },
		"crds":    func(n decode.Node) { s.crds = oneOf(n, "whole", withoutDescriptions, notStored) },
	})
	return s
}

func oneOf(node decode.Node, words ...string) string {
	if last := len(words) - 1; !slices.Contains(words, node.Text()) {
		node.Failf("%s takes %s or %s, not %q", node.Name(), strings.Join(words[:last], ", "), words[last], node.Text())
	}
	return node.Text()
}

func readChoice(node decode.Node) (c choice) {
	names := func(what string) func(decode.Node) []*Pattern {
		return func(n decode.Node) []*Pattern {
			patterns := []*Pattern{}
			for _, item := range n.OneOrMore() {
				patterns = append(patterns, &Pattern{Unmatched: fmt.Sprintf("no object of the cases that this applies to has the %s %q", what, item.Text()), At: item.Place(), text: item.Text()})
			}
			return patterns
		}
	}
	node.Fields(decode.Fields{"kinds": decode.Into(&c.kinds, names("kind")), "templates": decode.Into(&c.templates, names("template"))})
	return c
}

func readMask(node decode.Node) *mask {
	m := &mask{Pattern: &Pattern{Unmatched: "this mask matches nothing that its cases store", At: node.Place()}}
	readPath := func(n decode.Node) {
		var err error
		if m.path, err = parsePath(n.Text()); err != nil {
			n.Failf("%v", err)
		}
	}
	if !node.IsMap() {
		readPath(node)
		return m
	}
	node.Fields(decode.Fields{
		"path":   readPath,
		"object": decode.Into(&m.object, decode.Node.Text),
		"pattern": func(n decode.Node) {
			var err error
			if m.part, err = regexp.Compile(n.Text()); err != nil {
				n.Failf("%v", err)
			} else if m.part.MatchString("") {
				n.Failf("the pattern matches the empty text, so it would match everywhere")
			}
		},
	})
	if m.path == nil {
		node.Failf("a mask needs a path")
	}
	return m
}
