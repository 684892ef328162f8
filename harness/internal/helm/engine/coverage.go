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

// A Coverage is what a render reached.
type Coverage struct {
	// SkipConditions, if set before the render, leaves Conditions empty. Such renders share their calls, so
	// they are several times as fast.
	SkipConditions bool

	Ran map[Block]bool
	// Reads lists each value that was asked for, once.
	Reads []*ValueRead
	// Conditions holds the values that each condition read, by its Then block.
	Conditions map[Block][]*ValueRead
	// Whole holds the paths of the maps that were taken as a whole.
	Whole map[string]bool

	paths map[identity]fieldpath.Path
	known map[readKey]*ValueRead
	// These logs hold repeats too. A cached call keeps its part of them.
	reads  []*ValueRead
	blocks []Block
}

// A ValueRead is one value that templates asked for.
type ValueRead struct {
	Path fieldpath.Path
	Data any
}

type readKey struct {
	mapping identity
	key     string
}

func (c *Coverage) start(values map[string]any) {
	*c = Coverage{
		SkipConditions: c.SkipConditions, Ran: map[Block]bool{}, Conditions: map[Block][]*ValueRead{}, Whole: map[string]bool{},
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
	if !c.SkipConditions {
		c.reads = append(c.reads, read)
	}
}

// ran records a block of a frame. Since is where the logs stood before its condition ran.
func (c *Coverage) ran(f *frame, node parse.Node, arm Arm, since logPosition) {
	file := f.unit.file
	if file == nil {
		return
	}
	block := Block{file.Path, int(node.Position()), arm}
	c.Ran[block] = true
	if c.SkipConditions {
		c.blocks = append(c.blocks, block)
	}
	if arm == Body {
		return
	}
	block.Arm = Then
	for _, read := range c.reads[since.reads:] {
		if mapping, _ := read.Data.(map[string]any); (len(mapping) == 0 || read == c.reads[len(c.reads)-1]) && !slices.Contains(c.Conditions[block], read) {
			c.Conditions[block] = append(c.Conditions[block], read)
		}
	}
}

// A logPosition is the lengths of a coverage's logs.
type logPosition struct{ reads, blocks int }

// position is zero for a render without coverage.
func (c *Coverage) position() logPosition {
	if c == nil {
		return logPosition{}
	}
	return logPosition{len(c.reads), len(c.blocks)}
}

// A callCoverage is what one call has added to the logs.
type callCoverage struct {
	reads  []*ValueRead
	blocks []Block
}

// since returns what has been logged after a position, with each block once.
func (c *Coverage) since(start logPosition) (call callCoverage) {
	if c == nil {
		return call
	}
	seen := map[Block]bool{}
	for _, block := range c.blocks[start.blocks:] {
		if !seen[block] {
			seen[block] = true
			call.blocks = append(call.blocks, block)
		}
	}
	c.blocks = append(c.blocks[:start.blocks], call.blocks...)
	call.reads = c.reads[start.reads:]
	return call
}

// replay records a cached call as if it had run.
func (c *Coverage) replay(call callCoverage) {
	if c == nil {
		return
	}
	c.reads = append(c.reads, call.reads...)
	c.blocks = append(c.blocks, call.blocks...)
	for _, block := range call.blocks {
		c.Ran[block] = true
	}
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

// Outline lists the blocks of a template, or of a file that goes through tpl. It is empty for one that does not parse.
func Outline(file *source.File) []BlockOutline {
	trees := Trees(file)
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
	for _, name := range slices.Sorted(maps.Keys(trees)) {
		// What stands outside the defines of a partial never runs.
		if root := trees[name].Root; name != "" || !file.IsTemplate || !strings.HasPrefix(filepath.Base(file.Path), "_") {
			add(BlockOutline{Block: Block{Offset: int(root.Pos)}}, root)
		}
	}
	slices.SortStableFunc(blocks, func(a, b BlockOutline) int { return a.Offset - b.Offset })
	return blocks
}

// BlockAt returns the innermost block that holds a place in a template.
func BlockAt(at source.Place) (found Block) {
	for _, b := range Outline(at.File) {
		if slices.Contains(b.Lines, at.Line()) && b.Offset <= at.Offset {
			found = b.Block
		}
	}
	return found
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
