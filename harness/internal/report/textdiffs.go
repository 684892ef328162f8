package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/snapshot/diff"
)

// Without --verbose, a chart's differences stay near one screen.
const (
	mostChanges      = 12
	mostLinesOfValue = 12
)

// A change is a difference, and the case that has it.
type change struct {
	result.Diff
	id string
}

func (t *text) snapshots() {
	withoutTests := slices.DeleteFunc(slices.Clone(t.Cases), func(c result.Case) bool { return c.Test != nil })
	charts := groupBy(withoutTests, func(c result.Case) string { return c.Chart + "\x00" + c.Config })
	joined := t.summarizeCreated(withoutTests, len(charts))
	for _, cases := range charts {
		t.chartSnapshots(cases, !joined)
	}
	isListed := func(s result.Snapshot) bool { return joined && s.State == result.SnapshotCreated }
	for _, group := range groupBy(slices.DeleteFunc(slices.Clone(t.Snapshots), isListed), func(s result.Snapshot) string { return fmt.Sprint(s.State, s.Chart, s.Config) }) {
		for _, stored := range group {
			t.line(t.dryRunWording(snapshotMessages[stored.State]), stored.Path)
			var changes []change
			for _, d := range stored.Diffs {
				changes = append(changes, change{Diff: d})
			}
			t.changes(stored.Chart, groupChanges(changes))
		}
		if stored := group[0]; strings.HasPrefix(snapshotMessages[stored.State], "FAIL") {
			t.accept(stored.Config, stored.Chart)
		}
	}
}

// summarizeCreated lists all new snapshots in one line if there are many charts, and reports whether it did.
func (t *text) summarizeCreated(cases []result.Case, charts int) bool {
	const few = 3
	if charts <= few || t.Verbose {
		return false
	}
	var names []string
	for _, c := range cases {
		if c.SnapshotState == result.SnapshotCreated {
			names = append(names, c.ID)
		}
	}
	for _, stored := range t.Snapshots {
		if stored.State == result.SnapshotCreated {
			names = append(names, stored.Path)
		}
	}
	if len(names) > 0 {
		t.line(t.dryRunWording("Created %s: %s"), count(len(names), "snapshot"), t.firstFew(names))
	}
	return true
}

// snapshotMessages describe a file that belongs to no case. Those of the states that fail a run start with FAIL.
var snapshotMessages = map[result.SnapshotState]string{
	result.SnapshotMissing:  "FAIL the chart's CRDs have no snapshot at %s",
	result.SnapshotDiffers:  "FAIL the chart's CRDs differ from %s",
	result.SnapshotOrphaned: "FAIL %s is an orphan: no case makes it",
	result.SnapshotCreated:  "Created %s",
	result.SnapshotUpdated:  "Updated %s",
	result.SnapshotRemoved:  "Removed %s",
}

// HasChangesToAccept reports whether any snapshot is missing, different or orphaned.
func HasChangesToAccept(r *result.Result) bool {
	fails := func(state result.SnapshotState) bool { return strings.HasPrefix(snapshotMessages[state], "FAIL") }
	return slices.ContainsFunc(r.Cases, func(c result.Case) bool { return fails(c.SnapshotState) }) ||
		slices.ContainsFunc(r.Snapshots, func(s result.Snapshot) bool { return fails(s.State) })
}

// dryRunWording turns "Created" into "Would create", and so on, in a dry run.
func (t *text) dryRunWording(format string) string {
	if !t.DryRun {
		return format
	}
	return strings.NewReplacer("Created", "Would create", "Updated", "Would update", "Removed", "Would remove").Replace(format)
}

func (t *text) accept(config, chart string) {
	if t.Accept != nil {
		t.command("  Accept with:", t.Accept(cmp.Or(config, chart)))
	}
	t.line("")
}

func (t *text) chartSnapshots(cases []result.Case, withCreated bool) {
	ids := map[result.SnapshotState][]string{}
	var changes []change
	for _, c := range cases {
		ids[c.SnapshotState] = append(ids[c.SnapshotState], c.ID)
		for _, d := range c.Diffs {
			changes = append(changes, change{d, c.ID})
		}
	}
	chart, groups := cases[0].Chart, groupChanges(changes)
	name := chartName(cases[0])
	missing, differing := ids[result.SnapshotMissing], ids[result.SnapshotDiffers]
	if created := ids[result.SnapshotCreated]; len(created) > 0 && withCreated {
		t.line(t.dryRunWording("Created %s: %s"), count(len(created), "snapshot"), t.firstFew(created))
	}
	if updated := ids[result.SnapshotUpdated]; len(updated) > 0 {
		t.line(t.dryRunWording("Updated %s: %s"), count(len(updated), "snapshot"), t.firstFew(updated))
	}
	if len(missing) > 0 {
		t.line("FAIL %s: no snapshot for %s", name, t.firstFew(missing))
	}
	switch {
	case len(differing) == 1:
		t.line("FAIL %s differs from its snapshot, in %s", differing[0], count(len(groups), "way"))
	case len(differing) > 1:
		t.line("FAIL %s: %d of %d cases differ from their snapshots, in %s", name, len(differing), len(cases), count(len(groups), "way"))
	}
	t.changes(chart, groups)
	if len(missing)+len(differing) > 0 {
		t.accept(cases[0].Config, chart)
	}
}

