package suite

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/assert/helmunittest"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A Role says what a case takes from an input. Its text is for messages.
type Role string

// The roles.
const (
	// ChartRole is that of the chart and of each dependency that is rendered from elsewhere.
	ChartRole Role = "chart files"
	// SourceRole is that of a file:// dependency whose vendored copy is rendered.
	SourceRole   Role = "sources of subcharts"
	ConfigRole   Role = "config"
	ManifestRole Role = "manifests"
	ValuesRole   Role = "value files"
	SetFileRole  Role = "files of --set-file"
	FixtureRole  Role = "lookup fixtures"
	CRDRole      Role = "CRDs"
	SchemaRole   Role = "schemas"
	SuiteRole    Role = "suites"
	BaselineRole Role = "baseline"
	SnapshotRole Role = "snapshots"
	// WayRole is that of a chart under test's ways. Only their links count, since what they lead to has its own role.
	WayRole Role = "links"
)

// An Input is a file or a folder that a case reads, or would read if it were there.
type Input struct {
	Role Role
	Path string
}

// A Lister lists the inputs of cases. It reads each chart's dependencies once, so it serves one state of the files.
type Lister struct {
	// Baseline and SchemaLocations are the flags of those names.
	Baseline        string
	SchemaLocations []string

	dependencies memo.Map[string, []chart.DependencyPath]
}

// Dependencies lists those of a case's chart, at any depth.
func (l *Lister) Dependencies(c *Case) []chart.DependencyPath {
	return l.dependenciesOf(c.Chart, c.Dependencies)
}

// crdDependencies lists the dependencies of the charts that a case takes CRDs from.
func (l *Lister) crdDependencies(c *Case) (all []chart.DependencyPath) {
	for _, path := range c.CRDs {
		if chart.IsChart(path) {
			all = append(all, l.dependenciesOf(path, c.Dependencies)...)
		}
	}
	return all
}

func (l *Lister) dependenciesOf(chartPath string, supplied map[string]string) []chart.DependencyPath {
	return l.dependencies.Get(fmt.Sprintf("%q %q", chartPath, supplied), func() []chart.DependencyPath {
		return chart.DependencyPaths(chartPath, supplied)
	})
}

// Inputs is the one list of what a case or a test reads. Its order does not depend on how paths are spelt.
func (l *Lister) Inputs(entry Entry) []Input {
	c := entry.Installation()
	var inputs []Input
	add := func(role Role, paths ...string) {
		for _, path := range paths {
			if in := (Input{role, path}); path != "" && !slices.Contains(inputs, in) {
				inputs = append(inputs, in)
			}
		}
	}
	add(ChartRole, c.Chart)
	for _, d := range l.Dependencies(c) {
		if d.Vendored {
			add(SourceRole, d.Path)
		} else {
			add(ChartRole, d.Path)
		}
	}
	add(ConfigRole, c.Config)
	add(ConfigRole, c.Extended...)
	add(WayRole, c.Ways...)
	for _, layer := range c.Overrides.Layers {
		// The values that are written in a config, a suite or an archive have no file of their own.
		if file := layer.File; file != nil && file.Path != c.Config && !slices.Contains(c.Extended, file.Path) && file.Path != suiteFile(entry) && !c.inArchive(file) {
			add(ValuesRole, file.Path)
		}
	}
	add(SetFileRole, chart.SetFilePaths(c.Overrides.Flags)...)
	add(SetFileRole, c.SetFiles...)
	add(FixtureRole, c.FixtureFiles...)
	add(CRDRole, c.CRDs...)
	for _, d := range l.crdDependencies(c) {
		add(CRDRole, d.Path)
	}
	for _, url := range slices.Sorted(maps.Keys(c.SchemaRefs)) {
		add(SchemaRole, c.SchemaRefs[url])
	}
	for _, location := range slices.Concat(l.SchemaLocations, c.SchemaLocations) {
		if fixed, _, isTemplate := strings.Cut(location, "{{"); isTemplate {
			add(SchemaRole, filepath.Dir(fixed+"_"))
		} else if location != "default" {
			add(SchemaRole, location)
		}
	}
	add(BaselineRole, cmp.Or(l.Baseline, c.Policy.Baseline))
	if test, isTest := entry.(*Test); isTest {
		add(SuiteRole, c.At.File.Path)
		add(SuiteRole, commandFiles(test.PostRenderer, c.Chart)...)
		add(SnapshotRole, filepath.Dir(helmunittest.SnapshotPath(c.At.File.Path, "")))
	} else if c.Snapshot {
		add(SnapshotRole, c.Store.Path(c.SnapshotName()), c.Store.Path(c.CopiesName()), c.Store.Path(c.CRDSnapshot()))
	}
	if c.Declared != nil { // any of a cluster's files can patch a release, or hold what it refers to
		for _, path := range c.Declared.Cluster.Files {
			inputs = append(inputs, Input{ManifestRole, path})
		}
	}
	return inputs
}

// HasUnknownInputs is true of a test that could not be read to its end.
func HasUnknownInputs(entry Entry) bool {
	test, isTest := entry.(*Test)
	return isTest && test.Err != nil
}

// suiteFile is the path of a test's suite, and "" for a case.
func suiteFile(entry Entry) string {
	if test, isTest := entry.(*Test); isTest {
		return test.At.File.Path
	}
	return ""
}

func (c *Case) inArchive(file *source.File) bool {
	return isArchive(c.Chart) && strings.HasPrefix(file.Path, filepath.Clean(c.Chart)+string(filepath.Separator))
}

// commandFiles picks the words of a command that may name a file, such as its script, which may be gone. An
// absolute path outside the chart's checkout is a program of the machine.
func commandFiles(words []string, chartPath string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool {
		if info, err := os.Stat(word); err == nil && !info.Mode().IsRegular() {
			return true
		}
		return filepath.IsAbs(word) && !holds(source.RealPath(Checkout(chartPath)), source.RealPath(word))
	})
}
