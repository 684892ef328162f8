package explore

import (
	"cmp"
	"context"

	"github.com/chartrig/chartrig/harness/internal/explore/sample"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
)

// findRoot looks for the fewest values with which the chart renders, and reports whether there are any. A fault that
// stops the defaults is reported, and the search then goes on from values that avoid it.
func (s *search) findRoot(ctx context.Context) bool {
	s.root = solution{Model: s.starts[0]}
	first := s.renderAll(ctx, []solution{s.root})[0]
	if first.observation == nil {
		return false
	}
	s.budget.typical = first.cost
	if first.refusal == nil {
		s.judge(ctx, []batch{{solution: s.root}}, []rendering{first})
		s.keepIfClean(s.root, first, true)
		s.forgetFalseRefusals(first.observation)
		if first.Err == nil {
			return true
		}
	}
	found, exists := s.satisfy(ctx, s.root, first, mostGuardsInARow)
	for _, start := range s.starts[1:min(len(s.starts), 1+waveSize)] {
		if !exists {
			s.learnSecrets(ctx, start.Start)
			found = solution{Model: start}
			seen := s.observeAll(ctx, []Trial{start.Trial})[0]
			exists = seen != nil && seen.isRendered
		}
	}
	if !exists {
		s.needsValues = first.refusal != nil
		return false
	}
	s.root = solution{Model: found.Model}
	delete(s.seen, found.Model.key()) // its render is needed once more
	s.examine(ctx, []solution{s.root}, true)
	if seen := s.seen[found.Model.key()]; seen != nil {
		s.budget.typical = seen.cost
		s.forgetFalseRefusals(seen)
	}
	return true
}

// switchedOff returns a model without a subchart, or nil if no value switches that.
func switchedOff(m *model, part *chart.Part) *model {
	for _, switches := range part.Switches {
		if len(switches) > 0 && !part.IsLibrary {
			return m.set(switches[0], sample.Sample{Value: false, Confidence: sample.Declared})
		}
	}
	return nil
}

// dropForeignSubcharts switches off the subcharts that others maintain, if they make up most of the work and nothing misses them.
func (s *search) dropForeignSubcharts(ctx context.Context) {
	light := s.root.Model
	for i := range s.parts {
		if !s.parts[i].IsOwn {
			light = cmp.Or(switchedOff(light, &s.parts[i]), light)
		}
	}
	if s.budget.typical == 1 || light == s.root.Model {
		return
	}
	r := s.renderAll(ctx, []solution{{Model: light}})[0]
	if r.observation != nil && r.Err == nil && len(s.ownFaults(r.observation)) == 0 && r.cost < s.budget.typical {
		s.root, s.budget.typical = solution{Model: light}, r.cost
		s.keepIfClean(s.root, r, true)
	}
}

// forgetFalseRefusals drops those that the root runs into by the analysis, and not in fact.
func (s *search) forgetFalseRefusals(root *observation) {
	for i := s.firstRefusal(s.root.Model); i >= 0 && root.isRendered; i = s.firstRefusal(s.root.Model) {
		s.falseRefusals[i] = true
	}
}
