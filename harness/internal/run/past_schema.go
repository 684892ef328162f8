package run

import (
	"context"
	"errors"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/assert"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// judgePastSchema adds the findings that a failure of a values schema would hide. The outcome stays broken, so
// nothing of this render is stored.
func (r *Runner) judgePastSchema(ctx context.Context, c Case, o *Outcome, failed *lint.Input) {
	refused, isOfSchema := refusedValues(failed.Err)
	if !isOfSchema || c.Scope != Everything || c.expectsNoRender() {
		return
	}
	c.pastSchema = true
	in := r.Render(ctx, c)
	if in.Err != nil && (MaySkip(c.Case, in.Err) || slices.ContainsFunc(c.Asserts, (*assert.Assertion).ExpectsFailure)) {
		return
	}
	o.secretsTraced = false // the render that failed had only the CRDs to trace
	o.LearnSecrets(ctx, in)
	var findings []lint.Finding
	if len(refused) > 0 {
		findings = r.findingsApartFrom(ctx, c, in, refused)
	} else {
		r.addHelm3(ctx, c, in)
		findings, o.NotValidated = r.Check(ctx, in)
	}
	// Some rules need no render, and have run already.
	findings = slices.DeleteFunc(findings, func(f lint.Finding) bool {
		return slices.ContainsFunc(o.Findings, func(known Finding) bool { return keyOf(known.Finding) == keyOf(f) })
	})
	o.AddFromRender(ctx, in, r.withoutUnseenNotes(c, in, findings))
}

// refusedValues reports whether a render has stopped at a schema, and lists the values that any refuses.
func refusedValues(err error) (refused release.Violations, isOfSchema bool) {
	if broken, ok := errors.AsType[*release.BrokenSchemas](err); ok {
		return broken.Violations, true
	}
	return errors.AsType[release.Violations](err)
}

// expectsNoRender is true of a case that is there to show a schema's failure.
func (c Case) expectsNoRender() bool {
	return slices.ContainsFunc(c.Expect, func(e suite.Expectation) bool {
		return e.Rule == rules.ValuesSchema.ID || e.Rule == rules.LoadError.ID
	})
}

// findingsApartFrom returns the findings that do not follow from some refused values: those which the case also has
// without them. If the schema refuses the rest too, nothing tells them apart, and there are none.
func (r *Runner) findingsApartFrom(ctx context.Context, c Case, in *lint.Input, refused release.Violations) []lint.Finding {
	valid := *c.Case
	valid.Overrides = values.Overrides{Layers: []*values.Layer{values.Parsed(nil, in.Release.SuppliedWithout(refused))}}
	without := r.Render(ctx, Case{Case: &valid})
	if still, isOfSchema := refusedValues(without.Err); len(still) > 0 {
		return nil
	} else if isOfSchema { // another schema is broken
		without = r.Render(ctx, Case{Case: &valid, pastSchema: true})
	}
	remains := map[findingKey]bool{}
	for _, f := range r.CheckOffline(ctx, without) {
		remains[keyOf(f)] = true
	}
	return slices.DeleteFunc(r.CheckOffline(ctx, in), func(f lint.Finding) bool { return !remains[keyOf(f)] })
}

// A findingKey is the same for one fault in two renders.
type findingKey struct {
	rule          *lint.Rule
	path, message string
}

func keyOf(f lint.Finding) findingKey { return findingKey{f.Rule, f.At.Path.String(), f.Message} }
