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
	versions, err := suite.Following(options.Config, suite.Plain(runner.Flags), runner.Flags)
	if err != nil {
		return nil, err
	}
	var files []manifestFile
	hasObject := false
	for _, path := range options.Paths {
		found, err := options.ReadManifests(path)
		if err != nil {
			return nil, err
		}
		for _, file := range found {
			documents := release.Plain(file.Path, file)
			files = append(files, manifestFile{file.Path, documents})
			hasObject = hasObject || len(release.Objects(documents)) > 0
		}
	}
	var outcomes []*run.Outcome
	for _, settings := range versions {
		own, err := validate(ctx, runner, settings, files)
		if err != nil {
			return nil, err
		}
		outcomes = append(outcomes, own...)
	}
	r, err := verdict.NewAggregator(runner).Aggregate(ctx, outcomes...)
	if err == nil && !hasObject && r.Status != result.Failed {
		// A generator that failed upstream in a pipe must not look like a pass.
		verdict.Fail(r, errors.New("there is no object to validate"))
	}
	return r, err
}

type manifestFile struct {
	path      string
	documents []release.Document
}

// validate returns an outcome for each file. The name of the settings holds their versions, if those tell them from others.
func validate(ctx context.Context, runner *run.Runner, settings *suite.Case, files []manifestFile) (outcomes []*run.Outcome, err error) {
	in := &lint.Input{Namespace: settings.Namespace, PodSecurity: settings.PodSecurity, Applied: settings.Helm() == 4, RequiresSchemas: settings.RequiresSchemas()}
	var fileOf []int // by the index of the document
	for i, file := range files {
		c := *settings
		c.Name = file.path + settings.Name
		o := runner.NewOutcome(&c)
		o.LearnSecrets(ctx, &lint.Input{Documents: file.documents})
		in.Documents = append(in.Documents, file.documents...)
		fileOf = append(fileOf, slices.Repeat([]int{i}, len(file.documents))...)
		outcomes = append(outcomes, o)
	}
	if in.Cluster, err = runner.Cluster(settings); err != nil || len(in.Documents) == 0 {
		return outcomes, err
	}
	in.Cluster = in.Cluster.With(release.Objects(in.Documents))
	findings, notValidated := runner.Check(ctx, in)
	outcomes[0].NotValidated = notValidated
	byFile := make([][]lint.Finding, len(outcomes))
	for _, f := range findings {
		byFile[fileOf[f.At.Document]] = append(byFile[fileOf[f.At.Document]], f)
	}
	return outcomes, runner.Workers.Each(ctx, len(outcomes), func(i int) {
		defer outcomes[i].RecoverPanic()
		outcomes[i].AddFromRender(ctx, in, byFile[i])
	})
}
