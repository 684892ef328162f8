package rules

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/yamldata"
)

// SettingLost is for a user's own value that an upgrade leaves without effect.
var SettingLost = &lint.Rule{
	ID: "setting-lost", Severity: result.Warning,
	Summary: "A value that you set had an effect at the base, and has none now",
	Doc: "The case's present values are tried on the old chart and on the new one. What the chart's own values.yaml sets for a subchart " +
		"counts too. It is only a note if the likely new name is set as well. Only `chartrig diff` reports it.",
	Needs:   lint.NeedsBase | lint.NeedsChart,
	Release: checkLostSettings,
}

// A reading says how a render has treated a key of the user's values.
type reading int

const (
	notRead reading = iota
	readByKey
	// mayBeRead is for a key in a list, or in a map that was taken as a whole.
	mayBeRead
)

func readingOf(rendered *release.Rendered, path fieldpath.Path) reading {
	reads := rendered.Reads[path.Parent().String()]
	if reads == nil {
		return mayBeRead
	}
	if _, isRead := reads.Keys[path.Last().Key]; isRead {
		return readByKey
	}
	if reads.Whole {
		return mayBeRead
	}
	return notRead
}

func checkLostSettings(p *lint.Pass) {
	own := values.Parsed(nil, p.Release.SetForSubcharts())
	set, err := values.Overrides{Layers: []*values.Layer{own, values.Parsed(nil, p.Release.Supplied)}}.Merge()
	if err != nil || len(set) == 0 || p.Rendered != nil && len(unusedSettings(p, p.Rendered, set)) == 0 {
		return
	}
	// Both charts are installed here, since an upgrade may pass over a value that has done its work, such as a password.
	target := p.Target
	target.Upgrade, target.Fixtures = p.Base.Target.Upgrade, p.Base.Target.Fixtures
	after := trySettings(p, p.Release, target, set)
	if after == nil {
		return
	}
	unused := unusedSettings(p, after.rendered, set)
	if p.Rendered != nil {
		unused = slices.DeleteFunc(unused, func(path fieldpath.Path) bool { return readingOf(p.Rendered, path) == readByKey })
	}
	if len(unused) == 0 {
		return
	}
	before := trySettings(p, p.Base.Release, p.Base.Target, set)
	if before == nil { // the old chart does not take the present values, so only those that it had can be judged
		before = trySettings(p, p.Base.Release, p.Base.Target, p.Base.Release.Supplied)
	}
	for _, path := range unused {
		if before != nil && before.hasEffect(path) && (readingOf(after.rendered, path) == notRead || !after.hasEffect(path)) {
			reportLostSetting(p, path, set)
		}
	}
}

// unusedSettings lists the topmost keys of some values that a render has not read, or that the chart cannot read.
func unusedSettings(p *lint.Pass, rendered *release.Rendered, set map[string]any) (unused []fieldpath.Path) {
	conditions, subcharts := p.Release.Chart.SwitchPaths()
	fieldpath.Walk(set, func(path fieldpath.Path, _ any) bool {
		leadsTo := func(other fieldpath.Path) bool { return other.HasPrefix(path) }
		isForHelm := slices.ContainsFunc(conditions, leadsTo) || slices.ContainsFunc(subcharts, leadsTo) || path.Last().Key == "global"
		if len(path) == 0 || path.Last().IsIndex || isForHelm {
			return true
		}
		how := readingOf(rendered, path)
		if how == readByKey || how == mayBeRead && readableIn.Of(p, p.Release.Chart).has(path) {
			return true
		}
		unused = append(unused, slices.Clone(path))
		return false
	})
	slices.SortFunc(unused, comparePaths)
	return unused
}

// A settingsTrial is one chart, rendered with some values.
type settingsTrial struct {
	pass     *lint.Pass
	builder  *release.Builder
	target   release.Target
	set      map[string]any
	release  *release.Release
	rendered *release.Rendered
}

// trySettings renders the chart of a release with other values. It returns nil if that fails.
func trySettings(p *lint.Pass, of *release.Release, target release.Target, set map[string]any) *settingsTrial {
	target.SkipSchema, target.Coverage = true, nil
	t := &settingsTrial{pass: p, builder: release.NewBuilder(of.Chart, release.Options{}), target: target, set: set}
	if t.release, t.rendered = t.render(set); t.rendered == nil {
		return nil
	}
	return t
}

