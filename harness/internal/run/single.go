package run

import (
	"context"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

func openSingle(chartPath string, options Options) (*Session, *suite.Case, error) {
	s, err := newSession(options)
	if err != nil {
		return nil, nil, err
	}
	c, err := suite.Single(chartPath, s.flags)
	return s, c, err
}

// Check applies the rules to one render of a chart.
func Check(ctx context.Context, chartPath string, options Options) (*result.Result, error) {
	s, c, err := openSingle(chartPath, options)
	if err != nil {
		return nil, err
	}
	return s.Run(ctx, []*suite.Case{c})
}

// A Rendering is a chart's output or, if its result has failed, why there is none.
type Rendering struct {
	*result.Result
	*release.Rendered
	CRDs []chart.CRDFile
}

// Render renders a chart once, and judges only whether Helm would.
func Render(ctx context.Context, chartPath string, options Options) (*Rendering, error) {
	s, c, err := openSingle(chartPath, options)
	if err != nil {
		return nil, err
	}
	o, rendering := s.newOutcome(c), &Rendering{}
	if in := s.produce(ctx, o); in.Rendered != nil {
		rendering.Rendered, rendering.CRDs = in.Rendered, in.Release.CRDs()
		if in.Rendered.Broken() {
			findings, _ := s.caches().checker.Check(in)
			o.addFrom(ctx, in, slices.DeleteFunc(findings, func(f rules.Finding) bool { return !f.IsFatal() })...)
		}
	}
	o.findings = slices.DeleteFunc(o.findings, func(p placed) bool { return !p.IsFatal() })
	rendering.Result, err = s.conclude(ctx, []*outcome{o})
	return rendering, err
}

// Validate applies the rules to plain manifests. Each file is a case, and all share their CRDs.
func Validate(ctx context.Context, options Options) (*result.Result, error) {
	s, err := newSession(options)
	if err != nil {
		return nil, err
	}
	var in rules.Input
	var outcomes, owners []*outcome // owners by the index of the document
	for _, path := range options.Paths {
		files, err := s.manifestFiles(path)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			o := s.newOutcome(suite.Plain(s.flags))
			o.Name, outcomes = file.Path, append(outcomes, o)
			documents := release.Plain(file.Path, file)
			s.learnSecrets(ctx, o, rules.Input{Documents: documents})
			for _, d := range documents {
				in.Documents, owners = append(in.Documents, d), append(owners, o)
			}
		}
	}
	settings := suite.Plain(s.flags)
	if in.Cluster, err = s.cluster(settings); err != nil {
		return nil, err
	}
	in.Cluster, in.Namespace = in.Cluster.With(release.Objects(in.Documents)), settings.Namespace
	in.Applied = settings.Helm() == 4
	findings, notValidated := s.judge(ctx, in)
	byFile := map[*outcome][]rules.Finding{}
	for _, f := range findings {
		byFile[owners[f.Document]] = append(byFile[owners[f.Document]], f)
	}
	if err := s.spread(ctx, len(outcomes), func(i int) {
		defer outcomes[i].survive()
		outcomes[i].addFrom(ctx, in, byFile[outcomes[i]]...)
	}); err != nil {
		return nil, err
	}
	if len(outcomes) > 0 {
		outcomes[0].notValidated = notValidated
	}
	r, err := s.conclude(ctx, outcomes)
	if err == nil && len(release.Objects(in.Documents)) == 0 && r.Status != result.Failed {
		// A generator that failed upstream in a pipe must not look like a pass.
		r.Errors, r.Status = append(r.Errors, "there is no object to validate"), result.Failed
	}
	return r, err
}
