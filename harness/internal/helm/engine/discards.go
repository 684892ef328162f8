package engine

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A Discard is data that a template had in hand and did not use. Most are meant: rules decide, from whose data it is.
type Discard struct {
	Kind DiscardKind
	// Data is the data's Summary, and Key the key that held it, where that is known.
	Data, Key string
	// Function is the function or the keyword that discarded it.
	Function string
	// Field is the YAML key that a skipped block would have written the data to, or "".
	Field string
	// ByConstant says that a constant of the template took its place.
	ByConstant bool

	// The rest is known only in a traced render. Winner is the values path of what was used instead, if it has one.
	At            source.Place
	Value, Winner fieldpath.Path
}

// A DiscardKind is a way to lose data.
type DiscardKind int

// The kinds of discard.
const (
	// Outranked data lost to other data, in a merge or as a fallback that was not needed.
	Outranked DiscardKind = iota
	// TakenForEmpty is false or 0, which a fallback replaced.
	TakenForEmpty
	// Skipped is false or 0, as the condition of a block that would have printed it.
	Skipped
)

// Summary spells a scalar, and gives only the size of a list or a map. Unlike the data, it cannot change.
func Summary(data any) string {
	if text, isText := data.(string); isText {
		return text
	}
	if v := reflect.ValueOf(data); v.Kind() == reflect.Map || v.Kind() == reflect.Slice {
		return fmt.Sprintf("%s of %d", v.Kind(), v.Len())
	} else if !isScalar(data) {
		return v.Type().String()
	}
	return fmt.Sprint(data)
}

// A discardLog collects the discards of the file that is running. Untraced ones depend only on the data that a
// call has read, so the cache stores them with its text.
type discardLog struct {
	job       *Job
	stack     *callStack
	mutations *mutations

	all []Discard
}

const mostDiscards = 10_000

func (l *discardLog) add(discards ...Discard) {
	room := mostDiscards - len(l.all)
	if len(discards) > room {
		l.mutations.markUncacheable() // the calls under way would be stored without these
	}
	l.all = append(l.all, discards[:min(len(discards), room)]...)
}

func (l *discardLog) record(d Discard, node parse.Node, lost, winner value) {
	d.Data = Summary(lost.data)
	if l.job.Trace {
		d.At, d.Value, d.Winner = l.stack.place(node), lost.from.summary().value, winner.from.summary().value
	}
	l.add(d)
}

// isZero reports whether data is false or 0. Templates take those for empty, although a user means something by them.
func isZero(data any) bool { return data != nil && data != "" && isScalar(data) && !truth(data) }

var spellsZero = regexp.MustCompile(`(?i)^(?:0[a-z%]*|false|off|no|none|disabled)$`)

// replacesZero reports whether a fallback means something else than the false or 0 that it stands in for.
func replacesZero(fallback any) bool {
	return isScalar(fallback) && !spellsZero.MatchString(Summary(fallback))
}

func isConstant(node parse.Node) bool {
	return node.Type() == parse.NodeString || node.Type() == parse.NodeBool || node.Type() == parse.NodeNumber
}

// noteChoice looks at the arguments that default or coalesce has passed over.
func (l *discardLog) noteChoice(node parse.Node, f *function, operands []parse.Node, args []value) {
	order := make([]int, 0, 4)
	for i := range args {
		order = append(order, i)
	}
	if f.name == "default" && len(args) > 1 {
		order = append(order[:0], 1, 0) // its fallback comes first
		for _, extra := range args[2:] {
			if truth(extra.data) {
				l.record(Discard{Function: f.name}, node, extra, args[1])
			}
		}
	}
	rank := slices.IndexFunc(order, func(i int) bool { return truth(args[i].data) })
	if rank < 0 {
		return
	}
	constant := func(i int) bool { return i < len(operands) && isConstant(operands[i]) }
	winner := order[rank]
	for position, i := range order {
		d := Discard{Function: f.name, ByConstant: constant(winner)}
		switch {
		case constant(i):
		case position < rank && isZero(args[i].data) && replacesZero(args[winner].data):
			d.Kind = TakenForEmpty
			l.record(d, node, args[i], args[winner])
		case position > rank && truth(args[i].data):
			l.record(d, node, args[i], args[winner])
		}
	}
}

