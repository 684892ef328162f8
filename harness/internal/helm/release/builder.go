// Package release turns a chart, values and a target into documents, in the order of installation. It does all
// that `helm template` does around the templates themselves, which package engine executes.
package release

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/sdk"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/parallel"
)

// Options say how a chart's releases share work.
type Options struct {
	// NoCache takes no shortcut in merging values, and runs every call of a template.
	NoCache bool
	// Workers may help with parsing templates and documents. With nil, each caller works alone.
	Workers *parallel.Pool
}

// A Builder makes the releases of one chart, and holds the work that they share. It is safe for concurrent use.
type Builder struct {
	Chart   *chart.Chart
	options Options

	dependencyKeys func() map[string]bool
	parts          func() []chart.Part
	schemaBegun    atomic.Bool
	// filesObjects holds .Files for the chart and each subchart, by its first file.
	filesObjects memo.Map[*sdk.File, any]

	layouts   memo.Cache[string, *layout]
	templates memo.Cache[templateKey, *engine.Template]
	sets      memo.Cache[string, *templateSet]
	ranges    memo.Cache[[2]string, bool]
	schemas   schemaCache
	engine    engine.Cache
	documents memo.Cache[string, *parsedDocument]
}

// NewBuilder returns a builder with empty caches.
func NewBuilder(loaded *chart.Chart, options Options) *Builder {
	b := &Builder{Chart: loaded, options: options}
	b.dependencyKeys = sync.OnceValue(func() map[string]bool { return dependencyKeys(loaded.Tree) })
	b.parts = sync.OnceValue(loaded.Parts)
	return b
}

// Release applies conditions, tags, aliases and import-values.
func (b *Builder) Release(overrides values.Overrides) (*Release, error) {
	overrides = overrides.ReadBy(b.Chart.Helm.Major())
	supplied, err := overrides.Merge()
	if err != nil {
		return nil, err
	}
	r := &Release{Chart: b.Chart, Overrides: overrides, builder: b, tree: b.Chart.Tree}
	if err := r.supply(supplied); err != nil {
		return nil, r.valuesError(err)
	}
	return r, nil
}

// supply gives a release the user's values, and all that follows from them.
func (r *Release) supply(supplied map[string]any) error {
	r.Supplied = supplied
	chosen, err := r.builder.layoutFor(supplied)
	if err != nil {
		return err
	}
	r.tree = chosen.tree
	r.merged = func() (mergedValues, error) { return chosen.merge(supplied) }
	if !r.builder.options.NoCache {
		r.merged = sync.OnceValues(r.merged)
	}
	return nil
}

// ClearCaches drops what earlier renders have left for later ones. The builder and its releases still work.
func (b *Builder) ClearCaches() {
	b.layouts.Clear()
	b.templates.Clear()
	b.sets.Clear()
	b.schemas.verdicts.Clear()
	b.engine.Clear()
	b.documents.Clear()
}

func (b *Builder) inRange(constraint, version string) bool {
	return b.ranges.Get([2]string{constraint, version}, func() bool { return sdk.InRange(constraint, version) })
}

// filesObject returns .Files. All releases share it, so the end of one caller's context must not fail it.
func (b *Builder) filesObject(ctx context.Context, tree *sdk.Tree) (any, error) {
	return b.filesObjects.Try(tree.Raw[0], func() (any, error) {
		return sdk.FilesObject(context.WithoutCancel(ctx), b.Chart.Helm, tree.Files)
	})
}
