package explore

import (
	"context"
	"maps"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
)

// judgements are what is known of the faults that have shown.
type judgements struct {
	// base is the outcome that the findings go into. It knows the user's secrets.
	base    *run.Outcome
	reports []report
	// explained holds, by a fault's key, sets of settings that are known to cause it.
	explained map[string][]Trial
	// breaking holds those that leave nothing to judge, and fatal those of them that no further value cures.
	breaking, fatal []Trial
	// harmless holds the candidates that their rules have withdrawn, and unjudged the faults that the budget was too short for.
	harmless, unjudged map[string]bool
	// needsValues says that the chart has refused all values.
	needsValues bool
}

// A report is a finding, and the fewest settings that have it.
type report struct {
	run.Finding
	trigger Trial
}

// An inquiry is the new faults of one render. It may run beside others.
type inquiry struct {
	pack
	rendering
	*lab
	open []fault

	reports   []report
	explained map[string]Trial
	fatal     []Trial
	harmless  []string
}

// judge decides, for each fault of some renders that is new, whether the chart is to blame.
func (s *search) judge(ctx context.Context, packs []pack, renderings []rendering) {
	var inquiries []*inquiry
	taken := map[string]bool{}
	for i, r := range renderings {
		if r.observation == nil {
			continue
		}
		t := packs[i].Model.Trial
		open := slices.DeleteFunc(slices.Clone(r.faults), func(f fault) bool { return taken[f.key] && f.level == result.Note || !s.isOpen(f, t) })
		for _, f := range open {
			taken[f.key] = true
		}
		if len(open) > 0 {
			inquiries = append(inquiries, &inquiry{pack: packs[i], rendering: r, open: open})
		}
	}
	// Two inquiries into one fault take turns, since the first may explain the second.
	for len(inquiries) > 0 {
		var now, later []*inquiry
		clear(taken)
		for _, q := range inquiries {
			q.open = slices.DeleteFunc(q.open, func(f fault) bool { return !s.isOpen(f, q.Model.Trial) })
			if slices.ContainsFunc(q.open, func(f fault) bool { return taken[f.key] }) {
				later = append(later, q)
			} else if len(q.open) > 0 {
				now = append(now, q)
				for _, f := range q.open {
					taken[f.key] = true
				}
			}
		}
		s.inquire(ctx, now)
		inquiries = later
	}
}

// isOpen reports whether a fault of a trial is worth an inquiry.
func (s *search) isOpen(f fault, t Trial) bool {
	const mostInquiries, mostOfFatal = 3, 10
	causes, most := s.explained[f.key], mostInquiries
	if f.isFatal {
		most = mostOfFatal
	} else if f.level == result.Note {
		most = 1
	}
	switch {
	case len(causes) >= most || slices.ContainsFunc(causes, t.includes) || !s.versions.judges(t):
		return false
	case len(t.Settings) == 0:
		return true
	case f.rule == rules.TemplateRefusal, f.rule == rules.UnreadValue, !s.isOwn(f.template) && f.rule != rules.TemplateError:
		return false
	}
	if name, _ := t.setting(ReleaseName); name.Text() == longestReleaseName && slices.ContainsFunc(s.reports, func(r report) bool { return r.Rule == f.rule && r.trigger.has(name.equal) }) {
		return false // each further name is too long for the same reason
	}
	return !f.holdsSetting || f.rule != rules.InvalidValue
}

func (s *search) inquire(ctx context.Context, inquiries []*inquiry) {
	for _, q := range inquiries {
		q.lab = s.newLab(s.budget.left / len(inquiries))
	}
	if s.runner.Workers.Each(ctx, len(inquiries), func(i int) { inquiries[i].run(ctx) }) != nil {
		s.budget.left = 0
		return
	}
	for _, q := range inquiries {
		s.spend(q.spent)
		s.reports, s.fatal = append(s.reports, q.reports...), append(s.fatal, q.fatal...)
		for _, key := range slices.Sorted(maps.Keys(q.explained)) {
			s.explained[key] = append(s.explained[key], q.explained[key])
			delete(s.unjudged, key)
		}
		for _, key := range q.harmless {
			s.harmless[key] = true
		}
		for _, f := range q.open {
			if cause := q.explained[f.key]; f.isFatal && len(cause.Settings) > 0 {
				s.breaking = append(s.breaking, cause)
			}
			if len(s.explained[f.key]) == 0 && f.level != result.Note && !f.isTentative {
				s.unjudged[f.key] = true
			}
		}
		maps.Copy(s.probed, q.own)
	}
}

