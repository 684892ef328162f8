package explore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/explore/sample"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/helm/symbolic"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// excuse turns a finding into a note if a maintainer would answer that the chart was set up wrongly. The causes are
// those settings of the trial that bring it about.
func (l *lab) excuse(ctx context.Context, t, causes Trial, of fault, f finding) (verdict finding, stands bool) {
	note := func(rule *lint.Rule, format string, args ...any) (finding, bool) {
		f.Finding = f.withText(asNote(f.Finding.Finding, rule, fmt.Sprintf(format, args...)))
		return f, true
	}
	brief := briefly(causes)
	isReference := slices.Contains(referenceRules, f.Rule)
	if version, isOld := causes.setting(KubeVersion); isOld && f.Rule == rules.UnknownField {
		if others := causes.without(version.equal); len(others.Settings) > 0 {
			return note(rules.OldestKubernetes, "%s needs a newer Kubernetes than %s", briefly(others), version.Text())
		} else if f.At.Object != nil && f.At.Object.Kind == "CustomResourceDefinition" {
			return note(rules.OldestKubernetes, "Kubernetes %s does not know all that the chart's CRDs use", version.Text())
		}
	}
	if isWrittenWrongly(f) {
		return f, true
	}
	if off, removed := l.removal(ctx, t, causes, f); removed != nil {
		switch isComponent := slices.ContainsFunc(removed, isWorkload); {
		case l.othersFollow(ctx, t, off, f.Cause.Absent):
			return f, true
		case len(causes.Settings) > 1:
			return note(rules.ConflictingSettings, "%s removes what %s needs", briefly(Trial{Settings: []Setting{off}}), briefly(causes.without(off.equal)))
		case !isComponent:
			return note(rules.ExternalObject, "with %s, the user must bring the %s", off, cmp.Or(f.Cause.Absent.Kind, removed[0].Kind))
		case !belongsTo(f, off):
			return note(rules.ConflictingSettings, "%s removes what another part of the release needs", brief)
		}
		return f, true
	}
	if f.Rule == rules.DuplicateObject && len(causes.Settings) > 1 && !causes.has(func(s Setting) bool { return s.Input != Value || isNameOverride(s) }) {
		return note(rules.ConflictingSettings, "%s writes %s twice", brief, f.At.Object)
	}
	if f.Rule == rules.InvalidValue && len(causes.Settings) > 1 && (f.data == true || f.data == false || len(f.inputs) > 0 && symbolic.IsTrue(f.data) && !causes.has(func(s Setting) bool { return s.Input != Value })) {
		return note(rules.ConflictingSettings, "Kubernetes does not take %s", brief)
	}
	if f.Rule == rules.MissingField && f.field.Is("array") && len(f.inputs) == 0 && causes.has(func(s Setting) bool { return s.Value == false }) {
		return note(rules.ConflictingSettings, "%s leaves %s with no entries", brief, f.At.Path)
	}
	if companion, isCured := l.companionOf(ctx, t, causes, of, f); isCured && slices.Contains(companion, symbolic.Each) && causes.has(func(s Setting) bool { return companion.HasPrefix(s.Path) }) {
		return f, (f.Rule == rules.TemplateError || f.Rule == rules.FormatLeak || f.data == "<nil>") && l.isOptionalIn(companion, f.template) // else our own entry was incomplete
	} else if isCured {
		return note(rules.MissingCompanion, "%s also needs %s", brief, spellPattern(companion))
	}
	// The faulty field holds another value, which the user would have to change too.
	if len(f.inputs) > 0 && !causes.has(func(s Setting) bool { return s.feeds(f) }) && (isReference || f.Rule == rules.InvalidValue) &&
		causes.has(func(s Setting) bool { return s.Input == Value && !s.isSwitch() && !isNameOverride(s) }) {
		return note(rules.ConflictingSettings, "%s does not go with the default of %s", brief, f.inputs[0])
	}
	if isReference && causes.has(Setting.isMadeUp) && slices.ContainsFunc(f.Related, func(r lint.Related) bool { return r.At.File.IsTemplate && !l.isOwn(r.At.File) }) {
		return note(rules.ConflictingSettings, "%s does not reach a subchart that needs it too", brief)
	}
	return f, true
}

