package suite

import (
	"slices"
	"strconv"
	"testing"
)

func TestShardsPartitionTheCases(t *testing.T) {
	for _, row := range []struct {
		name         string
		charts, want []int
	}{
		{"one chart is split", []int{64}, []int{22, 21, 21}},
		{"charts stay whole where that is nearly even", []int{31, 28, 31}, []int{31, 28, 31}},
		{"more shards than cases", []int{1}, []int{1, 0, 0}},
	} {
		t.Run(row.name, func(t *testing.T) {
			var cases, joined []Entry
			for i, count := range row.charts {
				for range count {
					cases = append(cases, &Case{ChartUnderTest: &ChartUnderTest{Chart: strconv.Itoa(i)}})
				}
			}
			var sizes []int
			for i := range row.want {
				part := Shard{i + 1, len(row.want)}.Of(cases)
				sizes, joined = append(sizes, len(part)), append(joined, part...)
			}
			if !slices.Equal(sizes, row.want) || !slices.Equal(joined, cases) {
				t.Errorf("got shards of %v cases, want %v with each case once", sizes, row.want)
			}
		})
	}
}