// run places the faults, since the source map clears most that a sample has caused. Each of the others is shrunk to
// the settings that it needs, and judged with those.
func (q *inquiry) run(ctx context.Context) {
	t := q.Model.Trial
	q.explained = map[string]Trial{}
	q.own[t.key()], q.last, q.lastKey = q.observation, q.rendering, t.key()
	if len(t.Settings) > 0 && !q.charge(q.cost) {
		return
	}
	placed := q.placeIn(ctx, q.rendering, q.open)
	for _, f := range q.open {
		if _, isDone := q.explained[f.key]; isDone {
			continue
		}
		suspects := slices.DeleteFunc(slices.Clone(placed[f.key]), func(each finding) bool { return q.isSamplesFault(t, each) })
		isHarmless := !slices.ContainsFunc(placed[f.key], func(each finding) bool { return t.Start.Policy.Severity(&each.Finding.Finding) != result.Note })
		if isHarmless {
			q.harmless = append(q.harmless, f.key)
		}
		switch {
		case len(t.Settings) == 0:
			q.explained[f.key] = t
			q.keep(t, placed[f.key])
		case isHarmless:
			q.explained[f.key] = t
			q.keep(t, slices.DeleteFunc(suspects, func(each finding) bool { return t.has(isGuessed) || t.holdsSample(each) }))
		case len(suspects) == 0 && !f.isFatal:
			q.explained[f.key] = t.sourcesOf(placed[f.key][0])
		default:
			q.pinDown(ctx, f, placed[f.key][0], len(suspects) > 0)
		}
	}
}

func (q *inquiry) keep(trigger Trial, findings []finding) {
	for _, f := range findings {
		q.reports = append(q.reports, report{f.Finding, trigger})
	}
}

func (q *inquiry) pinDown(ctx context.Context, f fault, placed finding, isSuspect bool) {
	least := q.shrink(ctx, q.Model.Trial, f.key, q.likelyCauses(f, placed))
	var verdicts []finding
	if isSuspect {
		for _, each := range q.place(ctx, least, f.key) {
			if verdict, stands := q.verdictOn(ctx, least, f, each); stands {
				verdicts = append(verdicts, verdict)
			}
		}
	}
	if q.isShort {
		return
	}
	q.explained[f.key] = least
	q.keep(least, verdicts)
	// A fault that a further value cures does not rule its settings out.
	if f.isFatal && len(least.Settings) > 0 && !slices.ContainsFunc(verdicts, func(each finding) bool { return each.Level() == result.Note }) {
		q.fatal = append(q.fatal, least)
	}
}

// likelyCauses lists trials that may have a fault with fewer settings, the likeliest first.
func (q *inquiry) likelyCauses(f fault, placed finding) (trials []Trial) {
	const most = 3
	for _, key := range slices.Sorted(maps.Keys(q.explained)) {
		if t := q.explained[key]; q.lookUp(t).has(f.key) {
			trials = append(trials, t)
		}
	}
	for _, x := range q.members {
		if len(q.members) > 1 && len(trials) < most && q.isSuspect(x, q.rendering, []fault{f}) {
			trials = append(trials, x.Model.Trial)
		}
	}
	// These are the values of the faulty lines, and of the conditions around them.
	near := slices.Concat(placed.inputs, []fieldpath.Path{placed.At.Path})
	for _, branch := range q.branchesAround(placed.Places()) {
		if isSameFile(branch.Template, f.template) {
			near = append(near, branch.When.Values()...)
		}
	}
	isFar := func(s Setting) bool {
		return s.Input == Value && !q.root.Model.has(s.equal) && !slices.ContainsFunc(near, func(path fieldpath.Path) bool { return len(path) > 0 && s.overlaps(Setting{Path: path}) })
	}
	return append(trials, q.Model.without(isFar))
}
