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

// demote turns a finding into a note if a maintainer would answer that the chart was set up wrongly. The causes are
// those settings of the trial that bring it about.
func (p *prober) demote(ctx context.Context, t, causes Trial, of fault, f finding) (verdict finding, stands bool) {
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
	if off, removed := p.removal(ctx, t, causes, f); removed != nil && f.Rule != rules.MissingKey { // whose object is still there
		switch isComponent := slices.ContainsFunc(removed, isWorkload); {
		case p.othersFollow(ctx, t, off, f.Cause.Absent):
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
	if f.Rule == rules.DiscardedValue && len(causes.Settings) > 1 && causes.has(func(s Setting) bool { return s.feeds(f) && s.Text() != "" }) {
		return note(rules.ConflictingSettings, "%s has no effect with %s", f.Cause.Value, briefly(causes.without(func(s Setting) bool { return s.feeds(f) })))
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
	if companion, isCured := p.companionOf(ctx, t, causes, of, f); isCured && slices.Contains(companion, symbolic.Each) && causes.has(func(s Setting) bool { return companion.HasPrefix(s.Path) }) {
		return f, (f.Rule == rules.TemplateError || f.Rule == rules.FormatLeak || f.data == "<nil>") && p.isOptionalIn(companion, f.template) // else our own entry was incomplete
	} else if isCured && !p.isMeantAsOptional(companion, f) {
		return note(rules.MissingCompanion, "%s also needs %s", brief, spellPattern(companion))
	}
	// The faulty field holds another value, which the user would have to change too.
	if len(f.inputs) > 0 && !causes.has(func(s Setting) bool { return s.feeds(f) }) && (isReference || f.Rule == rules.InvalidValue) &&
		causes.has(func(s Setting) bool { return s.Input == Value && !s.isSwitch() && !isNameOverride(s) }) {
		return note(rules.ConflictingSettings, "%s does not go with the default of %s", brief, f.inputs[0])
	}
	if isReference && causes.has(Setting.isMadeUp) && slices.ContainsFunc(f.Related, func(r lint.Related) bool { return r.At.File.IsTemplate && !p.isOwn(r.At.File) }) {
		return note(rules.ConflictingSettings, "%s does not reach a subchart that needs it too", brief)
	}
	return f, true
}

// isMeantAsOptional is true of a value that stops a template on the very line which tests it or gives it a default.
func (s *chartUnderTest) isMeantAsOptional(path fieldpath.Path, f finding) bool {
	return f.Rule == rules.TemplateError && slices.ContainsFunc(s.analysis.Values.Find(path).Tests, func(site symbolic.Site) bool {
		return isSameFile(site.At.File, f.At.Place.File) && site.At.Line() == f.At.Place.Line()
	})
}

// isOptionalIn reports whether a template takes a field of an entry to be optional, or Kubernetes does.
func (s *chartUnderTest) isOptionalIn(path fieldpath.Path, template *source.File) bool {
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
func (p *prober) removal(ctx context.Context, t, causes Trial, f finding) (off Setting, removed []lint.ObjectName) {
	if !slices.Contains(referenceRules, f.Rule) {
		return off, nil
	}
	remaining := p.observe(ctx, t).objects
	count := func(objects []lint.ObjectName, kind string) int {
		return len(slices.DeleteFunc(slices.Clone(objects), func(o lint.ObjectName) bool { return o.Kind != kind }))
	}
	for _, s := range causes.Settings {
		before := p.observe(ctx, t.without(s.equal)).objects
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
func (p *prober) othersFollow(ctx context.Context, t Trial, off Setting, absent lint.ObjectName) bool {
	if absent.Name == "" || isWorkload(absent) || !p.charge(2*p.budget.typical) {
		return false
	}
	// mentions counts, by object, the fields that hold the name under a key for that kind, such as serviceAccountName.
	mentions := func(t Trial) map[lint.ObjectName]int {
		counts := map[lint.ObjectName]int{}
		for _, o := range release.Objects(p.render(ctx, t).Documents) {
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
