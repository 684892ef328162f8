package compare

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/fetch"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// routes lists the paths that lead a run to a case's chart: its config, and its ways through links. Another
// commit may have another chart at the end of them.
func routes(c *suite.Case) []string {
	if c.Config == "" {
		return c.Ways
	}
	return append([]string{c.Config}, c.Ways...)
}

// A chartRoute is a chart and one of its routes, or "" for a chart with none. Both are paths in the base.
type chartRoute struct{ chart, route string }

func chartRoutes(c *suite.Case, inBase func(string) string) []chartRoute {
	var all []chartRoute
	for _, route := range routes(c) {
		all = append(all, chartRoute{inBase(c.Chart), inBase(route)})
	}
	if all == nil {
		return []chartRoute{{chart: inBase(c.Chart)}}
	}
	return all
}

// index arranges the base's cases for counterpart. Where the run has a chart or a route that they lack, the
// earlier case may lie outside the run's paths, so it also takes the cases from there that may be meant.
func (b *base) index(present, earlier []*suite.Case) {
	then, routesNow := map[chartRoute]bool{}, map[string]bool{}
	add := func(old *suite.Case) {
		own := chartRoutes(old, source.Absolute)
		if b.byChart[own[0].chart] == nil {
			b.byChart[own[0].chart] = map[string][]*suite.Case{}
		}
		byStem := b.byChart[own[0].chart]
		byStem[stem(old)] = append(byStem[stem(old)], old)
		for _, each := range own {
			if !then[each] && each.route != "" {
				b.byRoute[each.route] = append(b.byRoute[each.route], old)
			}
			then[each] = true
		}
	}
	for _, old := range earlier {
		add(old)
	}
	anyNew := false
	for _, c := range present {
		for _, each := range chartRoutes(c, b.BasePath) {
			b.routedNow[each], routesNow[each.route] = true, true
			anyNew = anyNew || !then[each]
		}
	}
	if !anyNew || b.planErr != nil {
		return
	}
	whole, err := suite.NewPlan(append(b.replacedArchives(present), b.Root), b.flags, "")
	if err != nil {
		b.planErr = err
		return
	}
	unrelated := func(old *suite.Case) bool {
		own := chartRoutes(old, source.Absolute)
		moved := !suite.Exists(b.WorkingPath(cmp.Or(old.Config, old.Chart)))
		return then[own[0]] || !moved && !slices.ContainsFunc(own, func(each chartRoute) bool { return each.route != "" && routesNow[each.route] })
	}
	for _, old := range slices.DeleteFunc(installations(whole.Entries), unrelated) {
		add(old)
	}
}

// replacedArchives lists the archives of the base whose place a case's archive has taken: those of the same chart in
// the same folder that are gone, and of several the newest. No search finds an archive that no config names.
func (b *base) replacedArchives(present []*suite.Case) (paths []string) {
	done := map[string]bool{}
	for _, c := range present {
		then := b.BasePath(c.Chart)
		if _, inside := source.Within(b.Root, source.RealPath(then)); done[then] || !inside || suite.Exists(then) || chart.IsChart(c.Chart) {
			continue
		}
		done[then] = true
		var gone []string
		entries, _ := os.ReadDir(filepath.Dir(then)) // the folder may be new too
		for _, entry := range entries {
			path := filepath.Join(filepath.Dir(then), entry.Name())
			if entry.Type().IsRegular() && filepath.Ext(path) == filepath.Ext(then) && !suite.Exists(b.WorkingPath(path)) && b.nameOf(path) == b.nameOf(c.Chart) {
				gone = append(gone, path)
			}
		}
		if len(gone) > 0 {
			paths = append(paths, slices.MaxFunc(gone, func(x, y string) int { return b.versionInName(x).Compare(b.versionInName(y)) }))
		}
	}
	return paths
}

// versionInName reads the version from a name such as app-1.2.0.tgz. It is 0.0.0 for any other.
func (b *base) versionInName(archive string) *semver.Version {
	text := strings.TrimPrefix(strings.TrimSuffix(filepath.Base(archive), ".tgz"), b.nameOf(archive)+"-")
	if version, err := semver.NewVersion(text); err == nil {
		return version
	}
	return &semver.Version{}
}

