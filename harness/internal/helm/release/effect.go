package release

import (
	"context"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/yamldata"
)

// HasEffect reports whether the output would be another if the user had not set a key. The path ends in that key.
func (r *Rendered) HasEffect(ctx context.Context, path fieldpath.Path) bool {
	supplied, _ := yamldata.Copy(r.release.Supplied).(map[string]any)
	parent, _ := path.Parent().Get(supplied)
	mapping, _ := parent.(map[string]any)
	delete(mapping, path.Last().Key)
	without := *r.release
	if without.supply(supplied) != nil {
		return true
	}
	target := r.Target
	target.SkipSchema = true
	result, err := without.execute(ctx, target, engine.Job{Variant: r.variant})
	return err != nil || !slices.EqualFunc(result.Outputs, r.Outputs, func(a, b *engine.Output) bool { return a.Text == b.Text })
}