// groupChanges groups the differences from a snapshot. A checksum changes only because something else did, so
// checksums come last, and are grouped whatever their values.
func groupChanges(changes []change) [][]change {
	causes := slices.DeleteFunc(slices.Clone(changes), isChecksum)
	checksums := slices.DeleteFunc(slices.Clone(changes), func(c change) bool { return !isChecksum(c) })
	return append(groupEdits(causes), groupBy(checksums, func(c change) string { return lastStep(c.Path) })...)
}

// groupEdits groups the differences that one edit of a chart causes in many cases and objects.
func groupEdits(changes []change) [][]change {
	var edits memo.Map[[2]string, string] // many cases share a change to a long text
	return groupBy(changes, func(c change) string {
		switch {
		case c.Path == "":
			return c.Action + c.Object
		case strings.Contains(c.Before+c.After, "hidden)"): // two hidden values look alike even when they differ
			return c.Action + c.Path + "\x00" + c.Before + "\x00" + c.After
		}
		return c.Action + lastStep(c.Path) + edits.Get([2]string{c.Before, c.After}, func() string {
			return fmt.Sprint(slices.DeleteFunc(diff.Lines(c.Before, c.After), func(line string) bool { return line[0] == ' ' }))
		})
	})
}

func isChecksum(c change) bool {
	return c.Action == string(diff.Changed) && strings.Contains(c.Path, "annotations") && strings.Contains(lastStep(c.Path), "checksum")
}

func lastStep(path string) string {
	if strings.HasSuffix(path, "]") {
		return path[max(strings.LastIndex(path, "["), 0):]
	}
	return path[strings.LastIndex(path, ".")+1:]
}

func (t *text) changes(chart string, groups [][]change) {
	for i, group := range groups {
		if i == mostChanges && !t.Verbose {
			t.line("  … and %d more; --verbose shows them all", len(groups)-i)
			return
		}
		t.change(chart, group)
	}
}

func (t *text) change(chart string, group []change) {
	first := group[0]
	var ids, places []string
	for _, c := range group {
		ids, places = append(ids, c.id), append(places, objectName(c.Object))
	}
	ids, places = slices.DeleteFunc(unique(ids), func(id string) bool { return id == "" }), unique(places)
	if slices.ContainsFunc(group, func(c change) bool { return !slices.Equal(c.When, first.When) }) {
		first.When = nil
	}
	heading := places[0] + "  " + first.Path
	if first.Path == "" || first.Action == string(diff.Reordered) || isChecksum(first) {
		heading = strings.TrimSpace(heading) + " " + first.Action
	}
	if tests := testsOf(group); len(tests) > 0 {
		heading += "   (" + t.firstFew(tests) + ")"
	} else if cases := t.describeCases(chart, ids, first.When); cases != "" {
		heading += "   (" + cases + ")"
	}
	t.line("  %s", heading)
	if !isChecksum(first) || t.Verbose {
		t.valueLines(diff.Lines(first.Before, first.After))
		t.origin(chart, first)
	}
	if len(places) > 1 {
		t.line("    also in %s", t.firstFew(places[1:]))
	}
}

func testsOf(group []change) (tests []string) {
	for _, c := range group {
		if c.Test != "" {
			tests = append(tests, c.Test)
		}
	}
	return unique(tests)
}

func (t *text) valueLines(lines []string) {
	// Long lines are cut around their first difference, which would otherwise be out of sight.
	skip := 0
	if len(lines) == 2 && !t.Verbose {
		a, b := []rune(lines[0][2:]), []rune(lines[1][2:])
		for skip < min(len(a), len(b)) && a[skip] == b[skip] {
			skip++
		}
	}
	for i, line := range lines {
		const context = 40
		switch {
		case t.Verbose:
		case i == mostLinesOfValue:
			t.line("      … and %s", count(len(lines)-i, "more line"))
			return
		case skip > 2*context:
			line = clip(line[:2] + "…" + string([]rune(line[2:])[skip-context:]))
		default:
			line = clip(line)
		}
		t.whole("    %s", line)
	}
}

func (t *text) origin(chart string, c change) {
	if c.File == "" {
		return
	}
	origin := "from " + formatPlace(chart, c.Place)
	if len(c.Related) > 0 && strings.HasSuffix(c.Related[0].Message, "is set here") {
		origin += " and " + formatPlace(chart, c.Related[0].Place)
	}
	t.line("    %s", origin)
}
