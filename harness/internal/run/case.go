package run

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/assert"
	"github.com/chartrig/chartrig/harness/internal/chart"
	"github.com/chartrig/chartrig/harness/internal/diff"
	"github.com/chartrig/chartrig/harness/internal/render"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/rules"
	"github.com/chartrig/chartrig/harness/internal/secret"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// An outcome is what one case gave. It keeps no render, so that many cases fit in memory.
type outcome struct {
	*suite.Case
	// input makes the case's render again, with a source map.
	input        func(context.Context) (rules.Input, error)
	findings     []*locator
	failures     []pending[assert.Failure]
	changes      []pending[diff.Change]
	notValidated []string
	secrets      secret.Mask
	state        result.SnapshotState
	// broken says that the case gave nothing to store, and skipped that this is in order.
	broken, skipped bool
	located         bool
}

func (o *outcome) add(documents []chart.Document, findings ...rules.Finding) {
	for _, f := range findings {
		o.findings = append(o.findings, pendingFinding(f, documents))
		o.broken = o.broken || f.IsFatal()
	}
}

// prepare applies a case's values to its chart, and installs the CRDs that templates can see.
func (s *Session) prepare(c *suite.Case) (rules.Input, chart.Target, error) {
	in := rules.Input{Namespace: c.Namespace, Applied: c.Helm() == 4}
	target := chart.Target{Name: c.ReleaseName, Namespace: c.Namespace, Upgrade: *c.Upgrade, KubeVersion: c.KubeVersion.Full, Fixtures: c.Fixtures}
	loaded, err := s.chart(c)
	if err != nil {
		return in, target, err
	}
	if in.Release, err = loaded.Release(c.Overrides); err != nil {
		return in, target, err
	}
	in.Documents = s.crdDocuments(in.Release.CRDs())
	if in.Cluster, err = s.cluster(c); err != nil {
		return in, target, err
	}
	in.Cluster = in.Cluster.With(chart.Objects(in.Documents))
	if s.options.Capabilities == "helm" {
		target.KubeVersion, target.APIVersions = c.KubeVersion.Typed, chart.HelmAPIVersions()
	} else {
		target.APIVersions = in.Cluster.Served()
	}
	target.APIVersions = append(target.APIVersions, c.APIVersions...)
	return in, target, nil
}

// render renders a case. On failure the input holds as much as was reached.
func (s *Session) render(ctx context.Context, c *suite.Case, trace bool) (rules.Input, chart.Target, error) {
	in, target, err := s.prepare(c)
	if err == nil {
		in.Rendered, err = in.Release.Render(ctx, target, trace)
	}
	if err != nil {
		return in, target, err
	}
	in.Cluster = in.Cluster.With(chart.Objects(in.Rendered.Documents))
	in.Documents = slices.Concat(in.Rendered.Documents, in.Documents)
	return in, target, nil
}

func (s *Session) newOutcome(c *suite.Case) *outcome {
	return &outcome{Case: c, input: func(ctx context.Context) (rules.Input, error) {
		in, _, err := s.render(ctx, c, true)
		return in, err
	}}
}

// produce renders a case, or records why it cannot. The input is then empty.
func (s *Session) produce(ctx context.Context, o *outcome) rules.Input {
	in, target, err := s.render(ctx, o.Case, false)
	o.learnSecrets(in.Documents)
	// The SDK's engine finds nothing with lookup, so it cannot vouch for a render that has fixtures.
	if in.Release != nil && s.verifies() && len(o.Fixtures) == 0 && ctx.Err() == nil {
		if mismatch := in.Release.Verify(ctx, target, in.Rendered, err); mismatch != nil {
			o.add(nil, rules.Failure(rules.EngineMismatch, mismatch))
			return rules.Input{}
		}
	}
	if err != nil && s.checkExpectedFailure(ctx, o, in.Release, target, err) {
		o.broken = true
		return rules.Input{}
	}
	if err != nil {
		findings := rules.FromError(err, in.Release)
		s.explainFailure(ctx, o.Case, in.Release, findings)
		if o.skipped = s.maySkip(o.Case, err); o.skipped {
			findings[0].Severity = result.Note
			findings[0].Hint = "The defaults are skipped, since the chart needs values and other cases supply them."
		}
		o.add(nil, append(findings, rules.CheckValues(in.Release)...)...)
		o.broken = true
		return rules.Input{}
	}
	return in
}

// maySkip lets the defaults stop at fail or required, unless a snapshot shows that they once rendered.
func (s *Session) maySkip(c *suite.Case, err error) bool {
	failure, inTemplate := errors.AsType[*render.Error](err)
	return c.Optional && inTemplate && failure.Deliberate && !suite.Exists(c.Store.Path(c.SnapshotName()))
}

// survive is deferred, so that a bug fails one case and not the run.
func (o *outcome) survive() {
	if cause := recover(); cause != nil {
		o.add(nil, rules.Finding{Rule: rules.LoadError, Message: fmt.Sprintf("chartrig itself failed on this case: %v", cause)})
	}
}

func (s *Session) runCase(ctx context.Context, c *suite.Case) (o *outcome) {
	o = s.newOutcome(c)
	defer o.survive()
	s.workAhead(ctx, c)
	in := s.produce(ctx, o)
	if in.Rendered != nil {
		findings, notValidated := s.judge(ctx, in)
		o.add(in.Documents, append(findings, s.customFindings(in)...)...)
		o.add(in.Documents, s.compareMajors(ctx, c, in)...)
		o.notValidated = notValidated
	}
	s.checkAsserts(o, in)
	if c.Snapshot && !o.broken && ctx.Err() == nil {
		s.compare(o, in.Rendered.Documents)
	}
	return o
}
