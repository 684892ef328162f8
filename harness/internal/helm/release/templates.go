package release

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/chartrig/chartrig/harness/internal/deadline"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/sdk"
	"github.com/chartrig/chartrig/harness/internal/parallel"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A templateSet is shared by all releases that enable the same subcharts and select the same files.
type templateSet struct {
	templates []*engine.Template
	// parsed waits for the templates that are being parsed, and parses the rest. Done says that it has returned.
	parsed func() (*engine.Set, error)
	done   atomic.Bool
}

// A templateKey tells apart the aliases of one subchart, whose templates have different names.
type templateKey struct {
	chart string
	file  *sdk.File
}

// parseTemplates returns the parsed templates of a processed tree. With withSchema, the chart's values schema
// is compiled beside them, since that takes about as long.
func (b *Builder) parseTemplates(ctx context.Context, root *sdk.Tree, selection Selection, withSchema bool) (*engine.Set, error) {
	set := b.templateSet(root, selection)
	if set.done.Load() {
		return set.parsed()
	}
	var work []func()
	if withSchema {
		work = append(work, func() { b.prewarmSchema(ctx) })
	}
	for _, t := range set.templates {
		work = append(work, t.Prewarm)
	}
	parallel.Prewarm(ctx, b.options.Workers, work, func(do func()) { do() })
	if err := deadline.Err(ctx); err != nil {
		return nil, err
	}
	defer set.done.Store(true)
	return set.parsed()
}

func (b *Builder) templateSet(root *sdk.Tree, selection Selection) *templateSet {
	trees := sdk.Flatten(root)
	key := fmt.Sprintf("%q", selection)
	for _, tree := range trees {
		key += fmt.Sprintf("%s %p\n", tree.ChartFullPath(), tree.Raw[0])
	}
	return b.sets.Get(key, func() *templateSet {
		byName := map[string]*engine.Template{}
		for _, tree := range trees {
			chartPath := tree.ChartFullPath()
			for _, file := range tree.Templates {
				name := path.Join(chartPath, file.Name)
				if !isPartial(name) && (isLibrary(tree) || !selection.Has(name)) {
					continue
				}
				byName[name] = b.template(tree, chartPath, file)
			}
		}
		templates := slices.Collect(maps.Values(byName))
		return &templateSet{templates: templates, parsed: sync.OnceValues(func() (*engine.Set, error) { return engine.NewSet(templates, &b.engine) })}
	})
}

func (b *Builder) template(tree *sdk.Tree, chartPath string, file *sdk.File) *engine.Template {
	return b.templates.Get(templateKey{chartPath, file}, func() *engine.Template {
		return &engine.Template{Name: path.Join(chartPath, file.Name), Chart: chartPath, File: b.Chart.FileOf(tree, file.Name), Owner: b.ownerOf(tree), Helm4: b.Chart.Helm4()}
	})
}

// prewarmSchema compiles the chart's own values schema, unless another goroutine has begun that.
func (b *Builder) prewarmSchema(ctx context.Context) {
	if root := b.Chart.Tree; root.Schema != nil && !b.schemaBegun.Swap(true) {
		// The check of the values reports any error.
		_, _ = deadline.Run(ctx, schemaTooSlow, func(context.Context) (*jsonschema.Schema, error) { return b.Chart.CompiledSchemaOf(root) })
	}
}

// Prewarm prepares what every release has: the chart's own templates and, if asked, its values schema. It can so run
// while the first one's values are merged.
func (b *Builder) Prewarm(ctx context.Context, withSchema bool) {
	if withSchema {
		b.prewarmSchema(ctx)
	}
	root := b.Chart.Tree
	for _, file := range root.Templates {
		if ctx.Err() == nil {
			b.template(root, root.ChartFullPath(), file).Prewarm()
		}
	}
}

func isLibrary(tree *sdk.Tree) bool { return strings.EqualFold(tree.Metadata.Type, "library") }

func (b *Builder) ownerOf(tree *sdk.Tree) engine.Owner {
	switch {
	case !isLibrary(tree):
		return engine.Application
	case slices.ContainsFunc(b.parts(), func(part chart.Part) bool { return part.IsOwn && part.Defaults == b.Chart.DefaultsOf(tree) }):
		return engine.OwnLibrary
	}
	return engine.ForeignLibrary
}

// fileWithText is for engine.Job.
func (b *Builder) fileWithText(text string) *source.File { return chart.FileWithText(b.parts(), text) }

func isPartial(name string) bool { return strings.HasPrefix(path.Base(name), "_") }
