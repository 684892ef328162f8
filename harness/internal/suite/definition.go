package suite

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/lint"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/chartrig/chartrig/harness/internal/assert"
	"github.com/chartrig/chartrig/harness/internal/decode"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/spelling"
)

// A definition is one entry of "cases", which a matrix and versions multiply.
type definition struct {
	name     string
	at       source.Place
	settings Settings
	axes     []axis
	exclude  []cellFilter
	snapshot bool
	asserts  []conditional[*assert.Assertion]
	expect   []conditional[Expectation] // nil when the key is absent
}

// A conditional applies to some cells of a matrix, and to some charts of a glob.
type conditional[T any] struct {
	item   T
	when   cellFilter
	charts []string
}

func (c *config) readDefinition(node decode.Node) *definition {
	d := &definition{at: node.Place(), snapshot: true}
	// These three refer to the matrix, which may be written after them.
	var exclude, asserts, expect []decode.Node
	fields := c.settingsFields(&d.settings)
	maps.Copy(fields, decode.Fields{
		"name":     decode.Into(&d.name, decode.Node.Text),
		"snapshot": decode.Into(&d.snapshot, decode.Node.Bool),
		"matrix":   decode.Into(&d.axes, c.readMatrix),
		"exclude":  decode.Into(&exclude, decode.Node.Items),
		"asserts":  decode.Into(&asserts, decode.Node.Items),
		"expect": func(n decode.Node) {
			expect, d.expect = n.Items(), []conditional[Expectation]{}
		},
	})
	node.Fields(fields)
	if d.name = caseName(d.name); d.name == "" {
		node.Failf("the case needs a name")
	}
	for _, item := range exclude {
		d.exclude = append(d.exclude, d.readFilter(item))
	}
	if node.Err() == nil && len(d.cells()) == 0 {
		node.Failf("exclude leaves no cell of the matrix")
	}
	d.asserts = c.readAsserts(d, asserts)
	for _, item := range expect {
		d.expect = append(d.expect, c.readExpectation(d, item))
	}
	return d
}

// readAsserts reads those of a case or, with no definition, those of the whole config.
func (c *config) readAsserts(d *definition, nodes []decode.Node) []conditional[*assert.Assertion] {
	var asserts []conditional[*assert.Assertion]
	for _, item := range nodes {
		var a conditional[*assert.Assertion]
		fields := conditionFields(c, d, &a)
		if d == nil {
			fields["when"] = func(n decode.Node) { n.Failf("when picks cells of a matrix, so it belongs in the asserts of a case") }
		}
		a.item = assert.Parse(item, fields)
		asserts = append(asserts, a)
	}
	return asserts
}

// conditionFields refuses a condition that nothing meets, since what it guards could never fail.
func conditionFields[T any](c *config, d *definition, into *conditional[T]) decode.Fields {
	return decode.Fields{
		"when": func(n decode.Node) {
			if into.when = d.readFilter(n); n.Err() == nil && !slices.ContainsFunc(d.cells(), into.when.matches) {
				n.Failf("every cell that this picks is excluded")
			}
		},
		"charts": func(n decode.Node) {
			into.charts = n.Texts()
			if !c.forAnyChart && !c.hasReleases && !slices.ContainsFunc(c.charts, func(path string) bool { return into.appliesTo(path) }) {
				n.Failf("none of the config's charts has such a folder name")
			}
		},
	}
}

func (c conditional[T]) appliesTo(chartPath string) bool {
	return c.charts == nil || slices.ContainsFunc(c.charts, func(pattern string) bool {
		return doublestar.MatchUnvalidated(pattern, filepath.Base(source.Absolute(chartPath)))
	})
}

// AssertionRule is what an expectation calls a failed assertion.
const AssertionRule = "assertion"

func (c *config) readExpectation(d *definition, node decode.Node) conditional[Expectation] {
	e := conditional[Expectation]{item: Expectation{At: node.Place()}}
	fields := conditionFields(c, d, &e)
	maps.Copy(fields, decode.Fields{
		"rule":   decode.Into(&e.item.Rule, readRule),
		"file":   decode.Into(&e.item.File, decode.Node.Text),
		"line":   decode.Into(&e.item.Line, decode.Node.Int),
		"object": decode.Into(&e.item.Object, decode.Node.Text),
		"path":   decode.Into(&e.item.Path, decode.Node.Text),
	})
	node.Fields(fields)
	if e.item.Rule == "" {
		node.Failf("an expectation needs a rule")
	}
	return e
}

func readRule(node decode.Node) string {
	known := append(rules.IDs(), AssertionRule)
	if !slices.Contains(known, node.Text()) && !lint.IsCustomID(node.Text()) {
		node.Failf("there is no rule %q%s", node.Text(), spelling.Suggest(node.Text(), known))
	}
	return node.Text()
}
