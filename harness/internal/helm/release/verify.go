package release

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/chartrig/chartrig/harness/internal/deadline"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/sdk"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// variantsToTry bounds the search for the fields that vary. A coin toss escapes it once in 2^24.
const variantsToTry = 24

// The SDK's engine has no limits of its own.
var engineTooSlow = deadline.Exceeded{What: "Helm's engine", Limit: deadline.Stage}

// Verify renders the release through the SDK's engine, and returns how that differs from our outcome:
// the result of Render, or its error. Fields that vary with chance, the clock or the order of a map's
// keys are not compared.
func (r *Release) Verify(ctx context.Context, target Target, ours *Rendered, ourFailure error) *source.Error {
	whole := (&source.File{Path: r.Chart.Path}).Whole()
	if failure, inTemplate := errors.AsType[*engine.Error](ourFailure); ourFailure != nil && (!inTemplate || failure.Limit) {
		return nil // the engine is not reached, or would not stop
	}
	theirs, err := deadline.Run(ctx, engineTooSlow, func(ctx context.Context) (map[string]string, error) { return r.reference(ctx, target) })
	switch {
	case ctx.Err() != nil:
		return nil // the run ends, and stores nothing more
	case errors.Is(err, engineTooSlow) && ourFailure == nil:
		return source.Errorf(whole, "%v, so the render is not verified", err)
	case err != nil && ourFailure != nil:
		return nil
	case err != nil:
		return source.Errorf(whole, "Helm's engine fails where chartrig's does not: %v", err)
	case ourFailure != nil:
		return source.Errorf(whole, "Helm's engine renders this, but chartrig's fails: %v", ourFailure)
	case len(theirs) != len(ours.Outputs):
		return source.Errorf(whole, "Helm's engine renders %d files, chartrig's %d", len(theirs), len(ours.Outputs))
	}
	if difference := r.unexplained(ctx, target, ours, theirs); difference != nil {
		return difference
	}
	if !ours.orderedLike(r.Chart.Helm) {
		return source.Errorf(whole, "Helm splits or orders the documents differently")
	}
	return nil
}

// reference renders with the SDK alone, from the processing of dependencies on.
func (r *Release) reference(ctx context.Context, target Target) (map[string]string, error) {
	top, err := r.topValues(target)
	if err != nil {
		return nil, err
	}
	tree, err := r.Chart.Process(r.Supplied)
	if err != nil {
		return nil, err
	}
	merged, err := r.Chart.Helm.Coalesce(tree, r.Supplied)
	if err != nil {
		return nil, err
	}
	top["Values"] = r.Chart.Helm.ToValues(merged)
	return r.Chart.Helm.Render(ctx, tree, top)
}

// unexplained returns the first difference from Helm's output that no variant of our own render shows too.
func (r *Release) unexplained(ctx context.Context, target Target, ours *Rendered, theirs map[string]string) *source.Error {
	differing := map[int][]fieldpath.Path{} // by index of the output
	for i, output := range ours.Outputs {
		if text := theirs[output.Template.Name]; text != output.Text {
			differing[i] = differences(output, text)
		}
	}
	for variant := 1; variant <= variantsToTry && len(differing) > 0 && len(ours.Volatile) > 0; variant++ {
		other, err := r.execute(ctx, target, engine.Job{Variant: variant})
		if err != nil {
			continue
		}
		for i, paths := range differing {
			if other.Outputs[i].Text == ours.Outputs[i].Text {
				continue
			}
			varying := differences(ours.Outputs[i], other.Outputs[i].Text)
			differing[i] = slices.DeleteFunc(paths, func(path fieldpath.Path) bool { return slices.ContainsFunc(varying, path.HasPrefix) })
			if len(differing[i]) == 0 {
				delete(differing, i)
			}
		}
	}
	if len(differing) == 0 {
		return nil
	}
	first := ours.Outputs[slices.Min(slices.Collect(maps.Keys(differing)))]
	ourLine, theirLine := firstDifferentLines(first.Text, theirs[first.Template.Name])
	return source.Errorf(first.Template.File.Whole(), "Helm's engine writes %q where chartrig's writes %q", theirLine, ourLine)
}

// differences lists the paths at which two texts differ as lists of documents. The empty path stands for
// a text that is no YAML.
func differences(output *engine.Output, other string) []fieldpath.Path {
	var data [2][]any
	for side, text := range []string{output.Text, other} {
		for _, part := range splitLikeHelm(text, output.Template.Helm4) {
			document := manifest.Parse(part.Text + "\n")
			if document.Err != nil || isNotes(output.Template.Name) {
				return []fieldpath.Path{nil}
			}
			data[side] = append(data[side], document.Data)
		}
	}
	var paths []fieldpath.Path
	fieldpath.Walk(data[0], func(path fieldpath.Path, value any) bool {
		counterpart, _ := path.Get(data[1])
		if sameOutline(value, counterpart) {
			return true
		}
		paths = append(paths, slices.Clone(path))
		return false
	})
	return paths
}

// sameOutline compares scalars, the lengths of lists and the keys of maps.
func sameOutline(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, func(_, _ any) bool { return true })
	case []any:
		b, ok := b.([]any)
		return ok && len(a) == len(b)
	}
	return reflect.DeepEqual(a, b)
}

func firstDifferentLines(a, b string) (string, string) {
	left, right := append(strings.Split(a, "\n"), ""), append(strings.Split(b, "\n"), "")
	i := 0
	for i < min(len(left), len(right))-1 && left[i] == right[i] {
		i++
	}
	return left[i], right[i]
}

func (r *Rendered) orderedLike(helm sdk.Helm) bool {
	if slices.ContainsFunc(r.Documents, func(d Document) bool { return d.Err != nil && d.Err.Limit }) {
		return true // the SDK would parse it without the limit
	}
	files := map[string]string{}
	for _, output := range r.Outputs {
		if !isNotes(output.Template.Name) {
			files[output.Template.Name] = output.Text
		}
	}
	theirs, err := helm.Sort(files)
	if err != nil || r.Broken() {
		return err != nil && r.Broken()
	}
	var ours []sdk.Manifest
	for _, d := range r.written {
		ours = append(ours, sdk.Manifest{Name: d.Output.Template.Name, Text: d.File.Text})
	}
	return slices.Equal(withoutSeparators(ours), withoutSeparators(theirs))
}

// withoutSeparators drops the repeated separators that some releases of Helm print and others do not.
func withoutSeparators(documents []sdk.Manifest) []sdk.Manifest {
	for i, d := range documents {
		documents[i].Text = strings.TrimLeftFunc(strings.TrimPrefix(d.Text, "---"), unicode.IsSpace)
	}
	return slices.DeleteFunc(documents, func(d sdk.Manifest) bool { return d.Text == "" })
}
