package report

import (
	"cmp"
	_ "embed" // the page's template
	"html/template"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/result"
)

//go:embed page.html
var pageTemplate string

type pageLine struct{ Class, Text string }

type pageChart struct {
	Name, Verdict string
	// Columns are the Kubernetes versions. Each row has a status, or nothing, under each.
	Columns []string
	Rows    []pageRow
	Lines   []pageLine
	Failed  bool
}

type pageRow struct {
	Name  string
	Cells []result.Status
}

func pageLines(details string) (lines []pageLine) {
	for line := range strings.Lines(details) {
		lines = append(lines, pageLine{map[string]string{red: "failed", green: "passed", yellow: "skipped"}[colorOf(line)], line})
	}
	return lines
}

func newPageChart(r *result.Result, cases []result.Case, options TextOptions) pageChart {
	chart := pageChart{Name: plain(cmp.Or(cases[0].Chart, "manifests")), Lines: pageLines(Details(only(r, cases...), options))}
	for _, c := range cases {
		chart.Columns, chart.Failed = append(chart.Columns, c.KubeVersion), chart.Failed || c.Status == result.Failed
	}
	chart.Columns, chart.Verdict = slices.Compact(slices.Sorted(slices.Values(chart.Columns))), count(len(cases), "case")
	name := func(c result.Case) string { return strings.TrimSuffix(c.ID, "@k"+c.KubeVersion) }
	for _, versions := range groupBy(cases, name) {
		row := pageRow{plain(name(versions[0])), make([]result.Status, len(chart.Columns))}
		for _, c := range versions {
			if cell := &row.Cells[slices.Index(chart.Columns, c.KubeVersion)]; *cell != result.Failed {
				*cell = c.Status
			}
		}
		chart.Rows = append(chart.Rows, row)
	}
	return chart
}

// page is one file with no script, which loads nothing.
func page(r *result.Result, options TextOptions) (string, error) {
	var charts []pageChart
	for _, cases := range byChart(r) {
		charts = append(charts, newPageChart(r, cases, options))
	}
	layout, err := template.New("page").Parse(pageTemplate)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = layout.Execute(&out, struct {
		*result.Result
		Verdict string
		Rest    []pageLine
		Charts  []pageChart
	}{r, verdict(r), pageLines(Details(remainder(r), options)), charts})
	return out.String(), err
}