// noteOr looks at the operand of or that came before the one that it returns. Only a constant makes that a fallback.
func (l *discardLog) noteOr(node, returned parse.Node, passed, result value) {
	if isConstant(returned) && isZero(passed.data) && replacesZero(result.data) {
		l.record(Discard{Kind: TakenForEmpty, Function: "or", ByConstant: true}, node, passed, result)
	}
}

// A conflict is a key under which several arguments of a merge hold something that cannot be merged.
type conflict struct {
	path   fieldpath.Path
	rivals []value
}

// conflictsOf must see the arguments before the merge changes them. The depth of the maps has been checked.
func conflictsOf(path fieldpath.Path, args []value) (found []conflict) {
	var shared []string
	for i, argument := range args[:len(args)-1] {
		for key := range as[map[string]any](argument) {
			if slices.ContainsFunc(args[i+1:], func(later value) bool { return as[map[string]any](later)[key] != nil }) {
				shared = append(shared, key)
			}
		}
	}
	slices.Sort(shared)
	for _, key := range slices.Compact(shared) {
		var tables, leaves []value
		for _, argument := range args {
			held := value{data: as[map[string]any](argument)[key], from: argument.from.key(key)}
			if _, isMap := held.data.(map[string]any); isMap {
				tables = append(tables, held)
			} else if isLeaf(held.data) && (truth(held.data) || isZero(held.data)) {
				leaves = append(leaves, held)
			}
		}
		if len(tables) > 1 {
			found = append(found, conflictsOf(path.Key(key), tables)...)
		}
		if len(leaves) > 1 {
			found = append(found, conflict{path.Key(key), leaves})
		}
	}
	return found
}

// noteMerge looks up in a merge's result who has lost each conflict.
func (l *discardLog) noteMerge(node parse.Node, f *function, conflicts []conflict, merged any) {
	for _, c := range conflicts {
		kept, _ := c.path.Get(merged)
		wins := func(rival value) bool { return reflect.DeepEqual(rival.data, kept) }
		winner := slices.IndexFunc(c.rivals, wins)
		for _, rival := range c.rivals {
			if winner >= 0 && !wins(rival) {
				l.record(Discard{Function: f.name, Key: c.path.Last().Key}, node, rival, c.rivals[winner])
			}
		}
	}
}

// noteSkipped is called for an if or a with whose condition is false or 0, and that has no else.
func (l *discardLog) noteSkipped(node *parse.BranchNode, condition value) {
	subject := subjectOf(node.Pipe)
	// The result of and is its first false operand. A number among switches is most likely the last.
	if words := testedWords(node.Pipe); len(words) > 1 && condition.data != false && chainOf(words[len(words)-1]) != nil {
		subject = words[len(words)-1]
	}
	if subject == nil || len(node.Pipe.Cmds) > 1 {
		return
	}
	for i, child := range node.List.Nodes {
		action, isAction := child.(*parse.ActionNode)
		if !isAction || len(action.Pipe.Decl) > 0 {
			continue
		}
		printed := subjectOf(action.Pipe)
		if _, isDot := printed.(*parse.DotNode); isDot && node.NodeType == parse.NodeWith || printed != nil && isSameChain(printed, subject) {
			d := Discard{Kind: Skipped, Function: keywordOf(node)}
			if chain := chainOf(subject); len(chain) > 0 && !strings.HasPrefix(chain[len(chain)-1], "$") {
				d.Key = chain[len(chain)-1]
			}
			if before, isText := node.List.Nodes[max(i-1, 0)].(*parse.TextNode); isText {
				d.Field = fieldBefore(string(before.Text))
			}
			l.record(d, subject, condition, value{})
			return
		}
	}
}

// fieldBefore returns the key that a text ends with, as in "replicas: ".
func fieldBefore(text string) string {
	line, isKey := strings.CutSuffix(strings.TrimRight(text[strings.LastIndexByte(text, '\n')+1:], " "), ":")
	if !isKey {
		return ""
	}
	return strings.TrimLeft(line, " -")
}
