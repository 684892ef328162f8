package run

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// A session of one case has nothing to share, so it stands for a run with the caches off.
func TestSharingChangesNoResult(t *testing.T) {
	options := Options{Paths: []string{"../../../cases"}}
	run := func(workers int, pick func([]*suite.Case) []*suite.Case) *result.Result {
		options.Workers = workers
		s, err := Open(options)
		if err != nil {
			t.Fatal(err)
		}
		r, err := s.Run(t.Context(), pick(s.Cases()))
		if err != nil {
			t.Fatal(err)
		}
		return r
	}
	// Every case fails in its own way, so that there are diffs and findings to compare.
	options.Set, options.ReleaseName = []string{"unknown=1"}, "other"
	alone := map[string]string{}
	for i := range run(1, func(all []*suite.Case) []*suite.Case { return all }).Cases {
		r := run(1, func(all []*suite.Case) []*suite.Case { return all[i : i+1] })
		alone[r.Cases[0].ID] = describe(r, r.Cases[0])
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5 {
		together := run(1+random.IntN(8), func(all []*suite.Case) []*suite.Case {
			random.Shuffle(len(all), reflect.Swapper(all))
			return all
		})
		for _, c := range together.Cases {
			if got := describe(together, c); got != alone[c.ID] {
				t.Fatalf("%s gives\n%s\nbut alone it gives\n%s", c.ID, got, alone[c.ID])
			}
		}
	}
}

func TestBatchesChangeNoResult(t *testing.T) {
	const charts = 2*chartsInBatch + 1
	folder := t.TempDir()
	for i := range charts {
		if err := os.CopyFS(fmt.Sprintf("%s/%02d", folder, i), os.DirFS("../../../charts-under-test/traefik-faulty")); err != nil {
			t.Fatal(err)
		}
	}
	r, err := Test(t.Context(), Options{Paths: []string{folder}, Values: []string{"../../../cases/traefik/annotations.yaml"}})
	if err != nil || r.Summary.Failed != charts || len(r.Findings) != charts {
		t.Fatalf("got %v, %+v", err, r)
	}
	for _, f := range r.Findings {
		if f.Rule != "indent" || f.Line != 8 {
			t.Errorf("%s: got %s on line %d, want indent on line 8", f.Chart, f.Rule, f.Line)
		}
	}
}

func describe(r *result.Result, c result.Case) string {
	lines := []string{fmt.Sprint(c.Status, c.SnapshotState, len(c.Assertions))}
	for _, d := range c.Diffs {
		lines = append(lines, fmt.Sprint(d.Action, d.Object, d.Path, d.Before, d.After, d.Place))
	}
	for _, f := range r.Findings {
		if slices.Contains(f.Cases, c.ID) {
			lines = append(lines, fmt.Sprint(f.Rule, f.Message, f.Place))
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

// benchmarked is the chart or folder in CHARTRIG_BENCH, or else one of ours.
func benchmarked() string {
	return cmp.Or(os.Getenv("CHARTRIG_BENCH"), "../../../charts-under-test/kafka-fixed")
}

func BenchmarkWholeRun(b *testing.B) {
	options := Options{Paths: []string{benchmarked()}, Snapshots: b.TempDir(), FailOn: "never", Update: true, NoVerify: true}
	once := func() {
		if r, err := Test(b.Context(), options); err != nil || r.Status != result.Passed {
			b.Fatal(err, r)
		}
	}
	once()
	for options.Update = false; b.Loop(); {
		once()
	}
}

func BenchmarkColdCheck(b *testing.B) {
	for b.Loop() {
		if _, err := Check(b.Context(), benchmarked(), Options{}); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkWarmRender(b *testing.B) {
	s, c, err := openSingle(benchmarked(), Options{})
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if _, _, err := s.render(b.Context(), c); err != nil {
			b.Fatal(err)
		}
	}
}