// isOptionalIn reports whether a template takes a field of an entry to be optional, or Kubernetes does.
func (s *subject) isOptionalIn(path fieldpath.Path, template *source.File) bool {
	return slices.ContainsFunc(s.analysis.Values.Find(path).Tests, func(site symbolic.Site) bool { return isSameFile(site.Template, template) }) ||
		slices.ContainsFunc(s.generator.Samples(path), func(each sample.Sample) bool { return each.Value == nil })
}

func spellPattern(path fieldpath.Path) string { return strings.ReplaceAll(path.String(), "[-1]", "[]") }

// briefly names the settings of a trial, without the values that are made up.
func briefly(t Trial) string {
	var names []string
	for _, s := range t.Settings {
		if s.isMadeUp() {
			names = append(names, s.Path.String())
		} else {
			names = append(names, s.String())
		}
	}
	return strings.Join(names, " with ")
}

var workloadKinds = []string{"Deployment", "StatefulSet", "DaemonSet", "CronJob", "Job", "Pod"}

func isWorkload(o lint.ObjectName) bool { return slices.Contains(workloadKinds, o.Kind) }

// removal finds a setting that takes what a reference looks for out of the release, and does not merely rename it. A
// name such as existingSecret should be used in place of what it removes, so it counts only if that is a workload.
func (l *lab) removal(ctx context.Context, t, causes Trial, f finding) (off Setting, removed []lint.ObjectName) {
	if !slices.Contains(referenceRules, f.Rule) {
		return off, nil
	}
	remaining := l.observe(ctx, t).objects
	count := func(objects []lint.ObjectName, kind string) int {
		return len(slices.DeleteFunc(slices.Clone(objects), func(o lint.ObjectName) bool { return o.Kind != kind }))
	}
	for _, s := range causes.Settings {
		before := l.observe(ctx, t.without(s.equal)).objects
		removed = slices.DeleteFunc(slices.Clone(before), func(o lint.ObjectName) bool {
			return slices.Contains(remaining, o) || count(remaining, o.Kind) >= count(before, o.Kind)
		})
		isSought := f.Cause.Absent.Name == "" || slices.Contains(removed, f.Cause.Absent) || count(removed, "Job") > 0 // which may have made it
		if len(removed) > 0 && isSought && (!s.isMadeUp() || slices.ContainsFunc(removed, isWorkload)) {
			return s, removed
		}
	}
	return off, nil
}

// othersFollow reports whether some other object stops naming an object once a setting has removed that. The chart then
// does not mean the user to bring it.
func (l *lab) othersFollow(ctx context.Context, t Trial, off Setting, absent lint.ObjectName) bool {
	if absent.Name == "" || isWorkload(absent) || !l.charge(2*l.budget.typical) {
		return false
	}
	// mentions counts, by object, the fields that hold the name under a key for that kind, such as serviceAccountName.
	mentions := func(t Trial) map[lint.ObjectName]int {
		counts := map[lint.ObjectName]int{}
		for _, o := range release.Objects(l.render(ctx, t).Documents) {
			name := lint.ObjectName{Kind: o.Kind, Name: o.Name}
			counts[name] = 0
			fieldpath.Walk(o.Data, func(path fieldpath.Path, data any) bool {
				if data == absent.Name && strings.Contains(strings.ToLower(path.String()), strings.ToLower(absent.Kind)) {
					counts[name]++
				}
				return true
			})
		}
		return counts
	}
	before := mentions(t.without(off.equal))
	for name, count := range mentions(t) {
		if count < before[name] {
			return true
		}
	}
	return false
}

// noteOptionalObject is for a reference to an object that only further settings make, such as an Ingress whose Service is
// off by default. Only the whole search can tell.
func (s *search) noteOptionalObject(r *report) {
	absent, root := r.Cause.Absent, s.seen[s.root.Model.key()]
	if absent.Name == "" || !r.trigger.has(Setting.isSwitch) || r.trigger.has(Setting.isMadeUp) {
		return
	}
	for _, seen := range s.seen {
		if slices.Contains(seen.objects, absent) && !slices.Contains(root.objects, absent) {
			r.Finding.Finding = asNote(r.Finding.Finding, rules.MissingCompanion, fmt.Sprintf("%s also needs the settings that make the %s %s", briefly(r.trigger), absent.Kind, absent.Name))
			return
		}
	}
}

func asNote(f lint.Finding, rule *lint.Rule, message string) lint.Finding {
	return lint.Finding{Rule: rule, At: f.At, Related: f.Related, Message: message, Hint: "Otherwise " + f.Message + "."}
}

