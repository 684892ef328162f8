package explore

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/explore/sample"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/symbolic"
)

const (
	mostGuardsInARow  = 6
	mostTriesOfAGuard = 8
)

// avoidRefusals changes a solution so that no call of fail or required stops it, as far as the templates tell.
func (s *chartUnderTest) avoidRefusals(in solution) (avoided solution, isAccepted bool) {
	for range 3 * mostGuardsInARow {
		i := s.firstRefusal(in.Model)
		if i < 0 {
			return in, true
		}
		next, ok := in.Solve(symbolic.Constraint{Term: s.analysis.Refusals[i].When}, nil)
		if !ok || next.Model == in.Model {
			break
		}
		in = next
	}
	return in, false
}

// A guard is a call of fail or required, and what its condition is in one of the chart's cases.
type guard struct {
	site    int // in the analysis
	refuses bool
	// reads holds the inputs that have decided that, by their first key in the values. "" is for the other inputs.
	reads map[string][]fieldpath.Path
}

// Get is for evaluating the condition.
func (r recorder) Get(path fieldpath.Path) any {
	if !path.HasPrefix(valuesPath) || len(path) == 1 || path[1].IsIndex {
		r.reads[""] = append(r.reads[""], path)
	} else if i := slices.Index(path, symbolic.Each); i >= 0 {
		r.reads[path[1].Key] = append(r.reads[path[1].Key], path[1:i])
	} else {
		r.reads[path[1].Key] = append(r.reads[path[1].Key], path[1:])
	}
	return r.model.Get(path)
}

// A recorder fills in a guard's reads.
type recorder struct {
	model *model
	reads map[string][]fieldpath.Path
}

// guardsOf leaves out the conditions that cannot be evaluated, which are also the costly ones.
func (s *chartUnderTest) guardsOf(start *model) (guards []guard) {
	for i, site := range s.analysis.Refusals {
		r := recorder{start, map[string][]fieldpath.Path{}}
		if refuses, isKnown := site.When.Truth(r); isKnown {
			guards = append(guards, guard{i, refuses, r.reads})
		}
	}
	return guards
}

// firstRefusal returns the index of one that a model runs into, or -1. It evaluates only those that a setting can change.
func (s *chartUnderTest) firstRefusal(m *model) int {
	for _, g := range s.guards.Get(m.Start, func() []guard { return s.guardsOf(s.startOf(m.Trial)) }) {
		isTouched := m.has(func(own Setting) bool {
			if own.Input != Value {
				return g.reads[""] != nil
			}
			return slices.ContainsFunc(g.reads[own.Path[0].Key], func(path fieldpath.Path) bool { return own.overlaps(Setting{Path: path}) })
		})
		refuses, isKnown := g.refuses, true
		if isTouched {
			refuses, isKnown = s.analysis.Refusals[g.site].When.Truth(m)
		}
		if refuses && isKnown && !s.falseRefusals[g.site] {
			return g.site
		}
	}
	return -1
}

// satisfy tries to give the chart what it asks for, through some refusals in a row.
func (s *search) satisfy(ctx context.Context, in solution, refused rendering, depth int) (found solution, exists bool) {
	attempts := s.attemptsAt(in, refused)
	for wave := range slices.Chunk(attempts, 2) {
		for i, r := range s.renderAll(ctx, wave) {
			switch {
			case r.observation == nil:
			case r.Err == nil:
				return wave[i], true
			case depth > 0 && r.Err.Error() != refused.Err.Error() && s.budget.rendersAbove(50) > 0:
				if found, exists = s.satisfy(ctx, wave[i], r, depth-1); exists {
					return found, true
				}
			}
		}
	}
	return found, false
}

// attemptsAt lists the changes that may get past a failure, the likeliest first.
func (s *search) attemptsAt(in solution, failed rendering) (attempts []solution) {
	add := func(next solution, ok bool) {
		if ok && next.Model != nil && next.Model != in.Model && next.Holds() && len(attempts) < mostTriesOfAGuard {
			next, _ = s.avoidRefusals(next)
			attempts = append(attempts, next)
		}
	}
	add(s.avoidRefusals(in))
	all := in.Model
	paths := s.valuesBehind(failed)
	for _, path := range paths {
		if samples := s.generator.Samples(path); len(samples) > 0 && sample.IsEmpty(all.value(path)) && all.set(path, samples[0]) != nil {
			all = all.set(path, samples[0])
		}
	}
	add(solution{Model: all, Constraints: in.Constraints}, failed.refusal != nil && failed.refusal.violations != nil)
	for _, path := range paths {
		// Undoing the setting that was refused would satisfy any chart.
		if samples := s.generator.Samples(path); len(samples) > 0 && !in.Model.has(Setting{Path: path}.overlaps) {
			add(solution{Model: in.Model.set(path, samples[0]), Constraints: in.Constraints}, true)
		}
	}
	for _, at := range failed.findings[0].Places() {
		if at.File != nil && s.partOf[at.File.Path] != nil {
			add(solution{Model: switchedOff(in.Model, s.partOf[at.File.Path])}, true)
		}
	}
	for _, branch := range s.branchesAround(failed.findings[0].Places()) {
		add(in.Solve(symbolic.Constraint{Term: branch.When}, nil))
	}
	return attempts
}

var mentionedPath = regexp.MustCompile(`[A-Za-z]\w*(?:\.[A-Za-z]\w*)*`)

// valuesBehind lists the values that a refusal names, and then those that its condition reads.
func (s *search) valuesBehind(failed rendering) (paths []fieldpath.Path) {
	r := failed.refusal
	if r == nil {
		return nil
	}
	for _, v := range r.violations {
		if v.Missing == nil {
			paths = append(paths, v.Path)
		}
		for _, key := range v.Missing {
			paths = append(paths, v.Path.Key(key))
		}
	}
	for _, word := range mentionedPath.FindAllString(r.message, -1) {
		path := fieldpath.Keys(strings.Split(strings.TrimPrefix(word, "Values."), ".")...)
		if _, isDeclared := path.Get(s.generator.Defaults); r.violations == nil && (isDeclared || s.analysis.Values.Find(path) != nil) {
			paths = append(paths, path)
		}
	}
	for _, site := range s.analysis.Refusals {
		if site.At == r.at {
			paths = append(paths, site.When.Values()...)
		}
	}
	return slices.DeleteFunc(paths, func(path fieldpath.Path) bool { return len(path) == 0 })
}
