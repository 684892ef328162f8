package report

import (
	"cmp"
	_ "embed" // the page's template
	"fmt"
	"html/template"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/result"
)

//go:embed page.html
var pageTemplate string

type pageLine struct{ Class, Text string }

// classes gives the page's name for each colour of a terminal.
var classes = map[string]string{red: "failed", green: "passed", yellow: "skipped"}

type wholePage struct {
	*result.Result
	// Upgrade is the heading of a diff.
	Upgrade pageLine
	Verdict string
	Rest    []pageLine
	Charts  []pageChart
}

type pageChart struct {
	Name, Verdict   string
	Status          result.Status
	Grids           []grid
	Lines, Coverage []pageLine
	// Changes are those since a base. They stand above the grids.
	Changes []pageLine
	// Reached is the one-line summary of Coverage.
	Reached string
}

// A grid has a column for each axis of a matrix, and then one with a verdict for each version.
type grid struct {
	Caption        string
	Axes, Versions []string
	Rows           []gridRow
	// Folded starts the grid collapsed. That of a suite is long, and its failures are listed anyway.
	Folded bool
}

type gridRow struct {
	Values []string
	Cells  []result.Status
}

// A gridCase is a case's id, taken apart.
type gridCase struct {
	matrix, version string
	axes, values    []string
	result.Case
}

var (
	versionSuffix = regexp.MustCompile(`(?:@k[\d.]+)?(?:@helm(\d+))?$`)
	matrixCell    = regexp.MustCompile(`^(.+)/([^/,=]+=[^/,]*(?:,[^/,=]+=[^/,]*)*)$`)
)

func placeInGrid(c result.Case) gridCase {
	if c.Test != nil {
		return gridCase{"", "result", []string{"suite", "test"}, []string{c.Test.Suite, cmp.Or(c.Test.Name, c.ID)}, c}
	}
	suffix := versionSuffix.FindStringSubmatch(c.ID)
	name := strings.TrimSuffix(c.ID, suffix[0])
	if _, own, inChart := strings.Cut(name, "/"); inChart && c.Chart != "" {
		name = own
	}
	placed := gridCase{"", "Kubernetes " + c.KubeVersion, []string{"case"}, []string{name}, c}
	if suffix[1] != "" {
		placed.version += ", Helm " + suffix[1]
	}
	if parts := matrixCell.FindStringSubmatch(name); parts != nil {
		placed.matrix, placed.axes, placed.values = parts[1], nil, nil
		for setting := range strings.SplitSeq(parts[2], ",") {
			axis, value, _ := strings.Cut(setting, "=")
			placed.axes, placed.values = append(placed.axes, axis), append(placed.values, cmp.Or(value, `""`))
		}
	}
	return placed
}

func grids(cases []result.Case) (all []grid) {
	var placed []gridCase
	for _, c := range cases {
		placed = append(placed, placeInGrid(c))
	}
	for _, group := range groupBy(placed, func(c gridCase) string { return fmt.Sprint(c.matrix, c.axes) }) {
		g := grid{Caption: group[0].matrix, Axes: group[0].axes, Folded: group[0].Test != nil}
		for _, c := range group {
			g.Versions = append(g.Versions, c.version)
		}
		if g.Versions = slices.Compact(slices.Sorted(slices.Values(g.Versions))); g.Folded {
			g.Caption = count(len(group), "test") + " of suites"
		}
		for _, versions := range groupBy(group, func(c gridCase) string { return fmt.Sprintf("%q", c.values) }) {
			row := gridRow{versions[0].values, make([]result.Status, len(g.Versions))}
			for _, c := range versions {
				if cell := &row.Cells[slices.Index(g.Versions, c.version)]; *cell != result.Failed {
					*cell = c.Status
				}
			}
			g.Rows = append(g.Rows, row)
		}
		all = append(all, g)
	}
	return all
}

func pageLines(details string) (lines []pageLine) {
	for line := range strings.Lines(details) {
		lines = append(lines, pageLine{classes[colorOf(line)], line})
	}
	return lines
}

func newPageChart(r caseIndex, cases []result.Case, options TextOptions) pageChart {
	part := r.forCases(cases...)
	chart := pageChart{
		Name: cmp.Or(cases[0].Chart, "manifests"), Verdict: verdict(part), Status: part.Status,
		Grids: grids(cases),
	}
	if r.Base == "" {
		chart.Lines = pageLines(Details(part, options))
	} else {
		chart.Changes = pageLines(strings.TrimSpace(changesOf(r.Base, cases, options).String()))
	}
	for _, c := range r.Coverage {
		if c.Chart == cases[0].Chart {
			chart.Reached, chart.Coverage = coverageSummary(c), pageLines(Details(&result.Result{Coverage: []result.Coverage{c}}, options))
		}
	}
	return chart
}

// page writes the HTML report: one file, which has no script and loads nothing.
func page(r *result.Result, options TextOptions) (string, error) {
	var charts []pageChart
	index := indexCases(r)
	for _, cases := range failedFirst(byChart(r)) {
		charts = append(charts, newPageChart(index, cases, options))
	}
	layout, err := template.New("page").Funcs(template.FuncMap{"line": Line}).Parse(pageTemplate)
	if err != nil {
		return "", err
	}
	whole := wholePage{Result: r, Verdict: headline(r), Charts: charts}
	if r.Base == "" {
		whole.Rest = pageLines(Details(outsideCases(r), options))
	} else {
		first, rest, _ := strings.Cut(upgradeLead(r, options), "\n")
		_, worst := upgradeAnswer(r)
		whole.Upgrade, whole.Rest = pageLine{classes[worst.color], first}, pageLines(strings.TrimSpace(rest))
	}
	var out strings.Builder
	err = layout.Execute(&out, whole)
	return out.String(), err
}
