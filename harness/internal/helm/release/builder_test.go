package release

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/parallel"
	"github.com/chartrig/chartrig/harness/internal/testchart"
)

func TestWorkersChangeNoRender(t *testing.T) {
	files := map[string]string{"values.schema.json": `{"properties": {"number": {"maximum": 5}}}`}
	for i := range 20 {
		files[fmt.Sprintf("templates/%d.yaml", i)] = fmt.Sprintf("kind: K%d\nn: {{ .Values.number }}\ntext: {{ repeat %d `a` }}", i, largeDocument)
	}
	folder := testchart.Write(t, files)
	outcome := func(b *Builder, number int) string {
		r := testchart.Must(b.Release(values.Overrides{Flags: values.Flags{Set: []string{fmt.Sprint("number=", number)}}}))
		rendered, err := r.Render(t.Context(), target)
		if err != nil {
			return err.Error()
		}
		return testchart.Must(rendered.Print(PrintOptions{}))
	}
	alone := NewBuilder(testchart.Must(chart.Load(folder, chart.Options{})), Options{NoCache: true})
	for _, workers := range []int{1, 2, 12} {
		pool := parallel.NewPool(workers)
		shared := NewBuilder(testchart.Must(chart.Load(folder, chart.Options{})), Options{Workers: pool})
		testchart.WantError(t, pool.Each(t.Context(), 8, func(i int) {
			if got, want := outcome(shared, i), outcome(alone, i); got != want || strings.Contains(got, "maximum") != (i > 5) {
				t.Errorf("case %d with %d workers gives %.200q, and alone %.200q", i, workers, got, want)
			}
		}), "")
	}
}

func TestACancelledRenderLeavesTheBuilderUsable(t *testing.T) {
	r := prepare(t, map[string]string{"values.schema.json": "{}", "templates/a.yaml": `a: {{ .Files.Get "files/a.txt" | len }}`})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := r.Render(ctx, target); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
	if got := testchart.Must(r.Render(t.Context(), target)).Outputs[0].Text; got != "a: 8" {
		t.Errorf("got %q", got)
	}
}
