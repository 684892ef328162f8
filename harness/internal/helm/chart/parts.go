package chart

import (
	"cmp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/sdk"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A Part is the chart itself, or one of its subcharts under one alias.
type Part struct {
	Name, Version, AppVersion string
	Folder                    string
	// Prefix is where its values lie among those of the root chart.
	Prefix    fieldpath.Path
	Templates []*source.File
	Defaults  *values.Layer
	// Schema and Readme are nil if it has no such file.
	Schema, Readme *source.File
	IsLibrary      bool
	// IsOwn says that it is written in the chart's repository, and not fetched from a chart repository.
	IsOwn bool
	// Switches holds, for the part and each subchart above it, the values that enable it. Of each list, the
	// first that is a boolean decides.
	Switches [][]fieldpath.Path

	loaded *loadedChart
}

// FileNames lists what the part's .Files holds.
func (p Part) FileNames() (names []string) {
	for _, file := range p.loaded.tree.Files {
		names = append(names, file.Name)
	}
	return names
}

// File returns one of those, or nil.
func (p Part) File(name string) *source.File {
	if !slices.ContainsFunc(p.loaded.tree.Files, func(file *sdk.File) bool { return file.Name == name }) {
		return nil
	}
	return p.loaded.file(name)
}

// FileWithText returns the first file with some text that .Files holds in any own part, or nil.
func FileWithText(parts []Part, text string) *source.File {
	for _, part := range parts {
		for _, file := range part.loaded.tree.Files {
			if part.IsOwn && string(file.Data) == text {
				return part.loaded.file(file.Name)
			}
		}
	}
	return nil
}

// Parts lists the chart and all its subcharts, enabled or not. A chart comes before its subcharts.
func (c *Chart) Parts() []Part { return c.parts(c.Tree, Part{Name: c.Name(), IsOwn: true}) }

func (c *Chart) parts(tree *sdk.Tree, part Part) []Part {
	loaded := c.charts.of(tree)
	part.Version, part.AppVersion = tree.Metadata.Version, tree.Metadata.AppVersion
	part.Folder, part.loaded = loaded.folder, loaded
	part.Defaults = loaded.defaults
	part.Schema = loaded.file(SchemaFile)
	part.Readme = loaded.file("README.md")
	part.IsLibrary = strings.EqualFold(tree.Metadata.Type, "library")
	for _, template := range tree.Templates {
		part.Templates = append(part.Templates, loaded.file(template.Name))
	}
	parts := []Part{part}
	for _, sub := range tree.Dependencies() {
		declarations := slices.DeleteFunc(slices.Clone(tree.Metadata.Dependencies), func(d *sdk.Dependency) bool { return d.Name != sub.Name() })
		if len(declarations) == 0 {
			declarations = []*sdk.Dependency{{Name: sub.Name()}}
		}
		for _, d := range declarations {
			below := part.below(d, c.charts.of(sub).origin)
			below.IsOwn = below.IsOwn || part.IsOwn && c.isSuppliedLibrary(sub)
			parts = append(parts, c.parts(sub, below)...)
		}
	}
	return parts
}

// isSuppliedLibrary reports whether Options.Dependencies has put a library of the chart's own Git repository in the
// place of its published copy.
func (c *Chart) isSuppliedLibrary(tree *sdk.Tree) bool {
	folder := c.charts.of(tree).folder
	if c.options.Dependencies[tree.Name()] != folder || !strings.EqualFold(tree.Metadata.Type, "library") || !IsChart(folder) {
		return false
	}
	ofChart, inRepository := source.RepositoryOf(c.Path)
	ofLibrary, _ := source.RepositoryOf(folder)
	return inRepository && ofChart == ofLibrary
}

// below starts the part for one of this part's dependencies.
func (p Part) below(d *sdk.Dependency, from origin) Part {
	var switches []fieldpath.Path
	for _, condition := range sdk.Conditions(d) {
		switches = append(switches, p.Prefix.Key(strings.Split(condition, ".")...))
	}
	for _, tag := range d.Tags {
		switches = append(switches, fieldpath.Keys(sdk.TagsKey, tag))
	}
	name := cmp.Or(d.Alias, d.Name)
	isLocal := d.Repository == "" || strings.HasPrefix(d.Repository, "file://")
	return Part{
		Name: name, Prefix: p.Prefix.Key(name), Switches: append(slices.Clip(p.Switches), switches),
		IsOwn: p.IsOwn && isLocal && from != vendoredAsArchive,
	}
}
