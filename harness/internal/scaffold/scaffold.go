// Package scaffold writes the files that a chart repository starts with. It overwrites none.
package scaffold

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"go/build"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"github.com/chartrig/chartrig/harness/internal/git"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/safefile"
	"github.com/chartrig/chartrig/harness/internal/snapshot"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

//go:embed *.tmpl
var templates embed.FS

const (
	configName   = "chartrig.yaml"
	baselineName = "chartrig-baseline.yaml"
	goTestName   = "chartrig_test.go"
	moduleName   = "go.mod"
	workflowName = ".github/workflows/chartrig.yaml"
)

// A Request says what to set up.
type Request struct {
	// Folder is a chart, or holds charts.
	Folder           string
	KubeVersion      string
	GoTest, Workflow bool
	// Release is the version of chartrig that the workflow installs, or "" if this one is no published release.
	Release string
	// Tell is called for each file, with what happened to it, such as "Created" or "Kept".
	Tell func(verb, path string)
}

// A Setup says what is left to do once the files are there.
type Setup struct {
	// Path is the config or the folder to update, for the first snapshots.
	Path string
	// NeedsBaseline says that the config names a baseline that does not exist yet.
	NeedsBaseline bool
	// Layout is the one for the charts that have no snapshots.
	Layout snapshot.Layout
}

// Write creates the files for a folder. The new config leaves out the charts that another config names.
func Write(r Request) (Setup, error) {
	setup := Setup{Path: r.Folder}
	version, err := schema.ParseVersion(cmp.Or(r.KubeVersion, schema.MinorVersion(schema.NewestMinor).String()))
	if err != nil {
		return setup, fmt.Errorf("--kube-version: %w", err)
	}
	plan, err := suite.NewPlan([]string{r.Folder}, suite.Settings{}, "")
	if err != nil {
		return setup, err
	}
	if err := errors.Join(plan.Unfollowed()...); err != nil {
		return setup, err
	}
	cases := suite.Installations(plan.Entries)
	config := filepath.Join(r.Folder, configName)
	info, err := os.Stat(r.Folder)
	var releases []string
	if err == nil && info.IsDir() && !suite.Exists(config) && !chart.IsChart(r.Folder) && !slices.ContainsFunc(cases, func(c *suite.Case) bool { return c.Declared != nil }) {
		if releases, err = suite.ReleaseEntries(r.Folder); err != nil {
			return setup, err
		}
	}
	if err != nil || !info.IsDir() || len(cases)+len(releases) == 0 {
		return setup, fmt.Errorf("%s is not a folder that is a chart, or holds charts or the releases of Flux or Argo CD", r.Folder)
	}
	if len(releases) > 0 {
		if cases, err = suite.BesideReleases(r.Folder, releases, cases); err != nil {
			return setup, fmt.Errorf(`%w; mend that, or write a %s with "releases" and "exclude"`, err, configName)
		}
	}
	setup.Layout = layoutFor(cases)
	unconfigured := slices.DeleteFunc(slices.Clone(cases), func(c *suite.Case) bool { return c.Config != "" })
	if len(unconfigured)+len(releases) > 0 || suite.Exists(config) {
		// A version in the config becomes part of each case's name. Existing snapshots would keep their old
		// names, and no case would be compared with them.
		keepNames := r.KubeVersion == "" && slices.ContainsFunc(unconfigured, func(c *suite.Case) bool { return suite.Exists(c.Store.Path(c.SnapshotName())) })
		if !suite.Exists(config) {
			setup.Path, setup.NeedsBaseline = config, !suite.Exists(filepath.Join(r.Folder, baselineName))
		} else if slices.ContainsFunc(cases, func(c *suite.Case) bool {
			return c.Config == config && c.Policy.Baseline != "" && !suite.Exists(c.Policy.Baseline)
		}) {
			setup.Path, setup.NeedsBaseline = config, true // an earlier init was interrupted
		}
		suites := suite.GlobsFor(config, chartsOf(unconfigured))
		err = r.create(config, "config.tmpl", struct {
			Charts, Releases, Suites []string
			Version, Baseline        string
			KeepNames, Compact       bool
			Copies                   localCopies
		}{r.chartPatterns(unconfigured, cases), releases, suites, version.String(), baselineName, keepNames, setup.Layout == snapshot.Compact, findLocalCopies(r.Folder, chartsOf(unconfigured))})
	}
	return setup, errors.Join(err, r.createOptional(), r.extendHelmignore(cases), r.tellUnrunSuites())
}

// layoutFor is compact, unless a folder of snapshots has only whole ones. Releases share few objects, so they alone have no use for it.
func layoutFor(cases []*suite.Case) snapshot.Layout {
	if !slices.ContainsFunc(cases, func(c *suite.Case) bool { return c.Declared == nil }) {
		return snapshot.Whole
	}
	for _, c := range slices.CompactFunc(slices.Clone(cases), func(a, b *suite.Case) bool { return a.Store == b.Store }) {
		if layout, _ := c.Store.LayoutOf("."); layout == snapshot.Whole { // the first update reports what cannot be read
			return layout
		}
	}
	return snapshot.Compact
}

func chartsOf(cases []*suite.Case) []string {
	var charts []string
	for _, c := range cases {
		charts = append(charts, c.Chart)
	}
	return slices.Compact(charts)
}

