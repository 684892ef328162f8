package rules

import (
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// repairNull proposes to leave out a key or an item that has no value.
func repairNull(p *lint.TracedPass, f *lint.Finding) []lint.Fix {
	// Without one of its labels, a selector would select more.
	if !f.At.InDocument || f.At.Object == nil || strings.HasSuffix(strings.ToLower(f.At.Path.Parent().Last().Key), "selector") || f.At.Path.Parent().Last().Key == "matchLabels" {
		return nil
	}
	if f.At.Path.Last().IsIndex && !mayLoseItem(f.At.Object, f.At.Path.Parent()) {
		return nil
	}
	at := keyOrigin(p, f)
	if writtenNull.MatchString(at.LineText()) {
		return dropNull(at)
	}
	e, found := entryAt(at)
	// The first key of an item cannot go without the dash.
	if !found || strings.HasPrefix(e.lead.Text(), "- ") {
		return nil
	}
	return guardEntry(e, f.At.Path.Last().Key)
}

// mayLoseItem is false of a list in which positions count or "" has a meaning, and of one that would be left empty, which
// often stands for everything.
func mayLoseItem(o *manifest.Object, list fieldpath.Path) bool {
	value, _ := list.Get(o.Data)
	items, _ := value.([]any)
	return slices.ContainsFunc(items, func(item any) bool { return item != nil }) && !slices.Contains([]string{"args", "command", "apiGroups"}, list.Last().Key)
}

var writtenNull = regexp.MustCompile(`^ *[\w./-]+: +(?:null|~) *$`)

// dropNull removes a line, and an else that has nothing else.
func dropNull(at source.Place) []lint.Fix {
	lines := source.Span{Place: at.LineStart(), End: at.NextLine().Offset}
	before, isAfterAction := onlyActionOf(at.File, at.Line()-1)
	after, isBeforeAction := onlyActionOf(at.File, at.Line()+1)
	if isAfterAction && isBeforeAction && before.Keyword() == "else" && len(before.Tokens) == 1 && after.Keyword() == "end" && before.TrimsLeft == after.TrimsLeft {
		lines.Place = before.LineStart()
	}
	return []lint.Fix{{Message: "Leave the key out", Edits: []source.Edit{lines.Replace("")}}}
}

// onlyActionOf returns the action that fills a line.
func onlyActionOf(file *source.File, number int) (source.Action, bool) {
	line := file.At(number, 1)
	action, found := file.At(number, line.Indent()+1).Action()
	return action, found && line.Line() == number && action.FillsLine()
}

// guardEntry lists the conditions under which an entry could be written, the most usual first. That one takes 0 and false
// for no value, so it is only for the fields where they mean just that.
func guardEntry(e entry, field string) (fixes []lint.Fix) {
	first := e.action.Commands()[0]
	if len(first) == 0 {
		return nil
	}
	value := first[0].Through(first[len(first)-1]).Text()
	if len(first) == 2 && first[0].Text() == "toYaml" {
		value = first[1].Text()
	} else if len(first) > 1 {
		value = "(" + value + ")"
	}
	conditions := []string{`not (kindIs "invalid" ` + value + ")", "ne (toString " + value + `) ""`}
	if slices.Contains(sameWhenAbsent, field) || field == "clusterIP" || field == "volumeName" {
		conditions = slices.Insert(conditions, 0, value)
	}
	open, end := "{{- ", e.action.After().NextLine()
	// A file that never trims keeps its style.
	if text := e.lead.File.Text; !strings.Contains(text, "{{-") && strings.Contains(text, "{{ end") {
		open = "{{ "
	}
	margin := strings.Repeat(" ", e.lead.Indent())
	closing := margin + open + "end }}\n"
	if !strings.HasSuffix(end.File.Text[:end.Offset], "\n") {
		closing = "\n" + strings.TrimSuffix(closing, "\n")
	}
	for _, condition := range conditions {
		fixes = append(fixes, lint.Fix{
			Message: "Write the key only when it has a value",
			Edits:   []source.Edit{e.lead.LineStart().Insert(margin + open + "if " + condition + " }}\n"), end.Insert(closing)},
		})
	}
	return fixes
}
