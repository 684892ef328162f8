package engine

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A Block is a stretch of a template that runs as a whole: a file, a define, or one arm of an if, with or
// range. An arm that is not written is a block too, since not entering the other is a case of its own.
type Block struct {
	Path   string // of the file
	Offset int
	Arm    Arm
}

// An Arm says which part of its construct a block is.
type Arm int

// The arms.
const (
	Body Arm = iota
	Then
	Else
)

// A Coverage is what a render did, in the detail that coverage and exploration need.
type Coverage struct {
	Ran map[Block]bool
	// Reads lists each value that was asked for, in order and once. Last holds the final few, repeats too.
	Reads, Last []*ValueRead
	// Conditions holds the values that each condition read, by its Then block.
	Conditions map[Block][]*ValueRead

	// Whole holds the paths of the maps that were taken as a whole.
	Whole map[string]bool

	paths map[identity]fieldpath.Path
	known map[readKey]*ValueRead
	log   []*ValueRead
}

// A ValueRead is one value that templates asked for.
type ValueRead struct {
	Path fieldpath.Path
	Data any
	// Literals are the strings that templates compared it with.
	Literals []string
}

type readKey struct {
	table identity
	key   string
}

func (s *Coverage) start(values map[string]any) {
	*s = Coverage{
		Ran: map[Block]bool{}, Conditions: map[Block][]*ValueRead{}, Whole: map[string]bool{},
		paths: map[identity]fieldpath.Path{}, known: map[readKey]*ValueRead{},
	}
	fieldpath.Walk(values, func(path fieldpath.Path, data any) bool {
		table, _ := data.(map[string]any)
		if known, seen := s.paths[identify(table)]; table != nil && (!seen || len(path) < len(known)) {
			s.paths[identify(table)] = slices.Clone(path)
		}
		return table != nil
	})
}

func (s *Coverage) read(table map[string]any, key string, data any) {
	read := s.known[readKey{identify(table), key}]
	if read == nil {
		parent, inValues := s.paths[identify(table)]
		if !inValues {
			return
		}
		read = &ValueRead{Path: parent.Key(key), Data: data}
		s.known[readKey{identify(table), key}], s.Reads = read, append(s.Reads, read)
	}
	s.note(read)
}

func (s *Coverage) note(read *ValueRead) {
	const recent = 32
	s.log = append(s.log, read)
	s.Last = s.log[max(len(s.log)-recent, 0):]
}

// compared notes the constants that a value which was just read is being compared with.
func (s *Coverage) compared(nodes []parse.Node, args []value) {
	var literals []string
	var subject any
	for i, argument := range args {
		if list, ok := argument.data.([]any); ok {
			for _, item := range list {
				literals = append(literals, as[string](value{data: item}))
			}
		} else if text, ok := argument.data.(string); ok && i < len(nodes) && nodes[i].Type() == parse.NodeString {
			literals = append(literals, text)
		} else if ok {
			subject = text
		}
	}
	for _, read := range slices.Backward(s.Last) {
		if text, ok := read.Data.(string); ok && text == subject {
			for _, literal := range literals {
				if literal != "" && literal != "<nil>" && !slices.Contains(read.Literals, literal) {
					read.Literals = append(read.Literals, literal)
				}
			}
			return
		}
	}
}

// ran records a block of the current frame. Since is the length of the log before its condition ran.
func (x *executor) ran(node parse.Node, arm Arm, since int) {
	t := x.frame().unit.template
	if t == nil {
		return
	}
	s, block := x.Coverage, Block{t.File.Path, int(node.Position()), arm}
	if s.Ran[block] = true; arm == Body {
		return
	}
	block.Arm = Then
	for _, read := range s.log[since:] {
		if table, _ := read.Data.(map[string]any); (len(table) == 0 || read == s.log[len(s.log)-1]) && !slices.Contains(s.Conditions[block], read) {
			s.Conditions[block] = append(s.Conditions[block], read)
		}
	}
}

func (x *executor) logLength() int {
	if x.Coverage == nil {
		return 0
	}
	return len(x.Coverage.log)
}

// A BlockOutline describes a block without running it.
type BlockOutline struct {
	Block
	At source.Place
	// Condition is "if .Values.enabled" for an arm, and Named the values that this names outright.
	Condition string
	Named     []string
	// Lines are those on which the block's own text and actions stand.
	Lines []int
}

// Outline lists the blocks of a template file. It is empty for one that does not parse.
func Outline(file *source.File) []BlockOutline {
	units, _ := parseUnits("", file.Text, nil, true)
	var blocks []BlockOutline
	var add func(BlockOutline, *parse.ListNode)
	add = func(b BlockOutline, list *parse.ListNode) {
		b.Path, b.At = file.Path, source.Place{File: file, Offset: b.Offset}
		for _, node := range nodesOf(list) {
			at := source.Place{File: file, Offset: int(node.Position())}
			if text, ok := node.(*parse.TextNode); ok {
				for i, line := range strings.Split(string(text.Text), "\n") {
					if strings.TrimSpace(line) != "" {
						b.Lines = append(b.Lines, at.Line()+i)
					}
				}
				continue
			}
			b.Lines = append(b.Lines, at.Line())
			if keyword, branch := branchOf(node); branch != nil {
				arm := BlockOutline{Block: Block{Offset: int(branch.Pos), Arm: Then}, Condition: keyword + " " + branch.Pipe.String()}
				for _, match := range namedValue.FindAllStringSubmatch(arm.Condition, -1) {
					arm.Named = append(arm.Named, match[1])
				}
				add(arm, branch.List)
				arm.Arm = Else
				add(arm, branch.ElseList)
			}
		}
		blocks = append(blocks, b)
	}
	for _, name := range slices.Sorted(maps.Keys(units)) {
		// What stands outside the defines of a partial never runs.
		if root := units[name].tree.Root; name != "" || !strings.HasPrefix(filepath.Base(file.Path), "_") {
			add(BlockOutline{Block: Block{Offset: int(root.Pos)}}, root)
		}
	}
	slices.SortStableFunc(blocks, func(a, b BlockOutline) int { return a.Offset - b.Offset })
	return blocks
}

var namedValue = regexp.MustCompile(`\.Values\.([\w.]+)`)

func nodesOf(list *parse.ListNode) []parse.Node {
	if list == nil {
		return nil
	}
	return list.Nodes
}

func branchOf(node parse.Node) (string, *parse.BranchNode) {
	switch node := node.(type) {
	case *parse.IfNode:
		return "if", &node.BranchNode
	case *parse.WithNode:
		return "with", &node.BranchNode
	case *parse.RangeNode:
		return "range", &node.BranchNode
	}
	return "", nil
}