// tellUnrunSuites names the helm-unittest suites that no config runs. It reads the configs again, to see
// the new one.
func (r Request) tellUnrunSuites() error {
	plan, err := suite.NewPlan([]string{r.Folder}, suite.Settings{}, "")
	if err != nil {
		return err
	}
	for _, file := range plan.MissedSuites(r.Folder) {
		r.Tell(`No config runs this suite; add it under "suites":`, file)
	}
	return nil
}

// chartPatterns lists the charts for the new config. It uses a glob for each folder, so that a chart that is
// added later is tested too. Where the glob would match anything else, it names each chart.
func (r Request) chartPatterns(unconfigured, all []*suite.Case) (patterns []string) {
	if chart.IsChart(r.Folder) {
		return nil
	}
	for _, c := range unconfigured {
		parent, name := filepath.Dir(c.Chart), source.Relative(r.Folder, c.Chart)
		entries, _ := os.ReadDir(parent) // the search has just read it
		globMatchesOthers := slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
			other := filepath.Join(parent, entry.Name())
			return strings.HasSuffix(other, "gz") || chart.IsChart(other) && (entry.Name()[0] == '.' || entry.Type()&fs.ModeSymlink != 0)
		})
		if filepath.IsLocal(name) && !globMatchesOthers && !slices.ContainsFunc(all, func(other *suite.Case) bool { return other.Config != "" && filepath.Dir(other.Chart) == parent }) {
			name = path.Join(path.Dir(name), "*")
		}
		patterns = append(patterns, name)
	}
	return slices.Compact(slices.Sorted(slices.Values(patterns)))
}

// root returns the root of the Git repository or, outside one, the folder itself.
func (r Request) root() string {
	if repository, found := git.Find(r.Folder); found {
		if filepath.IsAbs(r.Folder) {
			return repository.Root
		}
		return filepath.FromSlash(source.Relative(".", repository.Root))
	}
	return r.Folder
}

// inModule reports whether a go.mod lies between the folder and the root.
func (r Request) inModule() bool {
	for folder := source.Absolute(r.Folder); ; folder = filepath.Dir(folder) {
		if found := suite.Exists(filepath.Join(folder, moduleName)); found || folder == source.Absolute(r.root()) {
			return found
		}
	}
}

// createOptional creates the Go test and the workflow, if they are asked for.
func (r Request) createOptional() (err error) {
	if r.GoTest {
		name := "charts"
		if existing, _ := build.ImportDir(r.Folder, 0); existing.Name != "" { // a folder has one package
			name = existing.Name
		}
		err = r.create(filepath.Join(r.Folder, goTestName), "gotest.tmpl", name)
		if !r.inModule() {
			err = errors.Join(err, r.create(filepath.Join(r.root(), moduleName), "gomod.tmpl", nil))
		}
	}
	if r.Workflow {
		file := filepath.Join(r.root(), workflowName)
		if !suite.Exists(file) && r.Release == "" {
			defer r.Tell("This chartrig is no published release, so the workflow has none to install.\nChange its `go install` step before you rely on", file)
		}
		err = errors.Join(err, r.create(file, "workflow.tmpl", struct{ Path, Release string }{source.Relative(r.root(), r.Folder), r.Release}))
	}
	return err
}

// create writes a file from a template, unless the file exists.
func (r Request) create(file, templateName string, data any) error {
	if suite.Exists(file) {
		r.Tell("Kept", file)
		return nil
	}
	// The workflow uses {{ }} for its own expressions.
	parsed, err := template.New(templateName).Delims("<<", ">>").ParseFS(templates, templateName)
	if err != nil {
		return err
	}
	var text strings.Builder
	if err := parsed.Execute(&text, data); err != nil {
		return err
	}
	return r.write("Created", file, text.String())
}

func (r Request) write(verb, file, text string) error {
	if err := safefile.Write(file, text); err != nil {
		return err
	}
	r.Tell(verb, file)
	return nil
}

// extendHelmignore adds to each chart's .helmignore the files of chartrig that Helm would otherwise package.
func (r Request) extendHelmignore(cases []*suite.Case) error {
	own := []string{filepath.Join(r.Folder, configName), filepath.Join(r.Folder, baselineName)}
	if r.GoTest {
		own = append(own, filepath.Join(r.Folder, goTestName), filepath.Join(r.root(), moduleName), filepath.Join(r.root(), "go.sum"))
	}
	if r.Workflow {
		own = append(own, filepath.Join(r.root(), workflowName))
	}
	for i, c := range cases {
		if i > 0 && cases[i-1].ChartUnderTest == c.ChartUnderTest || !chart.IsChart(c.Chart) {
			continue
		}
		var lines string
		if folder, inside := source.Within(c.Chart, c.Store.Folder); inside && chart.IsPackaged(c.Chart, path.Join(folder, c.CRDSnapshot())) {
			lines = "/" + folder + "/\n"
		}
		for _, file := range own {
			if name, inside := source.Within(c.Chart, file); inside && chart.IsPackaged(c.Chart, name) {
				lines += "/" + name + "\n"
			}
		}
		if lines != "" {
			if err := r.appendLines(filepath.Join(c.Chart, ".helmignore"), lines); err != nil {
				return err
			}
		}
	}
	return nil
}

// appendLines adds lines to a file that lacks them. It writes in place, to keep the file's mode and any link to it.
func (r Request) appendLines(name, lines string) error {
	verb := "Extended"
	if !suite.Exists(name) {
		verb = "Created"
	}
	isChanged, err := safefile.AppendLines(name, lines)
	if isChanged {
		r.Tell(verb, name)
	}
	return err
}
