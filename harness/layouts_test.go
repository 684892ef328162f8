package harness_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/chartrig/chartrig/harness"
)

// Each run is made once for each layout, while the chart and its cases change.
func TestBothLayoutsGiveOneReport(t *testing.T) {
	seeds, diffs := uint64(6), 0
	if testing.Short() {
		seeds = 1
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			g := chartGenerator{Rand: rand.New(rand.NewPCG(seed, 2)), words: []string{"a", "b", "0", "a\nb\nc\nd", "a\nb\nx\nc\nd"}}
			t.Chdir(t.TempDir())
			for name, text := range g.chart() {
				writeFile(t, filepath.Join("app", name), text)
			}
			for range 20 {
				g.edit(t)
				options := harness.Options{Update: g.IntN(2) == 0, NoVerify: true, Run: pick(g, "", "", "", "ci/[ab]", "defaults"), Workers: 1 + g.IntN(3)}
				whole, compact := reportIn(t, "whole", options), reportIn(t, "compact", options)
				if difference := cmp.Diff(whole, compact); difference != "" {
					t.Fatalf("whole (-) and compact (+):\n%s", difference)
				}
				diffs += strings.Count(whole, `"action"`)
			}
		})
	}
	if diffs < 50*int(seeds) {
		t.Errorf("only %d differences were compared", diffs)
	}
}

// edit changes a template, or adds, changes or removes cases.
func (g chartGenerator) edit(t *testing.T) {
	for range 1 + g.IntN(2) {
		name := pick(g, "a", "b", "c", "d")
		switch g.IntN(6) {
		case 0:
			_ = os.Remove("app/ci/" + name + "-values.yaml") // there may be none
		case 1, 2:
			writeFile(t, "app/templates/"+name+".yaml", g.template(name))
		default:
			writeFile(t, "app/ci/"+name+"-values.yaml", asJSON(g.values()))
		}
	}
}

// reportIn leaves out what tells the layouts apart: the name of the folder, and the file of copies.
func reportIn(t *testing.T, layout string, options harness.Options) string {
	options.Snapshots, options.SnapshotLayout = layout, layout
	r, err := harness.Run(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	r.Snapshots = slices.DeleteFunc(r.Snapshots, func(stored harness.Snapshot) bool { return strings.HasSuffix(stored.Path, "/_objects.yaml") })
	return strings.ReplaceAll(strings.ReplaceAll(asJSON(r), `"`+layout+"/", `"`), "},", "},\n")
}
