package compare

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/snapshot/diff"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// A changedBlock is a block of a template, and those of its lines that a change touches.
type changedBlock struct {
	engine.Block
	file *source.File
	// name is that of the file within its chart, after the subchart's values path.
	name  string
	lines []int
	// isRemoved says that the file is the base's.
	isRemoved bool
}

// changedBlocks compares the templates of a chart and of the repository's own subcharts. It leaves out the notes, and
// the libraries, of whose helpers a chart uses few.
func changedBlocks(old, updated *chart.Chart) (removed, written []changedBlock) {
	before, after := ownTemplates(old), ownTemplates(updated)
	all := maps.Clone(before)
	maps.Copy(all, after)
	text := func(file *source.File) string {
		if file == nil {
			return ""
		}
		return strings.ReplaceAll(file.Text, "\r\n", "\n")
	}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if text(before[name]) != text(after[name]) {
			changes := diff.ChangedLines(text(before[name]), text(after[name]))
			removed = append(removed, blocksWith(changedBlock{file: before[name], name: name, lines: changes.Removed, isRemoved: true})...)
			written = append(written, blocksWith(changedBlock{file: after[name], name: name, lines: changes.Written})...)
			// Values that met the old condition may not meet the new one.
			for _, each := range blocksWith(changedBlock{file: before[name], name: name, lines: changes.Replaced, isRemoved: true}) {
				if each.Arm != engine.Body && slices.Contains(each.lines, (source.Place{File: each.file, Offset: each.Offset}).Line()) {
					each.lines = nil // the new side speaks for them
					removed = append(removed, each)
				}
			}
		}
	}
	return removed, written
}

func ownTemplates(loaded *chart.Chart) map[string]*source.File {
	files := map[string]*source.File{}
	for _, part := range loaded.Parts() {
		for _, file := range part.Templates {
			if part.IsOwn && !part.IsLibrary && !strings.HasSuffix(file.Path, "NOTES.txt") {
				files[strings.TrimPrefix(part.Prefix.String()+"/"+source.Relative(part.Folder, file.Path), "/")] = file
			}
		}
	}
	return files
}

// blocksWith divides the changed lines of a file among its blocks. Both arms of a changed condition count as changed.
func blocksWith(whole changedBlock) (blocks []changedBlock) {
	if whole.file == nil {
		return nil
	}
	for _, outline := range engine.Outline(whole.file) {
		each := whole
		each.Block = outline.Block
		each.lines = slices.DeleteFunc(slices.Clone(whole.lines), func(line int) bool {
			isCondition := outline.Arm != engine.Body && len(outline.Lines) > 0 && line == outline.At.Line()
			return !isCondition && !slices.Contains(outline.Lines, line)
		})
		if len(each.lines) > 0 {
			blocks = append(blocks, each)
		}
	}
	return blocks
}

// unreached keeps the blocks that one side of the starts never runs, neither as an installation nor as an upgrade.
func (s *lineSearch) unreached(ctx context.Context, blocks []changedBlock, sideOf func(*comparison) *suite.Case) []changedBlock {
	strike := func(_ *release.Release, reached *engine.Coverage) {
		blocks = slices.DeleteFunc(blocks, func(each changedBlock) bool { return reached.Ran[each.Block] })
	}
	for _, start := range s.starts {
		if len(blocks) == 0 {
			break
		}
		fresh := s.runner.Render(ctx, run.Case{Case: sideOf(start), Scope: run.Installable, SkipConditions: true, Coverage: strike})
		if installed, err := s.render(ctx, start.then); err == nil {
			s.runner.RenderUpgrade(ctx, sideOf(start), fresh, installed, anyObject)
		}
	}
	return blocks
}

// spellLines gives "line 3" or "lines 3-5, 9".
func spellLines(lines []int) string {
	lines = slices.Compact(slices.Sorted(slices.Values(lines)))
	if len(lines) == 1 {
		return fmt.Sprint("line ", lines[0])
	}
	var runs []string
	for start, end := 0, 0; start < len(lines); start = end {
		for end < len(lines) && lines[end]-lines[start] == end-start {
			end++
		}
		if end-start == 1 {
			runs = append(runs, fmt.Sprint(lines[start]))
		} else {
			runs = append(runs, fmt.Sprintf("%d-%d", lines[start], lines[end-1]))
		}
	}
	return "lines " + strings.Join(runs, ", ")
}
