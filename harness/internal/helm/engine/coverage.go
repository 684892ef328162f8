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
	log   []*ValueRead // every read, repeats too
}

// A ValueRead is one value that templates asked for.
type ValueRead struct {
	Path fieldpath.Path
	Data any
	// Literals are the strings that templates compared it with.
	Literals []string
}

type readKey struct {
	mapping identity
	key     string
}

func (c *Coverage) start(values map[string]any) {
	*c = Coverage{
		Ran: map[Block]bool{}, Conditions: map[Block][]*ValueRead{}, Whole: map[string]bool{},
		paths: map[identity]fieldpath.Path{}, known: map[readKey]*ValueRead{},
	}
	fieldpath.Walk(values, func(path fieldpath.Path, data any) bool {
		mapping, _ := data.(map[string]any)
		if known, seen := c.paths[identify(mapping)]; mapping != nil && (!seen || len(path) < len(known)) {
			c.paths[identify(mapping)] = slices.Clone(path)
		}
		return mapping != nil
	})
}

func (c *Coverage) read(mapping map[string]any, key string, data any) {
	read := c.known[readKey{identify(mapping), key}]
	if read == nil {
		parent, inValues := c.paths[identify(mapping)]
		if !inValues {
			return
		}
		read = &ValueRead{Path: parent.Key(key), Data: data}
		c.known[readKey{identify(mapping), key}], c.Reads = read, append(c.Reads, read)
	}
	c.note(read)
}

func (c *Coverage) note(read *ValueRead) {
	const recent = 32
	c.log = append(c.log, read)
	c.Last = c.log[max(len(c.log)-recent, 0):]
}

// compared notes the constants that a value which was just read is being compared with.
func (c *Coverage) compared(nodes []parse.Node, args []value) {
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
	for _, read := range slices.Backward(c.Last) {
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

// ran records a block of a frame. Since is the length of the log before its condition ran.
func (c *Coverage) ran(f *frame, node parse.Node, arm Arm, since int) {
	t := f.unit.template
	if t == nil {
		return
	}
	block := Block{t.File.Path, int(node.Position()), arm}
	c.Ran[block] = true
	if arm == Body {
		return
	}
	block.Arm = Then
	for _, read := range c.log[since:] {
		if mapping, _ := read.Data.(map[string]any); (len(mapping) == 0 || read == c.log[len(c.log)-1]) && !slices.Contains(c.Conditions[block], read) {
			c.Conditions[block] = append(c.Conditions[block], read)
		}
	}
}

// logLength is 0 for a render without coverage.
func (c *Coverage) logLength() int {
	if c == nil {
		return 0
	}
	return len(c.log)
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
