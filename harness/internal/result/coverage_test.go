package result

import "testing"

func TestSharesOfAFile(t *testing.T) {
	file := FileCoverage{Ran: []int{1, 2, 5}, NotRun: []int{3}, Branches: []Branch{{Holds: true}, {Taken: true}, {Holds: true}}}
	lines, branches := file.Shares()
	if lines != (Share{3, 4}) || branches != (Share{1, 3}) || lines.Plus(branches) != (Share{4, 7}) {
		t.Errorf("got the lines %v, the branches %v and the sum %v", lines, branches, lines.Plus(branches))
	}
}

func TestPercent(t *testing.T) {
	for name, row := range map[string]struct {
		share Share
		want  float64
	}{
		"nothing to cover": {Share{}, 100},
		"none":             {Share{0, 3}, 0},
		"a fraction":       {Share{1, 8}, 12.5},
		"all":              {Share{3, 3}, 100},
	} {
		if got := row.share.Percent(); got != row.want {
			t.Errorf("%s: got %v, want %v", name, got, row.want)
		}
	}
}
