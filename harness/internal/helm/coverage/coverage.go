// Package coverage adds up which parts of a chart its renders reached.
package coverage

import (
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A Tally is the coverage of one chart so far. It is safe for concurrent use.
type Tally struct {
	chart *chart.Chart
	parts []chart.Part
	// tplFiles are those that the templates show to go through tpl, whether a render has come there or not.
	tplFiles func() []*source.File
	withCR   memo.Cache[*chart.Chart, map[string]string]

	mu                  sync.Mutex
	ran                 map[engine.Block]bool
	conditions          map[engine.Block]map[string]bool
	read, whole, varied map[string]bool
}

// New starts a tally for a chart.
func New(loaded *chart.Chart) *Tally {
	return &Tally{
		chart: loaded, parts: loaded.Parts(), tplFiles: sync.OnceValue(func() []*source.File { return findTplFiles(loaded) }), ran: map[engine.Block]bool{}, conditions: map[engine.Block]map[string]bool{},
		read: map[string]bool{}, whole: map[string]bool{}, varied: map[string]bool{},
	}
}

// Add counts one render, and the values that it was given.
func (t *Tally) Add(rel *release.Release, reached *engine.Coverage) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for block := range reached.Ran {
		t.ran[t.withoutCR(rel.Chart, block)] = true
	}
	maps.Copy(t.whole, reached.Whole)
	for _, read := range reached.Reads {
		t.read[read.Path.String()] = true
	}
	for block, reads := range reached.Conditions {
		if block = t.withoutCR(rel.Chart, block); t.conditions[block] == nil {
			t.conditions[block] = map[string]bool{}
		}
		for _, read := range reads {
			t.conditions[block][read.Path.String()] = true
		}
	}
	fieldpath.Walk(rel.Supplied, func(path fieldpath.Path, value any) bool {
		if byDefault, _ := path.Get(t.chart.Defaults()); !reflect.DeepEqual(byDefault, value) {
			t.varied[path.String()] = true
		}
		_, isMap := value.(map[string]any)
		return isMap
	})
}

// AddCondition names values that a block's condition depends on, for renders that record none.
func (t *Tally) AddCondition(block engine.Block, values []fieldpath.Path) {
	t.mu.Lock()
	defer t.mu.Unlock()
	block = t.withoutCR(t.chart, block)
	if block.Arm = engine.Then; t.conditions[block] == nil {
		t.conditions[block] = map[string]bool{}
	}
	for _, path := range values {
		if i := slices.IndexFunc(path, func(step fieldpath.Step) bool { return step.IsIndex }); i >= 0 {
			path = path[:i]
		}
		t.conditions[block][path.String()] = true
	}
}

// withoutCR counts a block's offset as if its file had no CR. Cases read CRLF as LF, and suites do not.
func (t *Tally) withoutCR(loaded *chart.Chart, block engine.Block) engine.Block {
	texts := t.withCR.Get(loaded, func() map[string]string {
		texts := map[string]string{}
		own, others := loaded.Sources()
		for _, file := range slices.Concat(own, others, possibleTplFiles(loaded.Parts()...)) {
			if strings.Contains(file.Text, "\r\n") {
				texts[file.Path] = file.Text
			}
		}
		return texts
	})
	if text := texts[block.Path]; text != "" {
		block.Offset -= strings.Count(text[:block.Offset], "\r\n")
	}
	return block
}

// ReportFiles describes the coverage of the templates of one chart or subchart, without that of its values.
func (t *Tally) ReportFiles(part chart.Part) result.SubchartCoverage {
	t.mu.Lock()
	defer t.mu.Unlock()
	folder := part.Folder
	c := result.SubchartCoverage{Chart: filepath.ToSlash(folder), Files: []result.FileCoverage{}}
	for _, file := range t.countedFiles(part) {
		f := t.file(t.recordedAs(file), strings.ReplaceAll(file.Text, "\r\n", "\n"))
		f.File = source.Relative(folder, file.Path)
		if len(f.Ran)+len(f.NotRun) == 0 {
			continue
		}
		lines, branches := Shares(f)
		c.Lines, c.Branches, c.Files = Sum(c.Lines, lines), Sum(c.Branches, branches), append(c.Files, f)
	}
	return c
}

