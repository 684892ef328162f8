package compare

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// tryOldValues upgrades to the chart of a present case, with the values of the installed one. It records what the outcome
// does not have yet.
func (b *base) tryOldValues(ctx context.Context, o *run.Outcome, installed side, present *suite.Case) {
	c := *installed.Case
	c.ChartUnderTest, c.Dependencies, c.SchemaRefs, c.CRDs = present.ChartUnderTest, present.Dependencies, present.SchemaRefs, present.CRDs
	in := b.runner.Render(ctx, run.Case{Case: &c, Scope: run.Installable})
	o.LearnSecrets(ctx, in)
	u := &upgrade{base: b, outcome: o, from: installed, to: side{&c, in}}
	u.judge(ctx)
	for _, f := range u.findings {
		isKnown := slices.ContainsFunc(o.Findings, func(other run.Finding) bool { return hasSameCause(f.Finding, other.Finding) })
		if isKnown || f.Level() == result.Note || f.Level() == result.Warning && f.At.Object == nil {
			continue
		}
		o.Findings = append(o.Findings, b.asOldValues(f))
	}
}

// asOldValues rewords a fault of the new chart that needs values which suited the old one.
func (b *base) asOldValues(f run.Finding) run.Finding {
	f.Identity = f.Rule.ID
	f.Rule, f.Severity, f.Fatal = rules.OldValues, "", false
	f.Message = fmt.Sprintf("with values that worked at %s, %s", b.Ref, f.Message)
	f.Hint = "Users upgrade with the values that they have. Keep those working, or say in the release notes what to change."
	b.dropPlacesInBase(&f.Finding)
	return f
}

// dropPlacesInBase leaves a finding only the places that the working tree has.
func (b *base) dropPlacesInBase(f *lint.Finding) {
	isInBase := func(at source.Place) bool {
		if at.File == nil {
			return false
		}
		_, inside := source.Within(b.Root, at.File.Path)
		return inside
	}
	f.Related = slices.DeleteFunc(slices.Clone(f.Related), func(r lint.Related) bool { return isInBase(r.At) })
	if isInBase(f.At.Place) {
		f.At.Place = source.Place{}
		if len(f.Related) > 0 {
			f.At.Place, f.Related = f.Related[0].At, f.Related[1:]
		}
	}
	f.Message = b.describe(errors.New(f.Message))
}
