package rules

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/spelling"
)

// repairTemplateError proposes what may get a template past its failure.
func repairTemplateError(p *lint.TracedPass, _ *lint.Finding) []lint.Fix {
	failure, ok := errors.AsType[*engine.Error](p.Err)
	if !ok || failure.At.Line() == 0 {
		return nil
	}
	action, found := failure.At.Action()
	switch message := failure.Message; {
	case strings.HasPrefix(message, `unexpected "}" in operand`):
		return closeAction(failure.At)
	case !found:
		return nil
	case lacksContext.MatchString(message):
		return addContext(action)
	case lacksArguments.MatchString(message):
		return encloseCall(action, lacksArguments.FindStringSubmatch(message)[1])
	case notYetText.MatchString(message):
		return convertBeforeIndenting(action)
	case failure.OutOfScope || strings.HasPrefix(message, "nil pointer evaluating") || strings.HasPrefix(message, "can't evaluate field"):
		return slices.Concat(startFromRoot(action), handOnRoot(failure), respellParent(p, failure))
	}
	return nil
}

var (
	lacksArguments = regexp.MustCompile(`^wrong number of args for (\w+): want .* got 0`)
	lacksContext   = regexp.MustCompile(`^wrong number of args for (?:include|tpl): want 2 got 1`)
	notYetText     = regexp.MustCompile(`^wrong type for value; expected string; got (?:map|\[\])`)
	halfClosed     = regexp.MustCompile(`\{\{[^{}]*(\})(?:[^}]|$)`)
)

func closeAction(at source.Place) []lint.Fix {
	match := halfClosed.FindStringSubmatchIndex(at.LineText())
	if match == nil {
		return nil
	}
	brace := source.Place{File: at.File, Offset: at.LineStart().Offset + match[2]}
	return []lint.Fix{{Message: "Close the action", Edits: []source.Edit{brace.Insert("}")}}}
}

// startFromRoot is for the built-in objects that an action reads from a dot which is something else.
func startFromRoot(action source.Action) []lint.Fix {
	var edits []source.Edit
	for _, token := range action.Tokens {
		if builtInBelowDot.MatchString(token.Text()) {
			edits = append(edits, token.Insert("$"))
		}
	}
	if len(edits) == 0 || !action.HasOwnDot() {
		return nil
	}
	return []lint.Fix{{Message: "Start from $", Edits: edits}}
}

// handOnRoot is for a helper that is given the wrong dot, or none, by any of the calls that led to it.
func handOnRoot(failure *engine.Error) (fixes []lint.Fix) {
	needsItsDot := slices.ContainsFunc(append([]source.Place{failure.At}, failure.Callers...), readsOtherDot)
	for _, caller := range failure.Callers {
		action, found := caller.Action()
		if !found {
			continue
		}
		fixes = append(fixes, addContext(action)...)
		var edits []source.Edit
		for _, call := range helperCalls(action) {
			if len(call) == 3 && call[2].Text() == "." {
				edits = append(edits, call[2].Replace("$"))
			}
		}
		if len(edits) > 0 && action.HasOwnDot() && !needsItsDot {
			fixes = append(fixes, lint.Fix{Message: "Hand $ to the helper", Edits: edits})
		}
	}
	return fixes
}

// readsOtherDot reports whether the helper around a place reads a field of its dot that $ does not have.
func readsOtherDot(at source.Place) bool {
	isOtherField := func(token source.Span) bool {
		return strings.HasPrefix(token.Text(), ".") && token.Text() != "." && !builtInBelowDot.MatchString(token.Text())
	}
	return slices.ContainsFunc(at.Define(), func(a source.Action) bool { return slices.ContainsFunc(a.Tokens, isOtherField) && !a.HasOwnDot() })
}

