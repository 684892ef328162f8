package engine

import (
	"strings"
	"text/template/parse"
)

// An outputBuffer holds what the calls under way have written and, in a traced render, its source map.
type outputBuffer struct {
	job   *Job
	stack *callStack

	text  []byte
	marks []mark
	// actions counts those that have printed something, when tracing.
	actions int
}

// take removes and returns what was written since start.
func (o *outputBuffer) take(start int) (string, []mark) {
	text := string(o.text[start:])
	o.text = o.text[:start]
	if !o.job.Trace {
		return text, nil
	}
	first := len(o.marks)
	for first > 0 && o.marks[first-1].start >= start {
		first--
	}
	marks := appendShifted(nil, o.marks[first:], -start)
	o.marks = o.marks[:first]
	return text, marks
}

// value makes a template's value of a text that was taken.
func (o *outputBuffer) value(text string, marks []mark) value {
	if !o.job.Trace {
		return value{data: text}
	}
	return value{data: text, from: &lineage{marks: marks}}
}

// markText is called before a template's literal text is written.
func (o *outputBuffer) markText(node *parse.TextNode) {
	f, start := o.stack.top(), int(node.Pos)
	if f.unit.template == nil {
		o.marks = appendRange(o.marks, f.text, start, start+len(node.Text), len(o.text))
	} else if len(node.Text) > 0 {
		m := f.markAt(start)
		m.start, m.literal = len(o.text), true
		o.marks = append(o.marks, m)
	}
}

// markPrinted is called after an action has written a value, from start on.
func (o *outputBuffer) markPrinted(node parse.Node, v value, start int) {
	if start == len(o.text) {
		return
	}
	f := o.stack.top()
	braces := max(strings.LastIndex(f.unit.text[:node.Position()], "{{"), 0)
	own := f.markAt(braces)
	action := describeAction(node)
	o.actions++
	action.At, action.Run = own.at, o.actions
	action.owner, action.isGeneric = own.owner, f.unit.isGeneric()
	action.Trims = strings.HasPrefix(f.unit.text[braces:], "{{-")

	var outer *step // shared by neighbouring marks that came the same way
	for _, m := range v.from.marksOf(string(o.text[start:])) {
		if m.value == nil {
			m.value, m.valueLine = own.value, own.valueLine
		}
		if action.At.File != nil {
			if outer == nil || outer.inner != m.via {
				outer = &step{action, m.via}
			}
			m.via = outer
		}
		m.start += start
		o.marks = append(o.marks, m)
	}
}

func describeAction(node parse.Node) Action {
	action, ok := node.(*parse.ActionNode)
	if !ok {
		return Action{Text: strings.Trim(node.String(), "{}")}
	}
	described := Action{Text: action.Pipe.String()}
	for _, command := range action.Pipe.Cmds {
		if name, ok := command.Args[0].(*parse.IdentifierNode); ok && (name.Ident == "indent" || name.Ident == "nindent") {
			described.Indenter, described.Spaces = name.Ident, -1
			if number, ok := command.Args[min(1, len(command.Args)-1)].(*parse.NumberNode); ok {
				described.Spaces = int(number.Int64)
			}
		}
	}
	return described
}
