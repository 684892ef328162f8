package source

import (
	"regexp"
	"slices"
	"strings"
)

// A Span is some bytes of a file.
type Span struct {
	Place
	End int
}

// Text is those bytes.
func (s Span) Text() string { return s.File.Text[s.Offset:s.End] }

// Replace is the edit that puts another text in their place.
func (s Span) Replace(text string) Edit { return Edit{s.File, s.Offset, s.End, text} }

// After is the place that follows them.
func (s Span) After() Place { return Place{s.File, s.End} }

// Through is the span from the start of this one to the end of a later one.
func (s Span) Through(last Span) Span { return Span{s.Place, last.End} }

// An Action is a {{ … }} as it is written in a template, which the parser's trees do not keep.
type Action struct {
	Span
	// Tokens are the words, the strings and the punctuation. A comment has none.
	Tokens                []Span
	TrimsLeft, TrimsRight bool
}

var (
	actionToken = regexp.MustCompile(templateToken.String() + `|:=|[|=,]`)
	leftTrim    = regexp.MustCompile(`^\{\{-\s`)
	rightTrim   = regexp.MustCompile(`\s-\}\}$`)
)

// Actions lists those of a template. It reads the whole file on each call.
func (f *File) Actions() (actions []Action) {
	for _, match := range templateAction.FindAllStringSubmatchIndex(f.Text, -1) {
		a := Action{Span: Span{Place{f, match[0]}, match[1]}}
		a.TrimsLeft, a.TrimsRight = leftTrim.MatchString(a.Text()), rightTrim.MatchString(a.Text())
		if from, to := match[2], match[3]; from >= 0 {
			for _, token := range actionToken.FindAllStringIndex(f.Text[from:to], -1) {
				if span := (Span{Place{f, from + token[0]}, from + token[1]}); span.Text() != "-" {
					a.Tokens = append(a.Tokens, span)
				}
			}
		}
		actions = append(actions, a)
	}
	return actions
}

// Action returns the one that holds the place.
func (p Place) Action() (action Action, found bool) {
	if p.File == nil {
		return action, false
	}
	actions := p.File.Actions()
	if i := slices.IndexFunc(actions, func(a Action) bool { return a.Offset <= p.Offset && p.Offset < a.End }); i >= 0 {
		return actions[i], true
	}
	return action, false
}

var keywords = strings.Fields("if else end range with define block template break continue")

// Keyword is the action's first word if that is one of the language's own, and else "".
func (a Action) Keyword() string {
	if len(a.Tokens) > 0 && slices.Contains(keywords, a.Tokens[0].Text()) {
		return a.Tokens[0].Text()
	}
	return ""
}

// Prints is false of a comment, an assignment and an action with a keyword.
func (a Action) Prints() bool {
	isAssignment := len(a.Tokens) > 1 && strings.HasSuffix(a.Tokens[1].Text(), "=")
	return len(a.Tokens) > 0 && a.Keyword() == "" && !isAssignment
}

// Commands cuts the action at its pipes, into operands. What stands in parentheses is one operand.
func (a Action) Commands() [][]Span {
	commands, depth := [][]Span{nil}, 0
	for _, token := range a.Tokens {
		last := &commands[len(commands)-1]
		switch {
		case depth > 0:
			(*last)[len(*last)-1].End = token.End
		case token.Text() == "|":
			commands = append(commands, nil)
		default:
			*last = append(*last, token)
		}
		if token.Text() == "(" {
			depth++
		} else if strings.HasPrefix(token.Text(), ")") && depth > 0 {
			depth--
		}
	}
	return commands
}

// FillsLine reports whether nothing else stands on the action's first and last line.
func (a Action) FillsLine() bool { return a.StartsLine() && a.After().EndsLine() }

// StartsLine reports whether only white space comes before the place on its line.
func (p Place) StartsLine() bool {
	return strings.TrimSpace(p.File.Text[p.LineStart().Offset:p.Offset]) == ""
}

// EndsLine reports whether only white space follows the place on its line.
func (p Place) EndsLine() bool {
	return strings.TrimSpace(p.File.Text[p.Offset:p.NextLine().Offset]) == ""
}

// HasOwnDot reports whether the action stands in a range or a with, where the dot is no longer $.
func (a Action) HasOwnDot() bool {
	var open []bool
	for _, earlier := range a.File.Actions() {
		if earlier.Offset >= a.Offset {
			break
		}
		switch keyword := earlier.Keyword(); {
		case slices.Contains([]string{"if", "range", "with", "define", "block"}, keyword):
			open = append(open, keyword == "range" || keyword == "with")
		case keyword == "else" && len(open) > 0:
			open[len(open)-1] = len(earlier.Tokens) > 1 && earlier.Tokens[1].Text() == "with"
		case keyword == "end" && len(open) > 0:
			open = open[:len(open)-1]
		}
	}
	return slices.Contains(open, true)
}

// Define lists the actions inside the define that holds the place.
func (p Place) Define() []Action {
	actions, start, depth := p.File.Actions(), -1, 0
	for i, a := range actions {
		switch a.Keyword() {
		case "define":
			start, depth = i, 1
		case "if", "range", "with", "block":
			depth++
		case "end":
			if depth--; depth == 0 && start >= 0 {
				if actions[start].Offset <= p.Offset && p.Offset < a.End {
					return actions[start+1 : i]
				}
				start = -1
			}
		}
	}
	return nil
}
