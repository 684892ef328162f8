// Package repair proves the edits that rules propose. It lays an edit over the chart, and renders the cases again. Nothing
// is written here. Start reading at Prover.Prove.
package repair

import (
	"context"
	"math"
	"slices"
	"sync/atomic"

	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/suppress"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/run/verdict"
	"github.com/chartrig/chartrig/harness/internal/snapshot/diff"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// A Prover holds one chart as it is after the repairs so far, and the values that a repair is proved on.
type Prover struct {
	// Cases are judged in full. Samples are further values, whose data must stay as it is.
	Cases, Samples []*suite.Case
	// Users, if set, lists the cases of the other charts that may load a chart's folder.
	Users func(folder string) []*suite.Case

	runner    *run.Runner
	verdicts  *verdict.Aggregator
	current   *state
	files     memo.Map[string, map[string]chartFile]
	realPaths memo.Map[string, string]
	// rendersLeft is below 0 once a case has gone unjudged. Nothing can be proved from then on.
	rendersLeft atomic.Int64
}

// NewProver starts from some edited texts, by their files' real paths. It has the runner to itself.
func NewProver(runner *run.Runner, edited map[string]string) *Prover {
	p := &Prover{runner: runner, verdicts: verdict.NewAggregator(runner), current: &state{texts: edited}}
	p.rendersLeft.Store(math.MaxInt64)
	return p
}

// Edited returns the texts after the repairs so far, by their files' real paths.
func (p *Prover) Edited() map[string]string { return p.current.texts }

// AsEdited returns a case that renders the chart after the repairs so far.
func (p *Prover) AsEdited(c *suite.Case) *suite.Case { return p.caseIn(p.current, c) }

// A Repair is a proved edit, with any further ones that it needs.
type Repair struct {
	messages []string
	// base holds each edited file as it was before, by its real path.
	base  map[string]*source.File
	fixes []lint.Fix
	after *state
	edits memo.Map[string, []diff.Edit]
}

// Accept makes a repair part of the chart. The repairs and faults that were found before it are outdated.
func (p *Prover) Accept(r *Repair) { p.current = r.after }

// Faults lists the errors and warnings of some cases for which a rule proposes an edit, each place once. It leaves out
// those that an ignore covers, and the cases that are there to show a fault.
func (p *Prover) Faults(ctx context.Context, cases []*suite.Case) (faults []*Fault) {
	cases = slices.DeleteFunc(slices.Clone(cases), (*suite.Case).ExpectsFaults)
	seen := map[string]bool{}
	for _, o := range p.observeAll(ctx, p.current, cases) {
		for _, f := range o.faults {
			if f.isSerious() && len(f.placed.Fixes) > 0 && (f.Ignored == "" || f.Ignored == suppress.InBaseline) && !seen[f.Key()] {
				seen[f.Key()] = true
				faults = append(faults, f)
			}
		}
	}
	return faults
}

// Prove returns the repairs of a fault that hold, one for each distinct effect. With none, it says what spoke against
// the likeliest.
func (p *Prover) Prove(ctx context.Context, f *Fault) (proved []*Repair, objection string) {
	pr := &proof{Prover: p, ctx: ctx, fault: f, triesLeft: mostTries, tried: map[string]bool{}}
	candidates := pr.extend(&Repair{after: p.current}, f)
	if pr.triesLeft < 0 {
		return nil, "there are too many edits to try"
	}
	effects := map[string]bool{}
	for _, r := range candidates {
		if effect := pr.effectOf(r); !effects[effect] && pr.holdsEverywhere(r) {
			effects[effect] = true
			proved = append(proved, r)
		}
	}
	if ctx.Err() != nil || p.rendersLeft.Load() < 0 {
		return nil, "the run was stopped"
	}
	if len(proved) > 0 {
		return proved, ""
	}
	return nil, pr.objection
}
