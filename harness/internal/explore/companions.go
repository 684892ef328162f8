package explore

import (
	"cmp"
	"context"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/explore/sample"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/symbolic"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// absenceRules are those that an empty value can set off. A null that does not stop the installation is not among
// them: the chart should leave the field out.
var absenceRules = []*lint.Rule{
	rules.MissingField, rules.InvalidValue, rules.TemplateError, rules.YAMLSyntax, rules.WrongType, rules.FormatLeak, rules.NullItem, rules.NullLabel, rules.NullScope,
	rules.MissingObject, rules.MissingKey, rules.MissingPort, rules.EmptySelector,
}

// companions are the settings that have cured the fault of some others.
type companions struct {
	of       Trial
	settings []Setting
}

// withCompanions adds to a solution what its settings are known to need.
func (s *search) withCompanions(in solution) solution {
	for _, known := range s.companions {
		added := Trial{Settings: known.settings}.without(func(own Setting) bool { return in.Model.has(own.overlaps) })
		if !in.Model.includes(known.of) || len(added.Settings) == 0 {
			continue
		}
		if next := (solution{Model: in.Model.apply(added.Settings...), Constraints: in.Constraints}); next.Holds() {
			in = next
		}
	}
	return in
}

// companionOf looks for an empty value whose filling cures a fault.
func (p *prober) companionOf(ctx context.Context, t, causes Trial, of fault, f finding) (companion fieldpath.Path, isCured bool) {
	const mostTries = 4
	if !slices.Contains(absenceRules, f.Rule) || !causes.has(func(s Setting) bool { return s.Input == Value }) {
		return nil, false
	}
	m, before := p.modelOf(t), p.observe(ctx, t)
	objects := len(before.objects)
	count := func(o *observation) int {
		return len(slices.DeleteFunc(slices.Clone(o.faults), func(other fault) bool { return other.rule != of.rule || !isSameFile(other.template, of.template) }))
	}
	cures := func(filled *model) bool {
		seen := p.observe(ctx, filled.Trial)
		// A fault that comes later in the render was hidden so far.
		goesFurther := seen.isRendered && len(seen.objects) >= objects || !before.isRendered && seen.refusal == nil && seen.faults != nil
		isCured := (!seen.has(of.key) && !slices.Contains(referenceRules, f.Rule) || count(seen) < count(before)) && goesFurther
		if isCured {
			p.companions = append(p.companions, companions{t, filled.without(t.hasSetting).Settings})
		}
		return isCured
	}
	// An object may be written only once a second value is there, as a Secret is for a key and its token.
	for _, path := range p.emptySiblings(m, causes, f.Cause.Absent.Name != "") {
		if filled := m.set(path, p.generator.Samples(path)[0]); filled != nil && slices.Contains(p.observe(ctx, filled.Trial).objects, f.Cause.Absent) {
			return path, true
		}
	}
	candidates, all := p.emptyValuesNear(m, causes, f), m
	for i, path := range candidates {
		value := p.generator.Samples(path)[0]
		if filled := m.set(path, value); i < mostTries && filled != nil && cures(filled) {
			return path, true
		}
		all = cmp.Or(all.set(path, value), all)
	}
	if len(candidates) > 1 && cures(all) {
		return candidates[0], true
	}
	return nil, false
}

// emptySiblings lists a few empty values that lie beside the made-up causes.
func (s *chartUnderTest) emptySiblings(m *model, causes Trial, areWanted bool) (paths []fieldpath.Path) {
	const most = 4
	for _, own := range causes.without(func(own Setting) bool { return !areWanted || !own.isMadeUp() || len(own.Path) < 2 }).Settings {
		for _, key := range s.analysis.Values.Find(own.Path.Parent()).Fields() {
			if path := own.Path.Parent().Key(key); sample.IsEmpty(m.value(path)) && len(s.generator.Samples(path)) > 0 && s.generator.IsInValuesFile(path) {
				paths = append(paths, path)
			}
		}
	}
	return paths[:min(len(paths), most)]
}

// emptyValuesNear lists the empty values that the chart offers and that the faulty template uses: on the faulty lines,
// or anywhere if they lie beside a cause. The nearest comes first.
func (s *chartUnderTest) emptyValuesNear(m *model, causes Trial, f finding) (paths []fieldpath.Path) {
	const most, far = 12, 1 << 20
	distances := map[string]int{}
	s.analysis.Values.Walk(nil, func(path fieldpath.Path, usage *symbolic.Usage) {
		distance := 2 * far
		isSibling := causes.has(func(own Setting) bool { return own.Input == Value && path.Parent().Equal(own.Path.Parent()) })
		for _, site := range usage.Sites {
			for _, at := range f.Places() {
				switch {
				case isSameFile(site.At.File, at.File):
					distance = min(distance, linesBetween(site.At, at))
				case isSameFile(site.Action.File, at.File) && linesBetween(site.Action, at) == 0 && (isSibling || !causes.has(Setting.isMadeUp)):
					distance = 0
				case isSameFile(site.Template, f.template):
					distance = min(distance, far)
				}
			}
		}
		isBeside := causes.has(func(own Setting) bool { return own.Input == Value && path.HasPrefix(own.Path.Parent()) })
		isInside := causes.has(func(own Setting) bool { return own.Input == Value && path.HasPrefix(own.Path) })
		isCause := causes.has(func(own Setting) bool { return own.Input == Value && path.Equal(own.Path) })
		if distance > far || isCause || distance > 0 && (!isBeside || f.Rule == rules.YAMLSyntax) || symbolic.IsTrue(m.value(path)) || m.value(path) == false {
			return
		}
		if len(s.generator.Samples(path)) > 0 && (isInside || s.generator.IsInValuesFile(path)) && !isNameOverride(Setting{Path: path}) {
			if !isSibling {
				distance = 2*distance + 1
			} else if distance == far {
				distance = 2 // a sibling that a helper prints
			}
			distances[path.String()] = distance
			paths = append(paths, path)
		}
	})
	slices.SortStableFunc(paths, func(a, b fieldpath.Path) int { return distances[a.String()] - distances[b.String()] })
	return paths[:min(len(paths), most)]
}

func linesBetween(a, b source.Place) int { return max(a.Line()-b.Line(), b.Line()-a.Line()) }