func (t *settingsTrial) render(set map[string]any) (*release.Release, *release.Rendered) {
	rel, err := t.builder.Release(values.Overrides{Layers: []*values.Layer{values.Parsed(nil, set)}})
	if err != nil {
		return nil, nil
	}
	rendered, _ := rel.Render(t.pass.Context, t.target) // a failure gives nil
	return rel, rendered
}

// hasEffect reports whether the output would be another if a key were not set.
func (t *settingsTrial) hasEffect(path fieldpath.Path) bool {
	without, _ := yamldata.Copy(t.set).(map[string]any)
	parent, _ := path.Parent().Get(without)
	entries := manifest.Map(parent)
	delete(entries, path.Last().Key)
	// What the chart itself sets for a subchart goes away only if the subchart's own default is put over it.
	own, isOwn := path.Get(t.release.SetForSubcharts())
	if _, isSupplied := path.Get(t.pass.Release.Supplied); isOwn && !isSupplied {
		without = withoutOwnSetting(t.release, without, path, own)
	}
	if reflect.DeepEqual(without, t.set) {
		return false
	}
	_, rendered := t.render(without)
	return rendered == nil || !slices.EqualFunc(rendered.Outputs, t.rendered.Outputs, func(a, b *engine.Output) bool { return a.Text == b.Text })
}

// withoutOwnSetting adds to some values what undoes an entry of the chart's values.yaml that is meant for a subchart.
func withoutOwnSetting(rel *release.Release, set map[string]any, path fieldpath.Path, own any) map[string]any {
	var undone []values.Assignment
	fieldpath.Walk(own, func(below fieldpath.Path, data any) bool {
		if _, isMap := data.(map[string]any); isMap {
			return true
		}
		leaf := values.Assignment{Path: path.Join(below...)}
		for _, defaults := range slices.Backward(rel.Defaults()[1:]) {
			if leaf.Path.HasPrefix(defaults.Prefix) {
				if standard, isDeclared := leaf.Path[len(defaults.Prefix):].Get(defaults.Data); isDeclared {
					leaf.Value = standard
				}
			}
		}
		undone = append(undone, leaf)
		return false
	})
	for _, leaf := range undone {
		set = withEntry(set, leaf.Path, yamldata.Copy(leaf.Value))
	}
	return set
}

// withEntry sets a path in a map, which it makes if there is none. A path into a list changes nothing.
func withEntry(mapping map[string]any, path fieldpath.Path, data any) map[string]any {
	if slices.ContainsFunc(path, func(step fieldpath.Step) bool { return step.IsIndex }) {
		return mapping
	}
	if mapping == nil {
		mapping = map[string]any{}
	}
	if len(path) > 1 {
		data = withEntry(manifest.Map(mapping, path[0].Key), path[1:], data)
	}
	mapping[path[0].Key] = data
	return mapping
}

func reportLostSetting(p *lint.Pass, path fieldpath.Path, set map[string]any) {
	at, _ := p.Release.Locate(path, 0)
	f := p.Report(lint.Finding{
		At: lint.Target{Path: path, Place: at}, Message: fmt.Sprintf("%s is set, but no longer has an effect", path),
		Hint: "The new chart does not read it. Look for its replacement in the chart's values.yaml, or remove it.",
	})
	if usage := readableIn.Of(p, p.Release.Chart); usage.has(path) {
		f.Hint = "The new chart reads it only under a condition that these values do not meet."
		if named := usage.Match(path); named != nil && named.At.File != nil && named.At.File.Path != "" {
			f.Relate(named.At, "it is read here")
		}
		return
	}
	data, _ := path.Get(set)
	moves, isComplete := renames.Of(p).movesOf(path, data)
	if len(moves) == 0 {
		return
	}
	var steps []string
	for _, each := range moves {
		if _, isSet := each.to.Get(set); !isSet {
			steps = append(steps, fmt.Sprintf("%s seems to be %s now.", each.from, each.to))
		}
	}
	switch {
	case len(steps) > 0:
		f.Hint = strings.Join(steps[:min(len(steps), 4)], " ")
	case isComplete:
		f.Severity, f.Hint = result.Note, fmt.Sprintf("%s is set too, and seems to replace it. Remove the old key.", moves[0].to)
	}
	f.Relate(declarationOf(p.Release, moves[0].to), "%s is declared here", moves[0].to)
}
