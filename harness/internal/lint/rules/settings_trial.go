package rules

import (
	"reflect"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/yamldata"
)

// A settingsTrial is one chart, rendered with some values.
type settingsTrial struct {
	pass     *lint.Pass
	builder  *release.Builder
	target   release.Target
	set      map[string]any
	release  *release.Release
	rendered *release.Rendered
}

// tryOnBoth installs the old chart and the new one with some values. An upgrade would not do, since it may pass over a
// value that has done its work, such as a password. Either result is nil if its chart does not render.
func tryOnBoth(p *lint.Pass, set map[string]any) (before, after *settingsTrial) {
	installation := p.Target
	installation.Upgrade, installation.Fixtures = p.Base.Target.Upgrade, p.Base.Target.Fixtures
	if after = trySettings(p, p.Release, installation, set); after == nil {
		after = trySettings(p, p.Release, p.Target, set)
	}
	if before = trySettings(p, p.Base.Release, p.Base.Target, set); before == nil {
		// The old chart does not take the present values, so only those that it had can be judged.
		before = trySettings(p, p.Base.Release, p.Base.Target, p.Base.Release.Supplied)
	}
	return before, after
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

func anyOutput(*engine.Output) bool { return true }

func isOfSubchart(o *engine.Output) bool { return strings.Contains(o.Template.Chart, "/charts/") }

// hasEffect reports whether some of the outputs would be others if a key were not set.
func (t *settingsTrial) hasEffect(path fieldpath.Path, counts func(*engine.Output) bool) bool {
	without, _ := yamldata.Copy(t.set).(map[string]any)
	parent, _ := path.Parent().Get(without)
	entries := manifest.Map(parent)
	delete(entries, path.Last().Key)
	// What the chart itself sets for a subchart goes away only if the subchart's own default is put over it.
	own, isOwn := path.Get(t.release.SetForSubcharts())
	if _, isSupplied := path.Get(t.pass.Release.Supplied); isOwn && !isSupplied && !slices.ContainsFunc(path, isIndex) { // a list is replaced as a whole
		without = withoutOwnSetting(t.release, without, path, own)
	}
	if reflect.DeepEqual(without, t.set) {
		return false
	}
	_, rendered := t.render(without)
	return rendered == nil || !slices.EqualFunc(rendered.Outputs, t.rendered.Outputs, func(a, b *engine.Output) bool {
		return !counts(a) || a.Text == b.Text
	})
}

func isIndex(step fieldpath.Step) bool { return step.IsIndex }

// withoutOwnSetting adds to some values what undoes an entry of the chart's values.yaml that is meant for a subchart.
func withoutOwnSetting(rel *release.Release, set map[string]any, path fieldpath.Path, own any) map[string]any {
	fieldpath.Walk(own, func(below fieldpath.Path, data any) bool {
		if _, isMap := data.(map[string]any); isMap {
			return true
		}
		leaf := path.Join(below...)
		standard, _ := defaultIn(rel.Chart.Parts()[1:], leaf)
		set = withEntry(set, leaf, yamldata.Copy(standard))
		return false
	})
	return set
}

// withEntry sets a path in a map, which it makes if there is none.
func withEntry(mapping map[string]any, path fieldpath.Path, data any) map[string]any {
	if mapping == nil {
		mapping = map[string]any{}
	}
	if len(path) > 1 {
		data = withEntry(manifest.Map(mapping, path[0].Key), path[1:], data)
	}
	mapping[path[0].Key] = data
	return mapping
}
