package suite

import (
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/decode"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/spelling"
)

// The limits of a config. Cases are counted for each chart, before exclusions, and before any is made.
const (
	maxCases = 100_000
	maxAxes  = 100

	tooManyCases = "the config makes more than %d cases for a chart; use fewer axes, or several configs"
)

// An axis is a values path with the values to try, or a name with a choice of value files.
type axis struct {
	name    string
	ofFiles bool
	choices []choice
	byLabel map[string]int
}

type choice struct {
	name   string // in the names of cases
	layers []*values.Layer
}

// A cell holds the index of one choice for each axis.
type cell []int

// A cellFilter holds the choices that it accepts, by the index of the axis.
type cellFilter map[int][]int

func (f cellFilter) matches(c cell) bool {
	for axis, accepted := range f {
		if !slices.Contains(accepted, c[axis]) {
			return false
		}
	}
	return true
}

func (c *config) readMatrix(node decode.Node) []axis {
	var axes []axis
	size := 1
	for _, entry := range node.Entries() {
		a := c.readAxis(entry)
		if len(a.choices) == 0 {
			entry.Failf("the axis %s has no values", a.name)
		}
		if size *= len(a.choices); c.cellsRead+size > maxCases {
			node.Failf(tooManyCases, maxCases)
		} else if len(axes) == maxAxes {
			node.Failf("the matrix has more than %d axes", maxAxes)
		}
		if node.Err() != nil {
			return nil
		}
		axes = append(axes, a)
	}
	c.cellsRead += size
	return axes
}

// checkSize counts the versions too, which are known only once the whole config is read.
func (c *config) checkSize() error {
	total := 0
	for _, d := range c.cases {
		settings := c.settings.with(d.settings)
		size := max(len(settings.KubeVersions), 1) * max(len(settings.HelmVersions), 1)
		for _, a := range d.axes {
			size *= len(a.choices)
		}
		if total += size; total > maxCases {
			return source.Errorf(d.at, tooManyCases, maxCases)
		}
	}
	return nil
}

func (c *config) readAxis(node decode.Node) axis {
	a := axis{name: node.Name(), ofFiles: node.IsMap(), byLabel: map[string]int{}}
	var labels []string
	add := func(at decode.Node, label string, layers ...*values.Layer) {
		if _, taken := a.byLabel[label]; taken {
			at.Failf("the axis %s has this value twice", a.name)
		}
		a.byLabel[label], labels, a.choices = len(labels), append(labels, label), append(a.choices, choice{layers: layers})
	}
	if a.ofFiles {
		for _, files := range node.Entries() {
			add(files, escape(files.Name()), c.readValueFiles(files)...)
		}
	} else {
		for _, item := range node.Items() {
			assignment := values.Assignment{Path: valuesPath(node), Value: item.Data(), Entry: item.Entry}
			add(item, valueLabel(assignment.Value), values.Assigned(node.File(), []values.Assignment{assignment}))
		}
	}
	for i, name := range apartInAnyCase(labels) {
		a.choices[i].name = name
	}
	return a
}

// find returns the index of the choice that a filter names, or -1.
func (a axis) find(value decode.Node) int {
	label := valueLabel(value.Data())
	if a.ofFiles {
		label = escape(value.Text())
	}
	if i, found := a.byLabel[label]; found {
		return i
	}
	return -1
}

// readFilter reads a map from axes to one of their values, or to a list of them.
func (d *definition) readFilter(node decode.Node) cellFilter {
	var names []string
	for _, a := range d.axes {
		names = append(names, a.name)
	}
	filter := cellFilter{}
	for _, entry := range node.Entries() {
		i := slices.Index(names, entry.Name())
		if i < 0 {
			entry.Failf("the matrix has no axis %q%s", entry.Name(), spelling.Suggest(entry.Name(), names))
			continue
		}
		wanted := []decode.Node{entry}
		if entry.IsList() && (d.axes[i].ofFiles || d.axes[i].find(entry) < 0) {
			wanted = entry.Items()
		}
		filter[i] = nil
		for _, value := range wanted {
			found := d.axes[i].find(value)
			if found < 0 {
				value.Failf("the axis %s has no such value", entry.Name())
			}
			filter[i] = append(filter[i], found)
		}
	}
	return filter
}

// cells lists the matrix without its exclusions. With no matrix there is one cell.
func (d *definition) cells() []cell {
	cells := []cell{nil}
	for _, a := range d.axes {
		var longer []cell
		for _, c := range cells {
			for i := range a.choices {
				longer = append(longer, append(slices.Clip(c), i))
			}
		}
		cells = longer
	}
	return slices.DeleteFunc(cells, func(c cell) bool {
		return slices.ContainsFunc(d.exclude, func(f cellFilter) bool { return f.matches(c) })
	})
}

// nameOf sorts the axes, so that reordering them in the config renames nothing.
func (d *definition) nameOf(c cell) string {
	if len(d.axes) == 0 {
		return d.name
	}
	var parts [][]string
	for i, a := range d.axes {
		parts = append(parts, []string{escape(a.name), a.choices[c[i]].name})
	}
	slices.SortFunc(parts, slices.Compare)
	var pairs []string
	for _, part := range parts {
		pairs = append(pairs, strings.Join(part, "="))
	}
	return d.name + "/" + segment(strings.Join(pairs, ","))
}

// layersOf applies the axes in the order in which they are written.
func (d *definition) layersOf(c cell) []*values.Layer {
	var layers []*values.Layer
	for i, a := range d.axes {
		layers = append(layers, a.choices[c[i]].layers...)
	}
	return layers
}
