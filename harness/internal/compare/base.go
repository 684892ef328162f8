package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/git"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/fetch"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// A base is a repository as it was at a ref, in a scratch folder, and the cases that it had.
type base struct {
	*git.Export
	Options
	runner  *run.Runner
	working git.Repository
	// flags are the run's, with the base's own copy of each file that they name.
	flags suite.Settings
	cases []*suite.Case
	// byChart holds the cases by their stem, and unplanned says why a chart has none. Both go by the chart's path in the base.
	byChart   map[string]map[string][]*suite.Case
	unplanned map[string]error
	// byRoute holds one case for each chart that a route leads to, and routedNow where the run's routes lead.
	byRoute   map[string][]*suite.Case
	routedNow map[chartRoute]bool
	names     memo.Map[string, string] // of charts, by path
	// planErr says why cases that only the base has may be unknown.
	planErr error
	matched map[*suite.Case]bool
	gone    map[string][]string // the charts that have left their place, by name

	// releases holds what each present release of Flux or Argo CD was.
	releases map[*suite.Case]baseCase

	lister    *suite.Lister
	completed map[string]error // by chart and dependencies
	origins   map[suite.Input]origin
	ignored   memo.Map[string, []string] // by folder
}

// A baseCase is what a case is compared with. It has no Case if the chart is new, or unknown.
type baseCase struct {
	*suite.Case
	// isNew says that the base has the chart, but not the case.
	isNew bool
	// missing says why the base cannot be rendered, and unplanned why its own values are unknown.
	missing, unplanned error
	// present lists the inputs that are used as they are now, since the base has no copy of its own.
	present []string
}

func openBase(ctx context.Context, runner *run.Runner, now *run.Plan, with Options, scratch string) (*base, error) {
	for _, path := range with.Subcharts {
		if _, err := os.Stat(path); err != nil {
			return nil, fmt.Errorf("--base-dependency: %w", source.PathError(path, err))
		}
	}
	repository, err := git.Containing(ctx, now.Paths)
	if err != nil {
		return nil, err
	}
	b := &base{
		Options: with, runner: runner, working: repository, lister: runner.Options.NewLister(), byChart: map[string]map[string][]*suite.Case{}, unplanned: map[string]error{},
		byRoute: map[string][]*suite.Case{}, routedNow: map[chartRoute]bool{},
		matched: map[*suite.Case]bool{}, completed: map[string]error{}, origins: map[suite.Input]origin{},
	}
	if b.Export, err = repository.Export(ctx, with.Ref, scratch); err != nil {
		return nil, err
	}
	if b.flags, err = b.earlierFlags(runner.Flags); err != nil {
		return nil, err
	}
	b.flags.SkipsReleases = true // they need the working tree's remotes, and need no config
	entries, err := b.plan(ctx, now)
	if err != nil {
		return nil, err
	}
	selected := b.pairReleases(now)
	all := installations(suite.WithoutInstalledDefaults(append(entries, suite.Entries(selected)...)))
	b.index(withoutReleases(installations(now.Entries)), withoutReleases(all))
	b.cases = slices.DeleteFunc(all, func(c *suite.Case) bool { return !runner.Picks(c.ID()) })
	return b, nil
}

// plan finds the base's cases. A config that cannot be read concerns only its own charts.
func (b *base) plan(ctx context.Context, now *run.Plan) ([]suite.Entry, error) {
	var paths []string
	for _, path := range now.Paths {
		if then := b.BasePath(path); suite.Exists(then) {
			paths = append(paths, then)
		}
	}
	plan, err := suite.NewPlan(paths, b.flags, "")
	if err != nil {
		if err := b.copyUntracked(ctx, now); err != nil {
			return nil, err
		}
		plan, err = suite.NewPlan(paths, b.flags, "")
	}
	if err == nil {
		return plan.Entries, nil
	}
	b.planErr = err
	var cases []suite.Entry
	done := map[string]bool{}
	for _, c := range withoutReleases(suite.Installations(now.Entries)) {
		chartPath := b.BasePath(c.Chart)
		own := chartPath
		isNamed := c.Config != "" && slices.Contains(paths, b.BasePath(c.Config)) // a search would not find a config of another name
		if isNamed || c.Config != "" && !holdsChart(chartPath) && suite.Exists(b.BasePath(c.Config)) {
			own = b.BasePath(c.Config)
		}
		if done[chartPath] || own == chartPath && !holdsChart(chartPath) {
			continue
		}
		done[chartPath] = true
		plan, err := suite.NewPlan([]string{own}, b.flags, "")
		// A search opens every config, and the fault may be that of another chart's.
		if config := b.BasePath(c.Config); err != nil && own == chartPath {
			if c.Config != "" && suite.Exists(config) {
				plan, err = suite.NewPlan([]string{config}, b.flags, "")
			} else if !liesIn(err, chartPath) {
				continue
			}
		}
		if err != nil {
			b.unplanned[chartPath] = err
			continue
		}
		// A config that did not have the chart may have had another copy of it.
		cases = append(cases, slices.DeleteFunc(plan.Entries, func(entry suite.Entry) bool {
			old := entry.Installation()
			return source.Absolute(old.Chart) != chartPath && (own == chartPath || b.nameOf(old.Chart) != b.nameOf(c.Chart))
		})...)
	}
	return cases, nil
}