// belongsTo reports whether a finding's object is named after the section that a switch turns off.
func belongsTo(f finding, off Setting) bool {
	return off.Value == false && f.At.Object != nil && namesSection(f.At.Object.Name, off.Path)
}

var withoutDashes = strings.NewReplacer("-", "", "_", "")

// namesSection reports whether an object's name holds that of the map which a value lies in.
func namesSection(name string, value fieldpath.Path) bool {
	section := withoutDashes.Replace(strings.ToLower(value.Parent().Last().Key))
	return section != "" && strings.Contains(withoutDashes.Replace(name), section)
}

// absenceRules are those that an empty value can set off. A null that does not stop the installation is not among
// them: the chart should leave the field out.
var absenceRules = []*lint.Rule{
	rules.MissingField, rules.InvalidValue, rules.TemplateError, rules.YAMLSyntax, rules.WrongType, rules.FormatLeak, rules.NullItem, rules.NullLabel, rules.NullScope,
	rules.MissingObject, rules.MissingKey, rules.MissingPort, rules.EmptySelector,
}

// companionOf looks for an empty value whose filling cures a fault.
func (l *lab) companionOf(ctx context.Context, t, causes Trial, of fault, f finding) (companion fieldpath.Path, isCured bool) {
	const mostTries = 4
	if !slices.Contains(absenceRules, f.Rule) || !causes.has(func(s Setting) bool { return s.Input == Value }) {
		return nil, false
	}
	m, before := l.modelOf(t), l.observe(ctx, t)
	objects := len(before.objects)
	count := func(o *observation) int {
		return len(slices.DeleteFunc(slices.Clone(o.faults), func(other fault) bool { return other.rule != of.rule || !isSameFile(other.template, of.template) }))
	}
	cures := func(filled *model) bool {
		seen := l.observe(ctx, filled.Trial)
		// A fault that comes later in the render was hidden so far.
		goesFurther := seen.objects != nil && len(seen.objects) >= objects || objects == 0 && seen.refusal == nil && seen.faults != nil
		return (!seen.has(of.key) && !slices.Contains(referenceRules, f.Rule) || count(seen) < count(before)) && goesFurther
	}
	// An object may be written only once a second value is there, as a Secret is for a key and its token.
	for _, path := range l.emptySiblings(m, causes, f.Cause.Absent.Name != "") {
		if filled := m.set(path, l.generator.Samples(path)[0]); filled != nil && slices.Contains(l.observe(ctx, filled.Trial).objects, f.Cause.Absent) {
			return path, true
		}
	}
	candidates, all := l.emptyValuesNear(m, causes, f), m
	for i, path := range candidates {
		value := l.generator.Samples(path)[0]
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
func (s *subject) emptySiblings(m *model, causes Trial, areWanted bool) (paths []fieldpath.Path) {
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
func (s *subject) emptyValuesNear(m *model, causes Trial, f finding) (paths []fieldpath.Path) {
	const most, far = 12, 1 << 20
	distances := map[string]int{}
	s.analysis.Values.Walk(nil, func(path fieldpath.Path, usage *symbolic.Usage) {
		distance := 2 * far
		for _, site := range usage.Sites {
			for _, at := range f.Places() {
				if isSameFile(site.At.File, at.File) {
					distance = min(distance, linesBetween(site.At, at))
				} else if isSameFile(site.Action.File, at.File) && linesBetween(site.Action, at) == 0 && !causes.has(Setting.isMadeUp) {
					distance = 0
				} else if isSameFile(site.Template, f.template) {
					distance = min(distance, far)
				}
			}
		}
		isBeside := causes.has(func(own Setting) bool { return own.Input == Value && path.HasPrefix(own.Path.Parent()) })
		isInside := causes.has(func(own Setting) bool { return own.Input == Value && path.HasPrefix(own.Path) })
		if distance > far || distance > 0 && (!isBeside || f.Rule == rules.YAMLSyntax) || symbolic.IsTrue(m.value(path)) || m.value(path) == false {
			return
		}
		if len(s.generator.Samples(path)) > 0 && (isInside || s.generator.IsInValuesFile(path)) && !isNameOverride(Setting{Path: path}) {
			if !causes.has(func(own Setting) bool { return own.Input == Value && path.Parent().Equal(own.Path.Parent()) }) {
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
