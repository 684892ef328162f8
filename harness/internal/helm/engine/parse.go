package engine

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"text/template"
	"text/template/parse"

	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A Template is one file of a chart's templates folder, under the name that Helm gives it.
type Template struct {
	Name  string // app/charts/redis/templates/service.yaml
	Chart string // app/charts/redis
	File  *source.File
	Owner Owner
	Helm4 bool // it may call the functions that Helm 4 adds

	// mu is held while the file is parsed.
	mu       sync.Mutex
	units    map[string]*unit
	err      error
	basePath string
}

// An Owner says what kind of chart a template belongs to.
type Owner uint8

// The owners. The lines of a library from elsewhere are seldom the ones to change.
const (
	Application Owner = iota
	OwnLibrary
	ForeignLibrary
)

// A unit is something that can be called by name: a file, a define, or the text given to tpl.
type unit struct {
	tree     *parse.Tree
	text     string    // what the tree's positions count in
	template *Template // nil for the text given to tpl
	// file holds the text. For that of tpl it is nil, unless one of the chart's other files has just that text.
	file *source.File
	// isGeneric says that it is a define which only works on its argument: it writes no text, and names no value.
	isGeneric func() bool
}

func newUnit(tree *parse.Tree, text string, t *Template) *unit {
	u := &unit{tree: tree, text: text, template: t}
	if t != nil {
		u.file = t.File
	}
	u.isGeneric = sync.OnceValue(func() bool {
		return t != nil && !u.isFile() && !writesText(tree.Root) && !strings.Contains(tree.Root.String(), ".Values")
	})
	return u
}

func writesText(list *parse.ListNode) bool {
	return slices.ContainsFunc(nodesOf(list), func(node parse.Node) bool {
		if _, branch := branchOf(node); branch != nil {
			return writesText(branch.List) || writesText(branch.ElseList)
		}
		text, isText := node.(*parse.TextNode)
		return isText && strings.TrimSpace(string(text.Text)) != ""
	})
}

func (u *unit) isFile() bool { return u.template != nil && u.tree.Name == u.template.Name }

// A Set is the templates of a chart and of its enabled subcharts. It is safe for concurrent renders.
type Set struct {
	templates []*Template // in the order of execution
	units     map[string]*unit
	cache     *Cache
}

// A Cache holds the results of pure, costly work that the renders of one chart share.
type Cache struct {
	decoded     memo.Cache[string, map[string]any]
	comparisons memo.Cache[[2]string, bool]
	patterns    memo.Cache[string, *regexp.Regexp]
	tpl         memo.Cache[string, map[string]*unit]
	yaml        memo.Cache[string, string]
	syntax      memo.Cache[string, parsedYAML]
	builtins    memo.Cache[string, *template.Template]
	// coveredCalls also know the blocks that each call ran.
	calls, coveredCalls atomic.Pointer[callCache]
	reruns              atomic.Pointer[rerunCache]
}

// Clear drops what holds on to templates and their output.
func (c *Cache) Clear() {
	c.calls.Store(nil)
	c.coveredCalls.Store(nil)
	c.reruns.Store(nil)
	c.decoded.Clear()
	c.tpl.Clear()
	c.yaml.Clear()
	c.syntax.Clear()
}

// NewSet parses the templates that are not parsed yet, and settles which define of each name wins.
func NewSet(templates []*Template, cache *Cache) (*Set, error) {
	// Helm goes from the deepest and last path to the first, so a parent's define replaces a subchart's.
	templates = slices.SortedFunc(slices.Values(templates), func(a, b *Template) int {
		return cmp.Or(strings.Count(b.Name, "/")-strings.Count(a.Name, "/"), strings.Compare(b.Name, a.Name))
	})
	set := &Set{templates: templates, units: map[string]*unit{}, cache: cache}
	for _, t := range templates {
		t.parse()
		if t.err != nil {
			line, message := splitParseError(t.err)
			at := t.File.At(line, 1)
			at.Offset += max(strings.Index(at.LineText(), "{{"), 0)
			return nil, &Error{At: at, Message: message}
		}
		for name, u := range t.units {
			if set.units[name] == nil || !u.empty() {
				set.units[name] = u
			}
		}
	}
	return set, nil
}

func (t *Template) parse() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.parseLocked()
}

// Prewarm parses the file ahead of NewSet. It returns at once if another goroutine has begun that.
func (t *Template) Prewarm() {
	if t.mu.TryLock() {
		defer t.mu.Unlock()
		t.parseLocked()
	}
}

func (t *Template) parseLocked() {
	if t.units == nil && t.err == nil {
		t.basePath = path.Join(t.Chart, "templates")
		t.units, t.err = parseUnits(t.Name, t.File.Text, t, t.Helm4)
	}
}

// Trees parses a template file. The file's own tree has the name "", and each define has its name. There are none
// if it does not parse.
func Trees(file *source.File) map[string]*parse.Tree {
	units, _ := parseUnits("", file.Text, nil, true)
	trees := map[string]*parse.Tree{}
	for name, u := range units {
		trees[name] = u.tree
	}
	return trees
}

func (u *unit) empty() bool { return parse.IsEmptyTree(u.tree.Root) }

func parseUnits(name, text string, t *Template, helm4 bool) (map[string]*unit, error) {
	if strings.Count(text, "{{") > maxActions { // the parser's stack grows with their nesting
		return nil, fmt.Errorf("there are more than %d actions in one template", maxActions)
	}
	trees, err := parse.Parse(name, text, "", "", functionNames(helm4))
	if err != nil {
		return nil, err
	}
	units := make(map[string]*unit, len(trees))
	for name, tree := range trees {
		units[name] = newUnit(tree, text, t)
	}
	return units, nil
}

var parseError = regexp.MustCompile(`(?s)^template: .*?:(\d+): (.*?)(?: started at .*:(\d+))?$`)

func splitParseError(err error) (line int, message string) {
	match := parseError.FindStringSubmatch(err.Error())
	if match == nil {
		return 1, err.Error()
	}
	line, _ = strconv.Atoi(cmp.Or(match[3], match[1])) // the pattern admits only digits
	if match[2] == "unexpected EOF" {
		return line, "unexpected end of file: an if, range, with or define has no {{ end }}"
	}
	return line, match[2]
}
