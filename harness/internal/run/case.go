package run

import (
	"context"
	"errors"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/deadline"

	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/redact"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// An outcome is what one case gave. It keeps no render, so that many cases fit in memory.
type outcome struct {
	*suite.Case
	findings     []placed
	failures     []placedFailure
	changes      []placedChange
	notValidated []string
	state        result.SnapshotState
	// secrets is nil if they are to be shown.
	secrets       *redact.Mask
	secretsTraced bool
	// broken says that the case gave nothing to store, and skipped that this is in order.
	broken, skipped bool
}

// prepare applies a case's values to its chart, and installs the CRDs that templates can see.
func (s *Session) prepare(c *suite.Case) (rules.Input, release.Target, error) {
	in := rules.Input{Namespace: c.Namespace, Applied: c.Helm() == 4}
	target := release.Target{Name: c.ReleaseName, Namespace: c.Namespace, Upgrade: *c.Upgrade, KubeVersion: c.KubeVersion.Full, Fixtures: c.Fixtures}
	target.SkipSchema = s.unit.SkipSchema
	loaded, err := s.builder(c)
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
	in.Cluster = in.Cluster.With(release.Objects(in.Documents))
	if s.options.Capabilities == "helm" {
		target.KubeVersion, target.APIVersions = c.KubeVersion.Typed, release.HelmAPIVersions()
	} else {
		target.APIVersions = in.Cluster.Served()
	}
	target.APIVersions = append(target.APIVersions, c.APIVersions...)
	return in, target, nil
}

// render renders a case. On failure the input holds as much as was reached.
func (s *Session) render(ctx context.Context, c *suite.Case) (rules.Input, release.Target, error) {
	in, target, err := s.prepare(c)
	if err == nil {
		target.Coverage, _ = ctx.Value(sinkKey{}).(release.CoverageSink)
		in.Rendered, err = in.Release.Render(ctx, target)
	}
	if err != nil {
		return in, target, err
	}
	in.Cluster = in.Cluster.With(release.Objects(in.Rendered.Documents))
	in.Documents = slices.Concat(in.Rendered.Documents, in.Documents)
	return in, target, nil
}

func (s *Session) newOutcome(c *suite.Case) *outcome {
	return &outcome{Case: c, secrets: s.newMask()}
}

// produce renders a case, or records why it cannot. The input is then empty.
func (s *Session) produce(ctx context.Context, o *outcome) rules.Input {
	in, target, err := s.render(ctx, o.Case)
	s.learnSecrets(ctx, o, in)
	// The SDK's engine finds nothing with lookup, so it cannot vouch for a render that has fixtures.
	if in.Release != nil && s.verifies() && len(o.Fixtures) == 0 && ctx.Err() == nil {
		if mismatch := in.Release.Verify(ctx, target, in.Rendered, err); mismatch != nil {
			o.add(rules.Failure(rules.EngineMismatch, mismatch))
			return rules.Input{}
		}
	}
	if err != nil && s.checkExpectedFailure(ctx, o, in.Release, target, err) {
		o.add(rules.CheckDependencies(in.Release)...)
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
		o.add(append(findings, rules.CheckValues(in.Release)...)...)
		o.broken = true
		return rules.Input{}
	}
	return in
}

// maySkip lets the defaults stop at fail or required, unless a snapshot shows that they once rendered.
func (s *Session) maySkip(c *suite.Case, err error) bool {
	failure, inTemplate := errors.AsType[*engine.Error](err)
	return c.Optional && inTemplate && failure.Deliberate && !suite.Exists(c.Store.Path(c.SnapshotName()))
}

// survive is deferred, so that a bug fails one case and not the run.
func (o *outcome) survive() {
	if bug := deadline.Recovered(recover()); bug != nil {
		o.add(rules.Failure(rules.LoadError, bug))
	}
}

func (s *Session) runCase(ctx context.Context, c *suite.Case) (o *outcome) {
	o = s.newOutcome(c)
	defer o.survive()
	s.workAhead(ctx, c)
	in := s.produce(ctx, o)
	if in.Rendered != nil {
		findings, notValidated := s.judge(ctx, in)
		findings = slices.Concat(findings, s.customFindings(in), s.compareMajors(ctx, c, in))
		o.addFrom(ctx, in, s.withoutUnseenNotes(o, in, findings)...)
		o.notValidated = notValidated
	}
	s.checkAsserts(ctx, o, in)
	if c.Snapshot && !o.broken && ctx.Err() == nil {
		s.compare(ctx, o, in)
	}
	return o
}
