package release

import (
	"context"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// ObjectsWithAPIs returns the objects that some files of a render would write if .Capabilities had further APIs.
func (r *Rendered) ObjectsWithAPIs(ctx context.Context, apis []string, files ...*engine.Output) ([]*manifest.Object, error) {
	only := map[string]bool{}
	for _, output := range r.Outputs {
		if output.Mutates || slices.Contains(files, output) {
			only[output.Template.Name] = true
		}
	}
	target := r.Target
	target.APIVersions = slices.Concat(target.APIVersions, apis)
	result, err := r.release.execute(ctx, target, engine.Job{Variant: r.variant, Only: only})
	if err != nil {
		return nil, err
	}
	return Objects(slices.DeleteFunc(r.release.builder.arrange(ctx, result).Documents, func(d Document) bool {
		return !slices.ContainsFunc(files, func(file *engine.Output) bool { return file.Template.Name == d.Output.Template.Name })
	})), nil
}
