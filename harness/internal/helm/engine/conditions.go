package engine

import (
	"regexp"
	"strings"
	"text/template/parse"
)

// switchKeys are those by which charts switch a section of the values off.
var switchKeys = []string{"enabled", "enable"}

// ignoredSwitch is for a condition that has turned out true. It returns the field that the condition tests as a
// whole, if that is a map which is switched off and the block never looks at the switch. Otherwise it returns nil.
func (x *executor) ignoredSwitch(node *parse.BranchNode, condition, dot value) parse.Node {
	words := node.Pipe.Cmds[0].Args
	if name, isName := words[0].(*parse.IdentifierNode); len(node.Pipe.Cmds) > 1 || len(node.Pipe.Decl) > 0 || len(words) > 1 && (!isName || name.Ident != "and") {
		return nil
	}
	for _, word := range words {
		if chainOf(word) == nil {
			continue
		}
		tested := condition
		if len(words) > 1 { // and has evaluated them all, so this reads nothing new
			tested = x.term(word, dot, operands{})
		}
		for _, key := range switchKeys {
			if x.reads.peek(as[map[string]any](tested), key) == false && !looksAtSwitch(node, word) {
				return word
			}
		}
	}
	return nil
}

var bareDot = regexp.MustCompile(`[\s({]\.[\s)|}]`)

// looksAtSwitch reports whether a block reads the switch of a map that it tests, or hands that map on, switch and all.
func looksAtSwitch(branch *parse.BranchNode, tested parse.Node) bool {
	name, body := strings.TrimPrefix(tested.String(), "$"), branch.List.String()
	if branch.NodeType == parse.NodeWith && (strings.Contains(body, "enable") || bareDot.MatchString(body)) {
		return true
	}
	return strings.Count(branch.Pipe.String(), name) > 1 && strings.Contains(branch.Pipe.String(), "enable") ||
		strings.Contains(body, name+".enable") || strings.Count(body, name) > strings.Count(body, name+".")
}
