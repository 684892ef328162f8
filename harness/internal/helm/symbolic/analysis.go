// Package symbolic reads a chart's templates without running them. It walks both arms of every condition, through
// helpers and variables, with terms in place of values. That tells under which conditions each block runs, how each
// value is used, and in which field it lands. Solver then finds the inputs that make a condition hold.
//
// All of it is an estimate, which is good for choosing values. Only a render shows what a chart does.
package symbolic

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// An Analysis is what the templates of a chart and of its own subcharts show.
type Analysis struct {
	// Branches has an entry for each way to a block, up to a few.
	Branches []Branch
	// Refusals are the calls of fail and required.
	Refusals []Site
	// Values is the usage of .Values as a whole.
	Values *Usage
	// Kinds holds, for each file that may write YAML, the kinds of object that its text names.
	Kinds map[*source.File][]string
	// TplFiles are those of .Files that go through tpl, and hold an action.
	TplFiles []*source.File
}

// A Site is a place in a template, and one way to reach it.
type Site struct {
	At source.Place
	// Template is the file that is being rendered, which a helper's lines do not tell. Action is the place in that file.
	Template *source.File
	Action   source.Place
	When     *Term
}

// A Branch is a block, and one way to reach it.
type Branch struct {
	Site
	Block engine.Block
	// Condition is the block's own part of When.
	Condition *Term
}

// Analyze walks the templates of the parts that are the repository's own. The other parts only lend their helpers.
func Analyze(ctx context.Context, parts []chart.Part) *Analysis {
	w := newWalker(parts)
	for _, part := range parts {
		enabled := enabledWhen(part)
		for _, file := range part.Templates {
			if body := w.files[file]; part.IsOwn && !part.IsLibrary && body.root != nil && !IsPartial(file) && ctx.Err() == nil {
				w.findDestinations(w.walkFile(body, topDot(part), enabled))
			}
		}
	}
	w.keepOwnKindTests()
	return w.Analysis
}

func newWalker(parts []chart.Part) *walker {
	w := &walker{
		Analysis: &Analysis{Values: &Usage{}, Kinds: map[*source.File][]string{}},
		files:    map[*source.File]define{}, defines: map[string]define{}, kindTests: map[source.Place][]kindTest{},
	}
	for _, part := range slices.Backward(parts) { // so that a parent's define wins
		for _, file := range slices.Backward(part.Templates) {
			for name, tree := range engine.Trees(file) {
				if name == "" {
					w.files[file] = define{file, tree.Root, part.IsLibrary}
				} else {
					w.defines[name] = define{file, tree.Root, part.IsLibrary}
				}
			}
		}
	}
	return w
}

// IsPartial reports whether a file only holds helpers.
func IsPartial(file *source.File) bool { return strings.HasPrefix(filepath.Base(file.Path), "_") }

func topDot(part chart.Part) *Term {
	values := Value(part.Prefix)
	values.isSubchart = len(part.Prefix) > 0
	return &Term{kind: dictTerm, entries: map[string]*Term{
		Values: values, Release: input(fieldpath.Keys(Release)), Capabilities: input(fieldpath.Keys(Capabilities)),
		"Chart": constant(map[string]any{"Name": part.Name, "Version": part.Version, "AppVersion": part.AppVersion}),
		"Files": {kind: filesTerm, part: &part}, "Template": unknown, "Subcharts": unknown,
	}}
}

// enabledWhen is the condition under which Helm renders a part.
func enabledWhen(part chart.Part) *Term {
	enabled := always
	for _, switches := range part.Switches {
		own := always
		for _, path := range slices.Backward(switches) {
			own = choose(&Term{kind: callTerm, name: "kindIs", args: []*Term{constant("bool"), Value(path)}}, Value(path), own)
		}
		enabled = and(enabled, own)
	}
	return enabled
}
