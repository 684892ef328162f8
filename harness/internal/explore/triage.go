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
	// reported holds the faults that stand as findings.
	reported   map[string]bool
	companions []companions
	// needsValues says that the chart has refused all values.
	needsValues bool
}

// A report is a finding, and the fewest settings that have it.
type report struct {
	run.Finding
	trigger   Trial
	isIgnored bool
}

// A triage is the new faults of one render. It may run beside others.
type triage struct {
	batch
	rendering
	*prober
	open []fault

	reports            []report
	explained          map[string]Trial
	fatal              []Trial
	harmless, reported []string
}

// judge decides, for each fault of some renders that is new, whether the chart is to blame.
func (s *search) judge(ctx context.Context, batches []batch, renderings []rendering) {
	var triages []*triage
	taken := map[string]bool{}
	for i, r := range renderings {
		if r.observation == nil {
			continue
		}
		t := batches[i].Model.Trial
		open := slices.DeleteFunc(slices.Clone(r.faults), func(f fault) bool { return taken[f.key] && f.level == result.Note || !s.isOpen(f, t) })
		for _, f := range open {
			taken[f.key] = true
		}
		if len(open) > 0 {
			triages = append(triages, &triage{batch: batches[i], rendering: r, open: open})
		}
	}
	// Two triages into one fault take turns, since the first may explain the second.
	for len(triages) > 0 {
		var now, later []*triage
		clear(taken)
		for _, job := range triages {
			job.open = slices.DeleteFunc(job.open, func(f fault) bool { return !s.isOpen(f, job.Model.Trial) })
			if slices.ContainsFunc(job.open, func(f fault) bool { return taken[f.key] }) {
				later = append(later, job)
			} else if len(job.open) > 0 {
				now = append(now, job)
				for _, f := range job.open {
					taken[f.key] = true
				}
			}
		}
		s.runTriages(ctx, now)
		triages = later
	}
}

// isOpen reports whether a fault of a trial is worth a triage.
func (s *search) isOpen(f fault, t Trial) bool {
	const mostTriages, mostOfFatal = 3, 10
	causes, most := s.explained[f.key], mostTriages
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
	case f.rule == rules.TemplateRefusal:
		return s.refusedWord(t, f.at) != nil
	case f.rule == rules.UnreadValue, !s.isOwn(f.template) && f.rule != rules.TemplateError:
		return false
	}
	if name, _ := t.setting(ReleaseName); name.Text() == longestReleaseName && slices.ContainsFunc(s.reports, func(r report) bool { return r.Rule == f.rule && r.trigger.has(name.equal) }) {
		return false // each further name is too long for the same reason
	}
	return !f.holdsSetting || f.rule != rules.InvalidValue
}

func (s *search) runTriages(ctx context.Context, triages []*triage) {
	for _, job := range triages {
		job.prober = s.newProber(s.budget.left / len(triages))
	}
	if s.runner.Workers.Each(ctx, len(triages), func(i int) { triages[i].run(ctx) }) != nil {
		s.budget.left = 0
		return
	}
	for _, job := range triages {
		s.spend(job.spent)
		s.reports, s.fatal = append(s.reports, job.reports...), append(s.fatal, job.fatal...)
		for _, key := range slices.Sorted(maps.Keys(job.explained)) {
			s.explained[key] = append(s.explained[key], job.explained[key])
			delete(s.unjudged, key)
		}
		for _, key := range job.harmless {
			s.harmless[key] = true
		}
		for _, key := range job.reported {
			s.reported[key] = true
		}
		s.companions = append(s.companions, job.companions...)
		for _, f := range job.open {
			if cause := job.explained[f.key]; f.isFatal && len(cause.Settings) > 0 {
				s.breaking = append(s.breaking, cause)
			}
			if len(s.explained[f.key]) == 0 && f.level != result.Note && !f.isTentative {
				s.unjudged[f.key] = true
			}
		}
		maps.Copy(s.probed, job.own)
	}
}