// Report describes the coverage.
func (t *Tally) Report() result.Coverage {
	own := t.ReportFiles(t.parts[0])
	c := result.Coverage{Chart: own.Chart, Lines: own.Lines, Branches: own.Branches, Files: own.Files, NeverRead: []string{}, NeverVaried: []string{}}
	if c.Library = t.parts[0].IsLibrary; c.Library {
		return c
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	conditions, subcharts := t.chart.SwitchPaths()
	fieldpath.Walk(t.chart.Defaults(), func(path fieldpath.Path, value any) bool {
		name := path.String()
		switch mapping, _ := value.(map[string]any); {
		case len(mapping) > 0 || len(path) == 0:
			return true
		case !t.read[name] && !t.whole[path.Parent().String()] && !slices.ContainsFunc(conditions, path.Equal):
			// A subchart reads its own copy of the globals, and its values are covered with that chart.
			if path[0].Key != "global" && !slices.ContainsFunc(subcharts, path.HasPrefix) {
				c.NeverRead = append(c.NeverRead, name)
			}
		case !t.varied[name]:
			c.NeverVaried = append(c.NeverVaried, name)
		}
		return false
	})
	slices.Sort(c.NeverRead)
	slices.Sort(c.NeverVaried)
	return c
}

// Libraries describes what the chart's renders have reached in each of the repository's libraries that it uses.
func (t *Tally) Libraries() (libraries []result.Coverage) {
	seen := map[string]bool{}
	for _, part := range t.parts[1:] {
		if part.IsOwn && part.IsLibrary && !seen[part.Folder] {
			seen[part.Folder] = true
			c := t.ReportFiles(part)
			libraries = append(libraries, result.Coverage{
				Chart: c.Chart, Library: true, Lines: c.Lines, Branches: c.Branches, Files: c.Files, NeverRead: []string{}, NeverVaried: []string{},
			})
		}
	}
	return libraries
}

// file takes the text of a file with no CR.
func (t *Tally) file(original *source.File, text string) result.FileCoverage {
	file := &source.File{Path: original.Path, Text: text, IsTemplate: original.IsTemplate}
	f := result.FileCoverage{Source: file.Text, Ran: []int{}, NotRun: []int{}, Branches: []result.Branch{}}
	lines := map[int]bool{}
	for _, b := range engine.Outline(file) {
		for _, line := range b.Lines {
			lines[line] = lines[line] || t.ran[b.Block]
		}
		if b.Arm == engine.Body {
			continue
		}
		branch := result.Branch{Line: b.At.Line(), Condition: b.Condition, Holds: b.Arm == engine.Then, Taken: t.ran[b.Block], Values: []string{}}
		if !branch.Taken {
			read := t.conditions[engine.Block{Path: b.Path, Offset: b.Offset, Arm: engine.Then}]
			branch.Values = slices.AppendSeq(append(branch.Values, b.Named...), maps.Keys(read))
			slices.Sort(branch.Values)
			branch.Values = slices.Compact(branch.Values)
		}
		f.Branches = append(f.Branches, branch)
	}
	for _, line := range slices.Sorted(maps.Keys(lines)) {
		if lines[line] {
			f.Ran = append(f.Ran, line)
		} else {
			f.NotRun = append(f.NotRun, line)
		}
	}
	return f
}

// Shares counts a file's lines and branches.
func Shares(f result.FileCoverage) (lines, branches result.Share) {
	lines, branches = result.Share{Covered: len(f.Ran), Total: len(f.Ran) + len(f.NotRun)}, result.Share{Total: len(f.Branches)}
	for _, b := range f.Branches {
		if b.Taken {
			branches.Covered++
		}
	}
	return lines, branches
}

// Sum adds two shares.
func Sum(a, b result.Share) result.Share {
	return result.Share{Covered: a.Covered + b.Covered, Total: a.Total + b.Total}
}

// Percent is 100 where there is nothing to cover.
func Percent(s result.Share) float64 {
	if s.Total == 0 {
		return 100
	}
	return 100 * float64(s.Covered) / float64(s.Total)
}
