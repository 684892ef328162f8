package run

import (
	"context"

	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// underHelm3 renders a case of Helm 4 as Helm 3 does. The render is nil if there is nothing to compare with.
// Each case does this for itself, so that shards and filters change no result.
func (s *Session) underHelm3(ctx context.Context, c *suite.Case) rules.Input {
	if c.Helm() != 4 || !c.BothHelms && s.options.Helm != 4 {
		return rules.Input{}
	}
	twin := *c
	twin.HelmVersions = nil
	in, _, err := s.render(withSink(ctx, nil), &twin)
	if err != nil || in.Rendered.Broken() {
		return rules.Input{}
	}
	return in
}

// explainer keeps no render, since it waits until the findings of all cases are placed.
func (s *Session) explainer(ctx context.Context, c *suite.Case) rules.Explainer {
	return func(mended func(three, other *release.Rendered) bool) release.Cause {
		four, target, err := s.prepare(c)
		three := s.underHelm3(ctx, c)
		if err != nil || three.Rendered == nil {
			return release.Cause{}
		}
		return four.Release.Explain(ctx, target, three.Release, func(other *release.Rendered) bool { return mended(three.Rendered, other) })
	}
}

// compareMajors reports how a case's objects under Helm 4 differ from those under Helm 3.
func (s *Session) compareMajors(ctx context.Context, c *suite.Case, four rules.Input) []rules.Finding {
	three := s.underHelm3(ctx, c)
	if three.Rendered == nil || four.Rendered.Broken() {
		return nil
	}
	severity := result.Note
	if c.BothHelms {
		severity = ""
	}
	return rules.CompareMajors(three.Rendered, four, severity, s.explainer(ctx, c))
}

// explainFailure says why a case that Helm 3 renders fails under Helm 4.
func (s *Session) explainFailure(ctx context.Context, c *suite.Case, four *release.Release, findings []rules.Finding) {
	if four != nil && s.underHelm3(ctx, c).Rendered != nil {
		rules.ExplainFailure(findings, four, s.explainer(ctx, c))
	}
}
