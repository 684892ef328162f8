package verdict

import (
	"fmt"
	"slices"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/result"
)

func TestMergeOfManyCharts(t *testing.T) {
	const charts = 1100
	var parts []*result.Result
	for index := 1; index <= 2; index++ {
		part := result.New()
		part.Shard = &result.Shard{Index: index, Count: 2}
		for i := range charts {
			chart := fmt.Sprint("chart", i)
			id := fmt.Sprintf("%s/size=%d", chart, index)
			part.Cases = append(part.Cases, result.Case{ID: id, Chart: chart, Status: result.Passed})
			part.Summary.Passed++
			part.Shard.Positions = append(part.Shard.Positions, 2*i+index-1)
			part.Shard.Facts = append(part.Shard.Facts, []string{fmt.Sprint("size=", index)})
			if index == 2 {
				part.Findings = append(part.Findings, result.Finding{Rule: "indent", Severity: result.Note, Chart: chart, Cases: []string{id}})
			}
		}
		parts = append(parts, part)
	}
	r, err := Merge(parts)
	if err != nil {
		t.Fatal(err)
	}
	if len(r.Cases) != 2*charts || len(r.Findings) != charts {
		t.Fatalf("%d cases and %d findings", len(r.Cases), len(r.Findings))
	}
	for _, f := range r.Findings {
		if !slices.Equal(f.When, []string{"size=2"}) {
			t.Fatalf("the finding of %s holds when %q", f.Chart, f.When)
		}
	}
}
