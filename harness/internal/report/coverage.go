package report

import (
	"bytes"
	_ "embed" // for the page's template
	"encoding/xml"
	"fmt"
	"html/template"
	"math"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/chartrig/chartrig/harness/internal/result"
)

// formatShare rounds down, so that 100% means all.
func formatShare(s result.Share) string {
	return fmt.Sprintf("%5.1f%% %9s", math.Floor(s.Percent()*10)/10, fmt.Sprintf("%d/%d", s.Covered, s.Total))
}

func coverageSummary(c result.Coverage) string {
	percent := func(s result.Share) string { return strings.Fields(formatShare(s))[0] }
	return percent(c.Lines) + " of the lines and " + percent(c.Branches) + " of the branches"
}

func describeUntaken(b result.Branch) string {
	way := map[bool]string{true: "is never true", false: "is never false"}[b.Holds]
	if strings.HasPrefix(b.Condition, "range") {
		way = map[bool]string{true: "never has items", false: "is never empty"}[b.Holds]
	}
	if len(b.Values) > 0 {
		return fmt.Sprintf("%s %s; it reads %s", b.Condition, way, strings.Join(b.Values, ", "))
	}
	return b.Condition + " " + way
}

func (t *text) coverage() {
	const mostBranches = 20
	for _, c := range withSubcharts(t.Coverage) {
		var untaken []string
		width := len("Coverage of " + c.Chart)
		for _, f := range c.Files {
			width = max(width, len(f.File)+2)
		}
		if t.Width > 0 {
			width = min(width, t.Width-2*len("  100.0% 1000/1000"))
		}
		// A row stays one line, so a path that is too long loses its start.
		row := func(lead, name, lines, branches string) {
			if excess := utf8.RuneCountInString(lead+name) - width; excess > 0 {
				runes := []rune(name)
				name = "…" + string(runes[min(excess+1, len(runes)):])
			}
			t.whole("%-*s  %16s  %16s", width, lead+name, lines, branches)
		}
		row("Coverage of ", c.Chart, "lines", "branches")
		for _, f := range c.Files {
			lines, branches := f.Shares()
			if !t.Exploring || t.Verbose {
				row("  ", f.File, formatShare(lines), formatShare(branches))
			}
			for _, b := range f.Branches {
				if !b.Taken {
					untaken = append(untaken, formatPlace(c.Chart, result.Place{File: f.File, Line: b.Line})+": "+describeUntaken(b))
				}
			}
		}
		row("  ", "total", formatShare(c.Lines), formatShare(c.Branches))
		if t.Exploring && !t.Verbose {
			continue
		}
		for i, line := range untaken {
			if i == mostBranches && !t.Verbose {
				t.line("… and %d more branches; --verbose shows them all", len(untaken)-i)
				break
			}
			t.line("%s", line)
		}
		for i, values := range [][]string{c.NeverRead, c.NeverVaried} {
			if len(values) > 0 {
				t.line("%s never %s: %s", count(len(values), "value"), []string{"read", "varied"}[i], t.firstFew(values))
			}
		}
		t.line("")
	}
}

func withSubcharts(charts []result.Coverage) (all []result.Coverage) {
	for _, c := range charts {
		all = append(all, c)
		for _, sub := range c.Subcharts {
			if slices.ContainsFunc(charts, func(other result.Coverage) bool { return other.Library && other.Chart == sub.Chart }) {
				continue
			}
			all = append(all, result.Coverage{Chart: sub.Chart, Lines: sub.Lines, Branches: sub.Branches, Files: sub.Files})
		}
	}
	return all
}

// CoverageFormats holds the writers of coverage files, by the file's extension.
var CoverageFormats = map[string]func([]result.Coverage) (string, error){
	".info": lcov, ".lcov": lcov, ".xml": cobertura, ".html": coveragePage,
}

func bit(set bool) int {
	if set {
		return 1
	}
	return 0
}

func lcov(charts []result.Coverage) (string, error) {
	var out strings.Builder
	for _, c := range charts {
		for _, f := range c.Files {
			lines, branches := f.Shares()
			fmt.Fprintf(&out, "SF:%s\n", Line(path.Join(c.Chart, f.File)))
			for i, b := range f.Branches {
				fmt.Fprintf(&out, "BRDA:%d,%d,%d,%d\n", b.Line, i/2, bit(!b.Holds), bit(b.Taken))
			}
			fmt.Fprintf(&out, "BRF:%d\nBRH:%d\n", branches.Total, branches.Covered)
			for _, line := range annotate(f) {
				if line.Counts {
					fmt.Fprintf(&out, "DA:%d,%d\n", line.Number, bit(line.Ran))
				}
			}
			fmt.Fprintf(&out, "LF:%d\nLH:%d\nend_of_record\n", lines.Total, lines.Covered)
		}
	}
	return out.String(), nil
}

