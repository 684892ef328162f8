package testrun

import (
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// A session of one case has nothing to share, so it stands for a run with the caches off.
func TestSharingChangesNoResult(t *testing.T) {
	options := run.Options{Paths: []string{"../../../cases"}}
	runSome := func(workers int, pick func([]suite.Entry) []suite.Entry) *result.Result {
		options.Workers = workers
		s, err := Open(t.Context(), options, Options{})
		if err != nil {
			t.Fatal(err)
		}
		r, err := s.Run(t.Context(), pick(s.Selected))
		if err != nil {
			t.Fatal(err)
		}
		return r
	}
	// Every case fails in its own way, so that there are diffs and findings to compare.
	options.Set, options.ReleaseName = []string{"unknown=1"}, "other"
	alone := map[string]string{}
	for i := range runSome(1, func(all []suite.Entry) []suite.Entry { return all }).Cases {
		r := runSome(1, func(all []suite.Entry) []suite.Entry { return all[i : i+1] })
		alone[r.Cases[0].ID] = describe(r, r.Cases[0])
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5 {
		together := runSome(1+random.IntN(8), func(all []suite.Entry) []suite.Entry {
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
	const charts = 33 // more than two batches
	folder := t.TempDir()
	for i := range charts {
		if err := os.CopyFS(fmt.Sprintf("%s/%02d", folder, i), os.DirFS("../../../charts-under-test/traefik-faulty")); err != nil {
			t.Fatal(err)
		}
	}
	r, err := Test(t.Context(), run.Options{Paths: []string{folder}, Values: []string{"../../../cases/traefik/annotations.yaml"}}, Options{})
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
