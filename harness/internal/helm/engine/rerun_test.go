package engine

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/yamldata"
)

// sourceMaps spells all that a trace tells of a render.
func sourceMaps(result *Result, err error) string {
	text := everything(result, err)
	if err != nil {
		return text
	}
	place := func(at source.Place) string { return fmt.Sprintf("%p:%d", at.File, at.Offset) }
	for _, output := range result.Outputs {
		for _, m := range output.marks {
			origin := output.Origin(m.start)
			text += fmt.Sprintln(m.start, place(origin.At), place(origin.Former), origin.Value, len(origin.Actions))
		}
		for _, input := range output.Inputs(0, len(output.Text)) {
			text += fmt.Sprintln(input.Value, input.Text, input.Call != nil)
		}
		for _, d := range output.Discards {
			text += fmt.Sprintln(place(d.At), d.Value, d.Winner)
		}
		text += fmt.Sprintln(output.Mutates, len(output.callers))
	}
	return text
}

// rerunStatement does what only a rerun may store.
func (g generator) rerunStatement() string {
	return g.pick(
		`{{ (lookup "v1" "Secret" "" "a").x }}`, `{{ toJson (lookup "v1" "Secret" "" (toString $d.y)) }}`,
		`{{ $_ := set $c.Values.b "z" 1 }}{{ len $c.Values.b }}`, `{{ $_ := unset $c.Values.b "x" }}{{ len $c.Values.b }}`,
		`{{ $_ := set $c.Values.b.m "k" $c.Values.a.m }}{{ toJson $c.Values.b }}`,
		`{{ (ternary $c.Values.a.m $c.Values.b.m true).x }}`, `{{ kindOf $c.Values.b.m | upper }}`,
		`{{ $c.Values.b.x }}{{ $_ := set $c.Values.b "x" 3 }}`, `{{ first $c.Chart.Keywords }}{{ $_ := sortAlpha $c.Chart.Keywords }}`,
	)
}

func TestSharedRerunsChangeNoResult(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(7, 8))}
	const charts, cases = 150, 32
	var hits atomic.Int64
	for range charts {
		files := g.chart()
		files["1.yaml"] += g.rerunStatement()
		files["3.yaml"] = "{{ $c := . }}{{ $d := .Values.a }}" + g.rerunStatement()
		set := newSet(t, files)
		choices := []string{g.pick("0", "1", "3", "3"), g.pick("3", "13", "013", "0123")}
		var group sync.WaitGroup
		workers := make(chan struct{}, 1+g.IntN(4))
		for range cases {
			supplied, installed := g.values(), g.values()
			trace, variant, chosen := g.IntN(4) > 0, 2*(g.IntN(8)/7), g.pick(choices...)
			rerun := func() Job {
				job := jobFor(set, supplied, trace)
				job.Watch, job.Variant, job.Only = nil, variant, map[string]bool{}
				for number := range strings.SplitSeq(chosen, "") {
					job.Only["c/templates/"+number+".yaml"] = true
				}
				job.Lookup = func(_, _, _, name string) (map[string]any, error) {
					found, _ := yamldata.Copy(installed[name]).(map[string]any)
					return found, nil
				}
				return job
			}
			workers <- struct{}{}
			group.Go(func() {
				defer func() { <-workers }()
				alone := rerun()
				alone.NoCache = true
				want := sourceMaps(Run(t.Context(), alone))
				result, err := CachedRerun(rerun()), error(nil)
				if result == nil {
					result, err = Run(t.Context(), rerun())
				} else {
					hits.Add(1)
				}
				if got := sourceMaps(result, err); got != want {
					t.Errorf("files %s of %v\nwith %v and %v give\n%s\nbut with no cache\n%s", chosen, files, supplied, installed, got, want)
				}
			})
		}
		if group.Wait(); t.Failed() {
			return
		}
	}
	if hits.Load() < charts*cases/10 {
		t.Errorf("only %d reruns come from the cache, which tests too little", hits.Load())
	}
}

func TestARerunIsSharedOnlyForWhatItReads(t *testing.T) {
	type values = map[string]any
	const helper = `{{ define "x" }}{{ .x }}{{ end }}`
	for _, row := range []struct {
		name, text    string
		first, second values
		isShared      bool
	}{
		{"a value that it does not read", `{{ $_ := set .Values "x" (randAlpha 2) }}{{ .Values.x }}`, values{"y": 1}, values{"y": 2}, true},
		{"a key that it sets", `{{ $_ := set .Values "x" 1 }}{{ len .Values }}`, values{"x": 1}, values{"y": 1}, false},
		{"a read of a cached call", helper + `{{ include "x" .Values }}`, values{"x": 1}, values{"x": 2}, false},
	} {
		set := newSet(t, map[string]string{"a.yaml": row.text})
		rerun := func(supplied values) Job {
			job := jobFor(set, supplied, false)
			job.Watch, job.Only = nil, map[string]bool{"c/templates/a.yaml": true}
			return job
		}
		for _, job := range []Job{jobFor(set, row.first, false), rerun(row.first)} {
			if _, err := Run(t.Context(), job); err != nil {
				t.Fatal(err)
			}
		}
		if got := CachedRerun(rerun(row.second)) != nil; got != row.isShared {
			t.Errorf("%s: shared is %v", row.name, got)
		}
	}
}
