package release

import (
	"context"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/helm/engine"
)

// Trace gives some of the render's outputs their source maps, by executing their files again. Tracing costs
// several times what a render does, so it waits until there is something to place.
func (r *Rendered) Trace(ctx context.Context, outputs ...*engine.Output) error {
	only := map[string]bool{}
	for _, output := range outputs {
		if !output.Traced {
			only[output.Template.Name] = true
		}
	}
	if len(only) == 0 {
		return nil
	}
	if r.traceErr != nil {
		return r.traceErr
	}
	for _, output := range r.Outputs {
		only[output.Template.Name] = only[output.Template.Name] || output.Mutates
	}
	traced, err := r.release.execute(ctx, r.Target, engine.Job{Trace: true, Only: only, Variant: r.variant})
	if err != nil {
		r.traceErr = err
		return err
	}
	for _, output := range traced.Outputs {
		i := slices.IndexFunc(r.Outputs, func(own *engine.Output) bool { return own.Template.Name == output.Template.Name })
		r.Outputs[i].TakeSourceMap(output)
	}
	return nil
}