// addContext completes the calls that have a name or a text, and nothing to run it on.
func addContext(action source.Action) (fixes []lint.Fix) {
	contexts := []string{"."}
	if action.HasOwnDot() {
		contexts = append(contexts, "$")
	}
	for _, context := range contexts {
		var edits []source.Edit
		for _, call := range helperCalls(action) {
			if len(call) == 2 {
				edits = append(edits, call[1].After().Insert(" "+context))
			}
		}
		if len(edits) > 0 {
			fixes = append(fixes, lint.Fix{Message: "Pass " + context + " as the context", Edits: edits})
		}
	}
	return fixes
}

// helperCalls lists the operands of each include, tpl and template in an action, at any depth. It leaves out a call that gets
// its last argument through a pipe.
func helperCalls(action source.Action) (calls [][]source.Span) {
	for i, token := range action.Tokens {
		if !slices.Contains([]string{"include", "tpl", "template"}, token.Text()) || i > 0 && action.Tokens[i-1].Text() == "|" {
			continue
		}
		operands := source.Action{Tokens: action.Tokens[i:]}.Commands()[0]
		if end := slices.IndexFunc(operands, func(operand source.Span) bool { return strings.HasPrefix(operand.Text(), ")") }); end >= 0 {
			operands = operands[:end]
		}
		calls = append(calls, operands)
	}
	return calls
}

// encloseCall is for a function that stands as an argument of another, with its own arguments after it. It proposes
// parentheses around each number of them.
func encloseCall(action source.Action, function string) (fixes []lint.Fix) {
	for _, operands := range action.Commands() {
		start := slices.IndexFunc(operands, func(operand source.Span) bool { return operand.Text() == function })
		for end := len(operands) - 1; start > 0 && end > start; end-- {
			fixes = append(fixes, lint.Fix{
				Message: "Put the call of " + function + " in parentheses", Edits: []source.Edit{operands[start].Insert("("), operands[end].After().Insert(")")},
			})
		}
	}
	return fixes
}

// convertBeforeIndenting is for a map or a list that is piped straight into indent or nindent.
func convertBeforeIndenting(action source.Action) []lint.Fix {
	commands := action.Commands()
	i := slices.IndexFunc(commands, func(c []source.Span) bool { return len(c) == 2 && strings.HasSuffix(c[0].Text(), "indent") })
	if _, spaces := indenterOf(action); i < 1 || len(commands[i-1]) == 0 || !action.Prints() || !isBelowKey(action.Place, spaces) {
		return nil
	}
	return []lint.Fix{{Message: "Print the value with toYaml", Edits: []source.Edit{throughToYAML(commands[:i])}}}
}

// isBelowKey reports whether a block of some depth at a place would be the value of a key. In a script or other text, only
// its reader knows how a list should be written.
func isBelowKey(at source.Place, depth int) bool {
	if e, found := entryAt(at); found && e.isInline() {
		return true
	}
	for number := at.Line() - 1; number >= 1; number-- {
		line := at.File.At(number, 1)
		if text := strings.TrimSpace(line.LineText()); text != "" && line.Indent() < depth && !strings.HasPrefix(text, "{{") && text[0] != '#' {
			return strings.HasSuffix(text, ":")
		}
	}
	return false
}

// respellParent is for a chain of keys that fails since one on the way is misspelt.
func respellParent(p *lint.TracedPass, failure *engine.Error) []lint.Fix {
	chain := valuesChain.FindStringSubmatch(failure.Expression)
	if chain == nil || p.Release == nil {
		return nil
	}
	path := fieldpath.Keys(strings.Split(chain[1], ".")...)
	for depth := range path {
		declared, _ := path[:depth].Get(p.Release.Chart.Defaults())
		siblings := manifest.Map(declared)
		if _, exists := siblings[path[depth].Key]; exists {
			continue
		}
		var fixes []lint.Fix
		for _, key := range slices.Sorted(maps.Keys(siblings)) {
			if spelling.IsTypo(path[depth].Key, key) {
				fixes = append(fixes, readInstead(failure.At, path[:depth+1], path[:depth].Key(key))...)
			}
		}
		return fixes
	}
	return nil
}
