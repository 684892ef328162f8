package release

import (
	"context"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/source"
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

// Callers lists the ways to a place in one of the repository's libraries, or in a file that goes through tpl. There
// are none to any other place. Template, unless it is "", names the one file to start from.
func (r *Rendered) Callers(ctx context.Context, at source.Place, template string) (callers []engine.Caller) {
	if !r.isCalled(at.File) {
		return nil
	}
	outputs := slices.DeleteFunc(slices.Clone(r.Outputs), func(o *engine.Output) bool { return template != "" && o.Template.Name != template })
	_ = r.Trace(ctx, outputs...) // without a map, there are none
	for _, output := range outputs {
		callers = append(callers, output.Callers(at)...)
	}
	return callers
}

func (r *Rendered) isCalled(file *source.File) bool {
	switch {
	case file == nil || r.release == nil:
		return false
	case file.IsTemplate:
		return slices.ContainsFunc(r.Templates, func(t *engine.Template) bool { return t.File == file && t.Owner == engine.OwnLibrary })
	}
	return strings.Contains(file.Text, "{{") && r.release.builder.fileWithText(file.Text) == file
}