func withoutReleases(cases []*suite.Case) []*suite.Case {
	return slices.DeleteFunc(slices.Clone(cases), func(c *suite.Case) bool { return c.Declared != nil })
}

// liesIn reports whether an error may be about a file in a folder.
func liesIn(err error, folder string) bool {
	placed, ok := errors.AsType[*source.Error](err)
	if !ok || placed.At.File == nil {
		return true
	}
	_, inside := source.Within(folder, placed.At.File.Path)
	return inside
}

func holdsChart(path string) bool {
	info, err := os.Stat(path)
	return err == nil && (!info.IsDir() || chart.IsChart(path))
}

// publishedAt returns the published chart that the base's config has under a path, if it has one.
func (b *base) publishedAt(chartPath string) fetch.Chart {
	for _, cases := range b.byChart[chartPath] {
		return cases[0].Published
	}
	return fetch.Chart{}
}

// own returns the base's copy of a path, or the path itself if it has none.
func (b *base) own(path string) string {
	if then := b.BasePath(path); suite.Exists(then) || b.CheckSubmodule(then) != nil {
		if _, inside := source.Within(b.Root, then); inside {
			return then
		}
	}
	return path
}

// earlierPaths gives settings the base's copies of the subcharts, CRDs and schemas that they name.
func (b *base) earlierPaths(settings suite.Settings) suite.Settings {
	ownOf := func(paths map[string]string) map[string]string {
		own := map[string]string{}
		for name, path := range paths {
			own[name] = b.own(path)
		}
		return own
	}
	settings.Dependencies, settings.SchemaRefs = ownOf(settings.Dependencies), ownOf(settings.SchemaRefs)
	settings.CRDs = slices.Clone(settings.CRDs)
	for i, path := range settings.CRDs {
		settings.CRDs[i] = b.own(path)
	}
	return settings
}

var setEscapes = strings.NewReplacer(`\`, `\\`, `,`, `\,`)

// earlierFlags also does so for the files of -f and --set-file.
func (b *base) earlierFlags(flags suite.Settings) (suite.Settings, error) {
	flags = b.earlierPaths(flags)
	layers, setFiles := slices.Clone(flags.Overrides.Layers), slices.Clone(flags.Overrides.Flags.File)
	for i, layer := range layers {
		own := b.own(layer.File.Path)
		if own == layer.File.Path {
			continue
		}
		var err error
		if layers[i], err = values.Read(own); err != nil {
			return flags, fmt.Errorf("at %s, %s", b.Ref, b.describe(cmp.Or(b.CheckSubmodule(own), err)))
		}
	}
	for i, text := range setFiles {
		for _, path := range chart.SetFilePaths(values.Flags{File: []string{text}}) {
			value := regexp.MustCompile(`=` + regexp.QuoteMeta(setEscapes.Replace(path)) + `(?:,|$)`)
			setFiles[i] = value.ReplaceAllLiteralString(setFiles[i], "="+setEscapes.Replace(b.own(path))+",")
		}
		setFiles[i] = strings.TrimSuffix(setFiles[i], ",")
	}
	flags.Overrides.Layers, flags.Overrides.Flags.File = layers, setFiles
	return flags, nil
}

// shown spells a path of the base as the user knows it.
func (b *base) shown(path string) string {
	return filepath.FromSlash(source.Relative(source.RealPath("."), b.WorkingPath(path)))
}

// inWorkingTree names a case of the base by paths that the user knows. Spellings has the present charts
// by their paths in the base.
func (b *base) inWorkingTree(c *suite.Case, spellings map[string]string) *suite.Case {
	named := suite.Plain(suite.Settings{HelmVersions: c.HelmVersions})
	named.Name, named.KubeVersion, named.Folder = c.Name, c.KubeVersion, c.Folder
	named.Chart = cmp.Or(spellings[source.Absolute(c.Chart)], b.shown(c.Chart))
	if named.Declared = c.Declared; c.Declared != nil {
		named.Config = c.Config
	} else if c.Config != "" {
		named.Config = b.shown(c.Config)
	}
	return named
}

// describe words an error without the scratch folder.
func (b *base) describe(err error) string {
	var pairs []string
	for _, root := range []string{source.Relative(".", b.Root), b.Root} {
		pairs = append(pairs, filepath.FromSlash(root)+string(filepath.Separator), "", filepath.ToSlash(root)+"/", "")
	}
	return strings.NewReplacer(append(pairs, b.Top, "", filepath.ToSlash(b.Top), "")...).Replace(err.Error())
}
