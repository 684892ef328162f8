package sample

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/memo"
)

// comments finds the examples in a values.yaml.
type comments struct {
	layer *values.Layer
	lines []commentLine
	found memo.Map[string, example]
}

// A commentLine is a line as it would read without its comment sign.
type commentLine struct {
	text      string
	isComment bool
}

func (l commentLine) indent() int { return len(l.text) - len(strings.TrimLeft(l.text, " ")) }

func (l commentLine) startsWith(key string) bool {
	return l.isComment && strings.HasPrefix(strings.TrimSpace(l.text), key+":")
}

type example struct {
	data   any
	exists bool
}

var (
	lineEnd     = regexp.MustCompile(`\r\n?|\n`)
	commentSign = regexp.MustCompile(`^(\s*)#+ ?`)
	// description is what helm-docs and Bitnami's generator start one with.
	description = regexp.MustCompile(`^\s*(?:--(?: |$)|@)`)
	gap         = regexp.MustCompile(`^[A-Z]\w* .* .*\.$|^<|^\.\.\.$|(?i:x\.x|xxx)`)
	// prose is a sentence that reads as a key.
	prose = regexp.MustCompile(`\s|^(?i:examples?|e\.?g\.?|note|ref|see|todo|default|warning|https?)$`)
)

func newComments(layer *values.Layer) *comments {
	c := &comments{layer: layer}
	if layer.File == nil {
		return c
	}
	for _, line := range lineEnd.Split(layer.File.Text, -1) {
		c.lines = append(c.lines, commentLine{commentSign.ReplaceAllString(line, "$1"), commentSign.MatchString(line)})
	}
	return c
}

// exampleOf returns what the comments show for a path: beside its key, in the example of a value above it, or as a key
// that is commented out.
func (c *comments) exampleOf(path fieldpath.Path) (data any, exists bool) {
	if len(path) == 0 || len(c.lines) == 0 {
		return nil, false
	}
	found := c.found.Get(path.String(), func() (found example) {
		if standard, isDeclared := Get(c.layer.Data, path); isDeclared && !IsEmpty(standard) {
			return found
		} else if line, isWritten := c.lineOf(path); isWritten {
			return c.beside(line, path.Last().Key)
		}
		above, _ := c.exampleOf(path.Parent())
		if found.data, found.exists = Get(above, path[len(path)-1:]); found.exists || path.Last().IsIndex {
			return found
		}
		return c.commentedOut(path)
	})
	return found.data, found.exists
}

// lineOf counts from 0.
func (c *comments) lineOf(path fieldpath.Path) (line int, isWritten bool) {
	if slices.ContainsFunc(path, func(step fieldpath.Step) bool { return step.IsIndex }) {
		return 0, false
	}
	at, isDeclared := c.layer.Locate(path, 0)
	return at.Line() - 1, isDeclared && at.Line() > 0 && at.Line() <= len(c.lines)
}

// beside reads the comments just above and below a key.
func (c *comments) beside(line int, key string) example {
	first := line
	for first > 0 && c.lines[first-1].isComment {
		first--
	}
	below := c.blockFrom(line + 1)
	for i := first; i <= line+len(below); i++ {
		if c.lines[i].startsWith(key) {
			if found := parseBlock(c.blockFrom(i), key); !IsEmpty(found.data) {
				return found
			}
		}
	}
	// A sentence such as "For example" may come first.
	if len(below) > 0 && !strings.Contains(below[0], ":") && !strings.HasPrefix(strings.TrimSpace(below[0]), "-") {
		below = below[1:]
	}
	found := parseBlock(append([]string{strings.Repeat(" ", c.lines[line].indent()) + key + ":"}, below...), key)
	if !shapeOf(found.data).isCollection() {
		return example{}
	}
	return found
}

// commentedOut looks for a key among the comments in its parent's section.
func (c *comments) commentedOut(path fieldpath.Path) example {
	start, parentIndent, indent := 0, -1, 0
	if len(path) > 1 {
		line, isWritten := c.lineOf(path.Parent())
		if !isWritten {
			return example{}
		}
		// An example of the whole parent may show more keys than its default has.
		if data, isShown := Get(c.beside(line, path.Parent().Last().Key).data, path[len(path)-1:]); isShown {
			return example{data, true}
		}
		start, parentIndent = line+1, c.lines[line].indent()
		indent = parentIndent + 2
	}
	for i := start; i < len(c.lines); i++ {
		line := c.lines[i]
		if !line.isComment && strings.TrimSpace(line.text) != "" && line.indent() <= parentIndent {
			break
		}
		// People are not exact about the space after the comment sign.
		if off := line.indent() - indent; line.startsWith(path.Last().Key) && off >= -1 && off <= 1 {
			return example{parseBlock(c.blockFrom(i), path.Last().Key).data, true}
		}
	}
	return example{}
}

// blockFrom lists the comment lines from one on, up to the description of the next key.
func (c *comments) blockFrom(start int) (block []string) {
	const longest = 80
	for _, line := range c.lines[start:min(start+longest, len(c.lines))] {
		if !line.isComment || description.MatchString(line.text) {
			break
		}
		block = append(block, line.text)
	}
	return block
}

// parseBlock parses as many lines as belong to the key on the first.
func parseBlock(lines []string, key string) example {
	for end := len(lines); end > 0; end-- {
		var data map[string]any
		if yaml.Unmarshal([]byte(strings.Join(lines[:end], "\n")), &data) == nil && len(data) == 1 && !isProse(data[key]) {
			return example{data[key], true}
		}
	}
	return example{}
}

func isProse(data any) (found bool) {
	fieldpath.Walk(data, func(path fieldpath.Path, _ any) bool {
		found = found || len(path) == 1 && prose.MatchString(path[0].Key)
		return true
	})
	return found
}

func hasNumbersAsKeys(data any) bool {
	entries, _ := data.(map[string]any)
	return slices.ContainsFunc(slices.Collect(maps.Keys(entries)), versionLike.MatchString)
}

// hasGaps reports whether an example leaves something for the reader to fill in.
func hasGaps(data any) (found bool) {
	fieldpath.Walk(data, func(path fieldpath.Path, value any) bool {
		word, _ := value.(string)
		found = found || value == nil || value == "" && path.Last().Key == "name" || gap.MatchString(word) || strings.ContainsAny(path.Last().Key, " <")
		return true
	})
	return found || IsEmpty(data)
}