type annotatedLine struct {
	Number      int
	Text        string
	Counts, Ran bool
	Branches    result.Share
	Missed      []string
}

func annotate(f result.FileCoverage) []annotatedLine {
	var lines []annotatedLine
	for i, text := range strings.Split(strings.TrimSuffix(f.Source, "\n"), "\n") {
		_, ran := slices.BinarySearch(f.Ran, i+1)
		_, notRun := slices.BinarySearch(f.NotRun, i+1)
		lines = append(lines, annotatedLine{Number: i + 1, Text: text, Counts: ran || notRun, Ran: ran})
	}
	for _, b := range f.Branches {
		line := &lines[min(max(b.Line, 1), len(lines))-1] // the line may be out of range in a damaged shard report
		line.Branches = line.Branches.Plus(result.Share{Covered: bit(b.Taken), Total: 1})
		if !b.Taken && line.Ran {
			line.Missed = append(line.Missed, describeUntaken(b))
		}
	}
	return lines
}

type coberturaRates struct {
	Lines      float64 `xml:"line-rate,attr"`
	Branches   float64 `xml:"branch-rate,attr"`
	Complexity int     `xml:"complexity,attr"`
}

func rates(lines, branches result.Share) coberturaRates {
	return coberturaRates{Lines: lines.Percent() / 100, Branches: branches.Percent() / 100}
}

type coberturaLine struct {
	Number    int    `xml:"number,attr"`
	Hits      int    `xml:"hits,attr"`
	Branch    bool   `xml:"branch,attr"`
	Condition string `xml:"condition-coverage,attr,omitempty"`
}

type coberturaClass struct {
	Name string `xml:"name,attr"`
	File string `xml:"filename,attr"`
	coberturaRates
	Methods struct{}        `xml:"methods"`
	Listed  []coberturaLine `xml:"lines>line"`
}

type coberturaPackage struct {
	Name string `xml:"name,attr"`
	coberturaRates
	Classes []coberturaClass `xml:"classes>class"`
}

func cobertura(charts []result.Coverage) (string, error) {
	var lines, branches result.Share
	var packages []coberturaPackage
	for _, c := range charts {
		lines, branches = lines.Plus(c.Lines), branches.Plus(c.Branches)
		p := coberturaPackage{Name: c.Chart, coberturaRates: rates(c.Lines, c.Branches)}
		for _, f := range c.Files {
			class := coberturaClass{Name: f.File, File: path.Join(c.Chart, f.File), coberturaRates: rates(f.Shares())}
			for _, line := range slices.DeleteFunc(annotate(f), func(line annotatedLine) bool { return !line.Counts }) {
				listed := coberturaLine{Number: line.Number, Hits: bit(line.Ran), Branch: line.Branches.Total > 0}
				if listed.Branch {
					listed.Condition = fmt.Sprintf("%.0f%% (%d/%d)", line.Branches.Percent(), line.Branches.Covered, line.Branches.Total)
				}
				class.Listed = append(class.Listed, listed)
			}
			p.Classes = append(p.Classes, class)
		}
		packages = append(packages, p)
	}
	text, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"coverage"`
		coberturaRates
		LinesCovered    int                `xml:"lines-covered,attr"`
		LinesValid      int                `xml:"lines-valid,attr"`
		BranchesCovered int                `xml:"branches-covered,attr"`
		BranchesValid   int                `xml:"branches-valid,attr"`
		Version         string             `xml:"version,attr"`
		Timestamp       int                `xml:"timestamp,attr"`
		Sources         []string           `xml:"sources>source"`
		Packages        []coberturaPackage `xml:"packages>package"`
	}{
		coberturaRates: rates(lines, branches), LinesCovered: lines.Covered, LinesValid: lines.Total,
		BranchesCovered: branches.Covered, BranchesValid: branches.Total, Sources: []string{"."}, Packages: packages,
	}, "", "  ")
	return xml.Header + string(text) + "\n", err
}

//go:embed coverage.html
var coverageTemplate string

func coveragePage(charts []result.Coverage) (string, error) {
	page, err := template.New("").Funcs(template.FuncMap{"share": formatShare, "annotate": annotate, "reached": coverageSummary, "line": Line, "shares": func(f result.FileCoverage) []result.Share {
		lines, branches := f.Shares()
		return []result.Share{lines, branches}
	}}).Parse(coverageTemplate)
	if err != nil {
		return "", err
	}
	var out bytes.Buffer
	err = page.Execute(&out, charts)
	return out.String(), err
}
