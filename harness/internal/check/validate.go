package check

import (
	"context"
	"errors"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/run/verdict"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// Manifests applies the rules to the plain manifests in options.Paths. Each file is a case, and all are checked
// together, since they share their CRDs and may name each other's objects.
func Manifests(ctx context.Context, options run.Options) (*result.Result, error) {
	runner, err := run.New(ctx, options)
	if err != nil {
		return nil, err
	}
	settings := suite.Plain(runner.Flags)
	in := &lint.Input{Namespace: settings.Namespace, PodSecurity: settings.PodSecurity, Applied: settings.Helm() == 4}
	var outcomes []*run.Outcome
	var fileOf []int // by the index of the document
	for _, path := range options.Paths {
		files, err := options.ReadManifests(path)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			c := suite.Plain(runner.Flags)
			c.Name = file.Path
			o, documents := runner.NewOutcome(c), release.Plain(file.Path, file)
			o.LearnSecrets(ctx, &lint.Input{Documents: documents})
			in.Documents = append(in.Documents, documents...)
			fileOf = append(fileOf, slices.Repeat([]int{len(outcomes)}, len(documents))...)
			outcomes = append(outcomes, o)
		}
	}
	if in.Cluster, err = runner.Cluster(settings); err != nil {
		return nil, err
	}
	objects := release.Objects(in.Documents)
	in.Cluster = in.Cluster.With(objects)
	if len(in.Documents) > 0 {
		findings, notValidated := runner.Check(ctx, in)
		outcomes[0].NotValidated = notValidated
		byFile := make([][]lint.Finding, len(outcomes))
		for _, f := range findings {
			byFile[fileOf[f.At.Document]] = append(byFile[fileOf[f.At.Document]], f)
		}
		if err := runner.Workers.Each(ctx, len(outcomes), func(i int) {
			defer outcomes[i].RecoverPanic()
			outcomes[i].AddFromRender(ctx, in, byFile[i])
		}); err != nil {
			return nil, err
		}
	}
	r, err := verdict.NewAggregator(runner).Aggregate(ctx, outcomes...)
	if err == nil && len(objects) == 0 && r.Status != result.Failed {
		// A generator that failed upstream in a pipe must not look like a pass.
		verdict.Fail(r, errors.New("there is no object to validate"))
	}
	return r, err
}
