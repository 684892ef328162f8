package repair

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// mostMarked bounds the time that a report spends on one chart's repairs.
const mostMarked = 20

// Mark gives the errors and warnings of a result their repairs, as far as those hold for the cases of the finding's
// chart. It changes the runner's caches, so no case may be running.
func Mark(ctx context.Context, runner *run.Runner, r *result.Result, cases []*suite.Case) {
	for repairable := repairableIn(r); len(repairable) > 0 && ctx.Err() == nil; {
		chartPath := repairable[0].Chart
		p := NewProver(runner, nil)
		p.Cases = slices.DeleteFunc(slices.Clone(cases), func(c *suite.Case) bool { return filepath.ToSlash(c.Chart) != chartPath })
		faults := slices.DeleteFunc(p.Faults(ctx, p.Cases), func(f *Fault) bool { return f.Ignored != "" })
		for _, f := range faults[:min(len(faults), mostMarked)] {
			if slices.ContainsFunc(repairable, f.Is) {
				p.mark(ctx, r, f)
			}
		}
		repairable = slices.DeleteFunc(repairable, func(f result.Finding) bool { return f.Chart == chartPath })
	}
}

// MarkWithin is Mark for a search of one chart, which knows the case of each finding. It tries an edit on that case and on
// the base, and stops when it has spent some renders.
func MarkWithin(ctx context.Context, runner *run.Runner, r *result.Result, base *suite.Case, caseOf func(result.Finding) *suite.Case, renders int) {
	p := NewProver(runner, nil)
	p.Cases = []*suite.Case{base}
	p.rendersLeft.Store(int64(renders))
	for _, finding := range repairableIn(r) {
		for _, f := range p.Faults(ctx, []*suite.Case{caseOf(finding)}) {
			if f.Is(finding) {
				p.mark(ctx, r, f)
			}
		}
	}
}

func repairableIn(r *result.Result) []result.Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f result.Finding) bool {
		rule, err := rules.Find(f.Rule)
		return err != nil || rule.Repair == nil || f.Severity == result.Note || !counts(f)
	})
}

func counts(f result.Finding) bool { return !f.Expected && f.Ignored == "" }

func (p *Prover) mark(ctx context.Context, r *result.Result, f *Fault) {
	proved, _ := p.Prove(ctx, f)
	Attach(r, f, Publish(f, proved))
}