// run places the faults, since the source map clears most that a sample has caused. Each of the others is shrunk to
// the settings that it needs, and judged with those.
func (job *triage) run(ctx context.Context) {
	t := job.Model.Trial
	job.explained = map[string]Trial{}
	job.own[t.key()], job.last, job.lastKey = job.observation, job.rendering, t.key()
	if len(t.Settings) > 0 && !job.charge(job.cost) {
		return
	}
	placed := job.placeIn(ctx, job.rendering, job.open)
	for _, f := range job.open {
		if _, isDone := job.explained[f.key]; isDone {
			continue
		}
		suspects := slices.DeleteFunc(slices.Clone(placed[f.key]), func(each finding) bool { return job.isSamplesFault(t, each) })
		isHarmless := !slices.ContainsFunc(placed[f.key], func(each finding) bool { return t.Start.Policy.Severity(&each.Finding.Finding) != result.Note })
		if isHarmless {
			job.harmless = append(job.harmless, f.key)
		}
		switch {
		case len(t.Settings) == 0:
			job.explained[f.key] = t
			job.keep(t, placed[f.key])
			job.reported = append(job.reported, f.key)
		case isHarmless:
			job.explained[f.key] = t
			job.keep(t, slices.DeleteFunc(suspects, func(each finding) bool { return t.has(isGuessed) || t.holdsSample(each) }))
		case len(suspects) == 0 && !f.isFatal:
			job.explained[f.key] = t.sourcesOf(placed[f.key][0])
		default:
			job.pinDown(ctx, f, placed[f.key][0], len(suspects) > 0)
		}
	}
}

func (job *triage) keep(trigger Trial, findings []finding) {
	for _, f := range findings {
		job.reports = append(job.reports, report{Finding: f.Finding, trigger: trigger})
	}
}

func (job *triage) pinDown(ctx context.Context, f fault, placed finding, isSuspect bool) {
	least := job.shrink(ctx, job.Model.Trial, f.key, job.likelyCauses(f, placed))
	var verdicts []finding
	if isSuspect {
		for _, each := range job.place(ctx, least, f.key) {
			if verdict, stands := job.verdictOn(ctx, least, f, each); stands {
				verdicts = append(verdicts, verdict)
			}
		}
	}
	if job.isShort {
		return
	}
	job.explained[f.key] = least
	job.keep(least, verdicts)
	isNote := slices.ContainsFunc(verdicts, func(each finding) bool { return each.Level() == result.Note })
	if len(verdicts) > 0 && !isNote {
		job.reported = append(job.reported, f.key)
	}
	// A fault that a further value cures does not rule its settings out.
	if f.isFatal && len(least.Settings) > 0 && !isNote {
		job.fatal = append(job.fatal, least)
	}
}

// likelyCauses lists trials that may have a fault with fewer settings, the likeliest first.
func (job *triage) likelyCauses(f fault, placed finding) (trials []Trial) {
	const most = 3
	for _, key := range slices.Sorted(maps.Keys(job.explained)) {
		if t := job.explained[key]; job.lookUp(t).has(f.key) {
			trials = append(trials, t)
		}
	}
	for _, x := range job.members {
		if len(job.members) > 1 && len(trials) < most && job.isSuspect(x, job.rendering, []fault{f}) {
			trials = append(trials, x.Model.Trial)
		}
	}
	// These are the values of the faulty lines, and of the conditions around them.
	near := slices.Concat(placed.inputs, []fieldpath.Path{placed.At.Path})
	for _, branch := range job.branchesAround(placed.Places()) {
		if isSameFile(branch.Template, f.template) {
			near = append(near, branch.When.Values()...)
		}
	}
	isFar := func(s Setting) bool {
		return s.Input == Value && !job.root.Model.has(s.equal) && !slices.ContainsFunc(near, func(path fieldpath.Path) bool { return len(path) > 0 && s.overlaps(Setting{Path: path}) })
	}
	return append(trials, job.Model.without(isFar))
}
