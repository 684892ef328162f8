package source

import (
	"errors"
	"io"
	"regexp"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Documents returns the syntax of the file's documents, as far as they parse.
func (f *File) Documents() (roots []*yaml.Node, err error) {
	for decoder := yaml.NewDecoder(strings.NewReader(f.Text)); ; {
		var root yaml.Node
		if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return roots, err
		}
		roots = append(roots, &root)
	}
}

// nodeAt returns the innermost node that starts at an offset, or nil.
func (f *File) nodeAt(offset int) (found *yaml.Node) {
	nodes, _ := f.Documents() // a document that does not parse has no nodes
	for {
		before := sort.Search(len(nodes), func(i int) bool { return f.AtNode(nodes[i]).Offset > offset })
		if before == 0 {
			return found
		}
		node := nodes[before-1]
		if node.Kind != yaml.DocumentNode && f.AtNode(node).Offset == offset {
			found = node
		}
		nodes = node.Content
	}
}

// The YAML library keeps no ends, so these patterns find them. Each matches at the start of a text.
const gapPattern = `(?:\s|#[^\r\n]*)*`

var (
	// A node starts with its anchor and its tag, if it has them.
	yamlProperties  = regexp.MustCompile(`^(?:&[\w-]+|![^\s,\]}]*)(?:` + gapPattern + `(?:&[\w-]+|![^\s,\]}]*))?`)
	yamlGap         = regexp.MustCompile(`^` + gapPattern)
	yamlQuoted      = regexp.MustCompile(`^(?s:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')`)
	yamlBlockHeader = regexp.MustCompile(`^[|>][^\r\n]*`)
	yamlRestOfLine  = regexp.MustCompile(`^[ \t]*`)
	yamlFlowClose   = regexp.MustCompile(`^(?:[\s,]|#[^\r\n]*[\r\n])*[\]}]`)
)

// NodeEnd returns the offset after a node that was parsed from the file's text. A comment or a line break after
// its last value is no part of it. Known is false for an empty value, which has no text.
func (f *File) NodeEnd(node *yaml.Node) (end int, known bool) {
	start := f.AtNode(node).Offset
	content := start
	if node.Anchor != "" || node.Style&yaml.TaggedStyle != 0 {
		content, _ = f.after(yamlProperties, content)
		content, _ = f.after(yamlGap, content)
	}
	switch {
	case node.Kind == yaml.AliasNode:
		return f.afterWords("*"+node.Value, start)
	case node.Kind != yaml.ScalarNode:
		return f.collectionEnd(node, content)
	case node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		return f.after(yamlQuoted, content)
	case node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		content, _ = f.after(yamlBlockHeader, content)
		end, known = f.afterWords(node.Value, content)
		if known {
			end, _ = f.after(yamlRestOfLine, end)
		}
		return end, known
	}
	return f.afterWords(node.Value, content)
}

// collectionEnd takes the offset after the node's anchor and tag.
func (f *File) collectionEnd(node *yaml.Node, content int) (end int, known bool) {
	if len(node.Content) == 0 {
		return f.after(yamlFlowClose, min(content+len("{"), len(f.Text)))
	}
	last := node.Content[len(node.Content)-1]
	end, known = f.NodeEnd(last)
	// The library places an empty value right after its ":" or "-".
	if at := f.AtNode(last).Offset; last.Tag == "!!null" && last.Value == "" && last.Anchor == "" && last.Style == 0 && at > 0 {
		end, known = at, f.Text[at-1] == ':' || f.Text[at-1] == '-'
	}
	// The map in [a: b] has no braces.
	if known && node.Style&yaml.FlowStyle != 0 && f.AtNode(node.Content[0]).Offset > content {
		return f.after(yamlFlowClose, end)
	}
	return end, known
}

// after returns the offset after a pattern, or the same offset if the pattern is not there.
func (f *File) after(pattern *regexp.Regexp, offset int) (end int, matches bool) {
	match := pattern.FindStringIndex(f.Text[offset:])
	if match == nil {
		return offset, false
	}
	return offset + match[1], true
}

// afterWords passes over a scalar that has no escapes. Only its white space can differ from what is written.
func (f *File) afterWords(value string, offset int) (end int, matches bool) {
	isSpace := func(r rune) bool { return strings.ContainsRune(" \t\r\n\u0085\u2028\u2029", r) }
	rest := f.Text[offset:]
	for word := range strings.FieldsFuncSeq(value, isSpace) {
		rest, matches = strings.CutPrefix(strings.TrimLeftFunc(rest, isSpace), word)
		if !matches {
			break
		}
	}
	return len(f.Text) - len(rest), matches
}
