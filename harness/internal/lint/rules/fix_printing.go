package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// An entry is a key or a dash at the start of a template's line, and the one action that prints all of its value.
type entry struct {
	// lead is "name:", "- name:" or "-".
	lead   source.Span
	action source.Action
}

var entryLead = regexp.MustCompile(`^(?:- +)?(?:[\w./-]+|"[^"{]*"|\{\{[^{}]*\}\}):|^-`)

// entryAt finds the one on a place's line. The action may stand on the next line.
func entryAt(at source.Place) (e entry, found bool) {
	if at.Line() == 0 {
		return e, false
	}
	start := at.File.At(at.Line(), at.Indent()+1)
	e.lead = source.Span{Place: start, End: start.Offset + len(entryLead.FindString(at.File.Text[start.Offset:at.NextLine().Offset]))}
	value := source.Place{File: at.File, Offset: len(at.File.Text) - len(strings.TrimLeft(at.File.Text[e.lead.End:], " \t\r\n"))}
	e.action, found = value.Action()
	if !found || e.lead.Text() == "" || !e.action.Prints() {
		return e, false
	}
	after := e.action.After()
	return e, after.EndsLine() || lineComment.MatchString(at.File.Text[after.Offset:after.NextLine().Offset])
}

var lineComment = regexp.MustCompile(`^[ \t]+#[^{]*$`)

func (e entry) isInline() bool { return e.action.Line() == e.lead.Line() }

// quoteAction proposes quote for the action that prints the whole value on a place's line.
func quoteAction(at source.Place) []lint.Fix {
	e, found := entryAt(at)
	if !found || !e.isInline() || strings.Contains(e.action.Text(), "toYaml") || strings.Contains(e.action.Text(), "indent ") {
		return nil
	}
	return []lint.Fix{{Message: "Quote the value", Edits: []source.Edit{e.action.Tokens[len(e.action.Tokens)-1].After().Insert(" | quote")}}}
}

// throughToYAML puts toYaml behind some of an action's commands.
func throughToYAML(commands [][]source.Span) source.Edit {
	if len(commands) == 1 && len(commands[0]) == 1 {
		return commands[0][0].Insert("toYaml ")
	}
	last := commands[len(commands)-1]
	return last[len(last)-1].After().Insert(" | toYaml")
}

// printAsYAML proposes toYaml for an action that prints a map or a list as the whole value on a place's line.
func printAsYAML(at source.Place) []lint.Fix {
	e, found := entryAt(at)
	// A comment would become a part of the block's last line.
	if !found || !e.action.After().EndsLine() {
		return nil
	}
	if call, _ := indenterOf(e.action); call != nil || slices.ContainsFunc(e.action.Commands(), func(c []source.Span) bool { return len(c) == 0 }) {
		return nil
	}
	depth := e.lead.Indent() + len(e.lead.Text()) - len(strings.TrimLeft(e.lead.Text(), "- "))
	if e.lead.Text() == "-" {
		depth--
	}
	fix := reindentAction(e.action, depth+2, false)
	fix.Message, fix.Edits = "Print the value with toYaml", append([]source.Edit{throughToYAML(e.action.Commands())}, fix.Edits...)
	return []lint.Fix{fix}
}

// repairLeak is for a map or a list in Go's notation.
func repairLeak(p *lint.TracedPass, f *lint.Finding) []lint.Fix {
	if !f.At.InDocument || !strings.HasPrefix(f.Cause.Printed, "map[") && !strings.HasPrefix(f.Cause.Printed, "[") {
		return nil
	}
	field := *f
	value, _ := f.At.Path.Get(f.At.Object.Data)
	isWhole := shapeOf(value) != "" || value == f.Cause.Printed
	if f.At.Path.Last().IsIndex && fmt.Sprintf("[%v]", value) == f.Cause.Printed { // YAML has read it as a list of one item
		field.At.Path, isWhole = f.At.Path.Parent(), true
	}
	// In a string, as in a config file, only its reader knows what notation is right.
	if wanted := p.Cluster.Kind(f.At.Object.Type()).Schema().At(field.At.Path); !isWhole || wanted != nil && wanted.Is("string") {
		return nil
	}
	return printAsYAML(keyOrigin(p, &field))
}

// keyOrigin is the place in a template that has written the key or the dash of a finding's field.
func keyOrigin(p *lint.TracedPass, f *lint.Finding) source.Place {
	start := source.Place{File: p.Document.File, Offset: p.Document.Offset(p.Document.Find(f.At.PathInDocument()).Start())}
	// A key may be printed, but the spaces or the dash before it are the template's own.
	for _, offset := range []int{start.Offset, start.Offset - 1} {
		if origin := p.Origin(max(offset, 0)); origin.Literal {
			return origin.At
		}
	}
	return source.Place{}
}

// repairType is for a string that is written as a number or a boolean, a map that is printed as text, and an empty
// default of the wrong shape.
func repairType(p *lint.TracedPass, f *lint.Finding) []lint.Fix {
	if !f.At.InDocument || f.At.Object == nil || p.Release == nil {
		return nil
	}
	value, _ := f.At.Path.Get(f.At.Object.Data)
	wanted := p.Cluster.Kind(f.At.Object.Type()).Schema().At(f.At.Path)
	_, isText := value.(string)
	switch {
	case wanted == nil || value == nil:
	case shapeOf(value) != "" && isEmpty(value) && wanted.Is("array"):
		return replaceEmptyDefault(p.Release, f.Cause.Value, "[]")
	case shapeOf(value) != "" && isEmpty(value) && wanted.Is("object"):
		return replaceEmptyDefault(p.Release, f.Cause.Value, "{}")
	case isText && (wanted.Is("array") || wanted.Is("object")):
		return printAsYAML(keyOrigin(p, f))
	// Where a port must be a string, it is a port's name, and a quoted number names none.
	case shapeOf(value) == "" && wanted.Is("string") && !strings.HasSuffix(strings.ToLower(f.At.Path.Last().Key), "port"):
		return slices.Concat(quoteAction(keyOrigin(p, f)), quoteLiteral(p, f))
	}
	return nil
}

// quoteLiteral is for a scalar that the template has as it stands.
func quoteLiteral(p *lint.TracedPass, f *lint.Finding) []lint.Fix {
	node := p.Document.Find(f.At.PathInDocument()).Value
	origin := p.Origin(p.Document.Offset(node))
	if !origin.Literal || node.Value == "" || !strings.HasPrefix(origin.At.File.Text[origin.At.Offset:], node.Value) {
		return nil
	}
	written := source.Span{Place: origin.At, End: origin.At.Offset + len(node.Value)}
	return []lint.Fix{{Message: "Quote the value", Edits: []source.Edit{written.Insert(`"`), written.After().Insert(`"`)}}}
}
