package engine

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"text/template/parse"
)

// switchKeys are those by which charts switch a section of the values off.
var switchKeys = []string{"enabled", "enable"}

// An offSwitch is a map that a block tests as a whole, although it is switched off.
type offSwitch struct {
	tested  parse.Node
	mapping identity
	// isRead says that the block, or a helper of it, has read the switch.
	isRead bool
}

// offSwitchIn is for a condition that has turned out true. It returns nil unless the block may ignore a switch.
func (x *executor) offSwitchIn(node *parse.BranchNode, condition, dot value) *offSwitch {
	words := testedWords(node.Pipe)
	for _, word := range words {
		if word = withoutParentheses(word); chainOf(word) == nil {
			continue
		}
		tested := condition
		if len(words) > 1 { // and has evaluated them all, so this reads nothing new
			tested = x.term(word, dot, operands{})
		}
		mapping := as[map[string]any](tested)
		for _, key := range switchKeys {
			if x.reads.peek(mapping, key) == false && !mindsSwitch(node, word) {
				return &offSwitch{tested: word, mapping: identify(mapping)}
			}
		}
	}
	return nil
}

// watchSwitch runs a block, and records an event if that writes something without a look at the switch.
func (x *executor) watchSwitch(off *offSwitch, body *parse.ListNode, dot value) flow {
	start := len(x.out.text)
	x.reads.offSwitches = append(x.reads.offSwitches, off)
	ending := x.list(body, dot)
	x.reads.offSwitches = x.reads.offSwitches[:len(x.reads.offSwitches)-1]
	if !off.isRead && len(bytes.TrimSpace(x.out.text[start:])) > 0 {
		x.events.record(IgnoredSwitch, off.tested, off.tested.String())
	}
	return ending
}

func (r *readTracker) markSwitchRead(mapping map[string]any, key string) {
	for _, off := range r.offSwitches {
		off.isRead = off.isRead || off.mapping == identify(mapping) && slices.Contains(switchKeys, key)
	}
}

var (
	bareDot     = regexp.MustCompile(`[\s({]\.[\s)|}]`)
	opensWithIf = regexp.MustCompile(`^\s*\{\{(?:if|with|range) ([^}]*)`)
)

// mindsSwitch reports whether a block's text shows that the map is not taken for its switch. The test may only guard a
// look at a key, or the block may name the switch, or hand the whole map on.
func mindsSwitch(branch *parse.BranchNode, tested parse.Node) bool {
	name, body := strings.TrimPrefix(tested.String(), "$"), branch.List.String()
	if branch.NodeType == parse.NodeWith && (strings.Contains(body, ".enable") || bareDot.MatchString(body) || opensWithIf.MatchString(body)) {
		return true
	}
	guardsKey := strings.Contains(branch.Pipe.String(), name+".") || strings.Contains(opensWithIf.FindString(body), name+".")
	return guardsKey || strings.Contains(body, name+".enable") || strings.Count(body, name) > strings.Count(body, name+".")
}
