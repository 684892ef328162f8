package explore

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/explore/sample"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/helm/symbolic"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// A chartUnderTest is the chart that is explored, with all that is known of it before the first render.
type chartUnderTest struct {
	runner *run.Runner
	chart  *chart.Chart
	parts  []chart.Part
	// partOf holds the part that each template, and each file for tpl, belongs to, by the file's path.
	partOf    map[string]*chart.Part
	analysis  *symbolic.Analysis
	generator *sample.Generator
	cluster   schema.Cluster
	versions  versions
	// starts are the cases that the search starts from. The first has only the config's own settings.
	starts []*model
	// hasBaseCase says that the first is one of the chart's cases too.
	hasBaseCase bool
	// flagged holds the values that flags set. Those win over any trial's.
	flagged map[string]any
	apis    memo.Map[int, []any]
	guards  memo.Map[*suite.Case, []guard]
	// falseRefusals holds the indexes of those that a render has disproved.
	falseRefusals map[int]bool
}

// casesOf lists a chart's cases as its config gives them. The first is the config's own settings, with no case's on top.
func casesOf(path string, flags suite.Settings) ([]*suite.Case, error) {
	base, cases, err := suite.Starts(path, flags)
	if err != nil {
		return nil, err
	}
	cases = slices.DeleteFunc(cases, func(c *suite.Case) bool {
		return c.ExpectsFaults() || strings.HasPrefix(c.Name, savedFolder+"/") && wasSaved(c.Config)
	})
	return append([]*suite.Case{base}, cases...), nil
}

func newChartUnderTest(ctx context.Context, runner *run.Runner, cases []*suite.Case) (s *chartUnderTest, err error) {
	s = &chartUnderTest{runner: runner, partOf: map[string]*chart.Part{}, falseRefusals: map[int]bool{}}
	if s.chart, err = runner.Chart(cases[0]); err != nil {
		return nil, err
	}
	s.versions = versionsOf(s.chart, cases[0].KubeVersions)
	for _, c := range cases {
		if len(c.KubeVersions) == 0 || c == cases[0] {
			c.KubeVersion = s.versions.judged[0]
		}
	}
	if s.cluster, err = runner.Cluster(cases[0]); err != nil {
		return nil, err
	}
	s.cluster = s.cluster.With(release.Objects(runner.CRDDocuments(ctx, s.chart.CRDs())))
	s.parts = s.chart.Parts()
	for i, part := range s.parts {
		for _, file := range part.Templates {
			s.partOf[file.Path] = &s.parts[i]
		}
		for _, name := range part.FileNames() {
			s.partOf[filepath.Join(part.Folder, name)] = &s.parts[i]
		}
	}
	s.analysis = symbolic.Analyze(ctx, s.parts)
	s.flagged, _ = values.Overrides{Flags: runner.Flags.Overrides.Flags}.ReadBy(cases[0].Helm()).Merge() // run.New has checked them
	supplied := make([]map[string]any, len(cases))
	for i, c := range cases {
		supplied[i], _ = c.Overrides.ReadBy(c.Helm()).Merge() // the case's render reports a file that does not parse
	}
	s.generator = sample.NewGenerator(s.parts, s.analysis.Values, s.cluster, supplied)
	seen := map[string]bool{}
	for i, c := range cases {
		if key := startKey(c, supplied[i]); !seen[key] {
			seen[key] = true
			s.starts = append(s.starts, s.newModel(Trial{Start: c}, supplied[i]))
		} else if key == startKey(cases[0], supplied[0]) {
			s.hasBaseCase = true
		}
	}
	return s, nil
}

// startKey is equal for cases that give the same render.
func startKey(c *suite.Case, supplied map[string]any) string {
	return sample.JSON([]any{supplied, supplied == nil, c.ReleaseName, c.Namespace, c.Upgrade, c.KubeVersion, c.Helm(), c.APIVersions, c.CRDs, len(c.Fixtures)})
}

// served lists the API versions that a case's templates see, apart from those that it adds.
func (s *chartUnderTest) served(c *suite.Case) []any {
	return s.apis.Get(c.KubeVersion.Minor, func() []any {
		if c.Capabilities == "helm" {
			return asList(release.HelmAPIVersions())
		}
		cluster := s.cluster
		if other, err := s.runner.Cluster(c); err == nil {
			cluster.API = other.API
		}
		return asList(cluster.Served())
	})
}

// isBuiltIn takes "group/version" or "group/version/Kind".
func (s *chartUnderTest) isBuiltIn(api string) bool {
	group, _, _ := strings.Cut(api, "/")
	return s.cluster.BuiltIn(group + "/v1")
}

func (s *chartUnderTest) isGiven(path fieldpath.Path) bool {
	data, exists := path.Get(s.flagged)
	_, isMap := data.(map[string]any)
	return exists && !isMap
}

// isOwn is false for a template of a subchart that comes from a chart repository.
func (s *chartUnderTest) isOwn(file *source.File) bool {
	return file == nil || s.partOf[file.Path] == nil || s.partOf[file.Path].IsOwn
}

// isCase reports whether a trial is one that the chart's tests run already.
func (s *chartUnderTest) isCase(t Trial) bool {
	return len(t.Settings) == 0 && (s.hasBaseCase || t.Start != s.starts[0].Start)
}

func (s *chartUnderTest) startOf(t Trial) *model {
	return s.starts[slices.IndexFunc(s.starts, func(m *model) bool { return m.Start == t.Start })]
}

func (s *chartUnderTest) modelOf(t Trial) *model { return s.startOf(t).apply(t.Settings...) }
