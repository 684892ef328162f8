package engine

import (
	"slices"
	"text/template/parse"
)

// subjectOf returns the field, variable or dot that a pipeline only formats, as .name is in {{ .name | quote }} and in
// {{ toYaml .name }}. It returns nil for a pipeline that does more, such as one with a default.
func subjectOf(pipe *parse.PipeNode) parse.Node {
	for _, command := range pipe.Cmds[1:] {
		if !isFormatter(command.Args[0]) {
			return nil
		}
	}
	first := pipe.Cmds[0].Args
	if len(first) > 1 && !isFormatter(first[0]) {
		return nil
	}
	switch last := first[len(first)-1].(type) {
	case *parse.FieldNode, *parse.VariableNode, *parse.DotNode:
		return last
	case *parse.PipeNode:
		return subjectOf(last)
	}
	return nil
}

// testedWords lists what must be true for a condition to be: its one word, or the operands of and.
func testedWords(pipe *parse.PipeNode) []parse.Node {
	words := pipe.Cmds[0].Args
	if len(pipe.Cmds) > 1 || len(pipe.Decl) > 0 {
		return nil
	}
	if name, isName := words[0].(*parse.IdentifierNode); isName && name.Ident == "and" {
		return words[1:]
	}
	if len(words) > 1 {
		return nil
	}
	return words
}

// withoutParentheses returns the one word in a pair of them, or else the node itself.
func withoutParentheses(node parse.Node) parse.Node {
	if pipe, isPipe := node.(*parse.PipeNode); isPipe && len(pipe.Decl) == 0 && len(pipe.Cmds) == 1 && len(pipe.Cmds[0].Args) == 1 {
		return withoutParentheses(pipe.Cmds[0].Args[0])
	}
	return node
}

func isFormatter(node parse.Node) bool {
	name, isName := node.(*parse.IdentifierNode)
	return isName && formatters[name.Ident]
}

// formatters only change how their last argument is written. Most of them make some text even of nothing.
var formatters = map[string]bool{
	"quote": true, "squote": true, "toString": true, "toYaml": true, "toJson": true, "toPrettyJson": true, "toRawJson": true,
	"indent": true, "nindent": true, "printf": true, "b64enc": true, "sha256sum": true, "int": true, "int64": true, "upper": true, "lower": true, "trim": true,
	"trunc": true, "trimPrefix": true, "trimSuffix": true,
}

// chainOf lists the words of a field or a variable, such as $, Values and port.
func chainOf(node parse.Node) []string {
	switch node := node.(type) {
	case *parse.FieldNode:
		return node.Ident
	case *parse.VariableNode:
		return node.Ident
	}
	return nil
}

// isSameChain takes $.Values.port and .Values.port for the same.
func isSameChain(a, b parse.Node) bool {
	fromDot := func(chain []string) []string {
		if len(chain) > 1 && chain[0] == "$" {
			return chain[1:]
		}
		return chain
	}
	return a.Type() == parse.NodeDot && b.Type() == parse.NodeDot || chainOf(a) != nil && slices.Equal(fromDot(chainOf(a)), fromDot(chainOf(b)))
}

func keywordOf(node *parse.BranchNode) string {
	if node.NodeType == parse.NodeWith {
		return "with"
	}
	return "if"
}