// counterpart finds a case in the base. A new case is compared with the old chart under its own values.
func (b *base) counterpart(c *suite.Case) baseCase {
	if c.Declared != nil {
		return b.releases[c]
	}
	if _, inside := b.working.Name(c.Chart); !inside {
		return baseCase{missing: fmt.Errorf("the chart is unknown, since it lies outside %s", b.working.Root)}
	}
	chartPath := cmp.Or(b.replacedBy(c), b.BasePath(c.Chart))
	if err := b.CheckSubmodule(source.RealPath(chartPath)); err != nil {
		return baseCase{missing: err}
	}
	if _, inside := source.Within(b.Root, source.RealPath(chartPath)); !inside {
		return baseCase{missing: fmt.Errorf("the chart is unknown, since a link leads out of %s", b.working.Root)}
	}
	unplanned := b.unplanned[chartPath]
	if !holdsChart(chartPath) && b.publishedAt(chartPath) == (fetch.Chart{}) {
		if chartPath = b.movedFrom(c); chartPath == "" {
			return baseCase{missing: unplanned} // the config may have named another copy of the chart
		}
	}
	then := *c
	then.Settings = b.earlierPaths(c.Settings)
	earlier := baseCase{Case: &then, isNew: true, unplanned: unplanned}
	var same *suite.Case
	for _, old := range b.sameNamed(c, chartPath) {
		b.matched[old], earlier.isNew = true, false
		then.Overrides, then.Fixtures, then.FixtureFiles = old.Overrides, old.Fixtures, old.FixtureFiles
		if old.Name == c.Name {
			same = cmp.Or(same, old)
		}
	}
	if same != nil {
		then = *same
	}
	then.ChartUnderTest = new(*then.ChartUnderTest)
	then.Chart, then.Published = chartPath, b.publishedAt(chartPath)
	return earlier
}

// sameNamed lists the cases of a chart in the base that have a case's name, and of those the ones with its
// route if there are any. Naming another version renames a case, and does not remove it.
func (b *base) sameNamed(c *suite.Case, chartPath string) []*suite.Case {
	all := b.byChart[chartPath][stem(c)]
	var routed []*suite.Case
	for _, old := range all {
		for _, route := range routes(c) {
			if slices.Contains(chartRoutes(old, source.Absolute), chartRoute{chartPath, b.BasePath(route)}) {
				routed = append(routed, old)
			}
		}
	}
	if len(routed) > 0 {
		return routed
	}
	return all
}

// replacedBy returns the other copy of a case's chart that its config or link has led to in the base, or "".
func (b *base) replacedBy(c *suite.Case) string {
	for _, now := range chartRoutes(c, b.BasePath) {
		earlier := b.byRoute[now.route]
		if slices.ContainsFunc(earlier, func(old *suite.Case) bool { return source.Absolute(old.Chart) == now.chart }) {
			continue
		}
		earlier = slices.DeleteFunc(slices.Clone(earlier), func(old *suite.Case) bool {
			return b.routedNow[chartRoute{source.Absolute(old.Chart), now.route}]
		})
		i := slices.IndexFunc(earlier, func(old *suite.Case) bool { return old.Folder == c.Folder })
		if i < 0 && c.Whole { // otherwise the config may still name the old chart
			i = slices.IndexFunc(earlier, func(old *suite.Case) bool { return b.nameOf(old.Chart) == b.nameOf(c.Chart) })
		}
		if i >= 0 {
			return source.Absolute(earlier[i].Chart)
		}
	}
	return ""
}

func (b *base) nameOf(chartPath string) string {
	return b.names.Get(chartPath, func() string { return chart.ReadMetadata(chartPath).Name })
}

// movedFrom returns the one chart of the base that has the name of a case's chart and is gone from its place, or "".
func (b *base) movedFrom(c *suite.Case) string {
	if b.gone == nil {
		b.gone = map[string][]string{}
		for chartPath := range b.byChart {
			if !holdsChart(b.WorkingPath(chartPath)) {
				name := b.nameOf(chartPath)
				b.gone[name] = append(b.gone[name], chartPath)
			}
		}
	}
	if len(b.gone) == 0 {
		return ""
	}
	if paths := b.gone[b.nameOf(c.Chart)]; len(paths) == 1 {
		return paths[0]
	}
	return ""
}

func stem(c *suite.Case) string { return versionSuffix.ReplaceAllString(c.Name, "") }

var versionSuffix = regexp.MustCompile(`(@k[\d.]+)?(@helm\d+)?$`)

func (b *base) unmatched() []*suite.Case {
	return slices.DeleteFunc(slices.Clone(b.cases), func(c *suite.Case) bool { return b.matched[c] })
}
