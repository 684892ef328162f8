package diff

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pmezard/go-difflib/difflib"
)

func TestLinesAreThoseOfDifflib(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		letters := 1 + random.IntN(8)
		letter := func() string { return string(rune('a' + random.IntN(letters))) }
		old, updated := []string{letter()}, []string{letter()}
		for range random.IntN(60) {
			switch shared := letter(); random.IntN(10) {
			case 0:
				old = append(old, shared)
			case 1:
				updated = append(updated, shared)
			default:
				old, updated = append(old, shared), append(updated, shared)
			}
		}
		var want []string
		add := func(sign string, lines []string) {
			for _, line := range lines {
				want = append(want, sign+line)
			}
		}
		for i, hunk := range difflib.NewMatcherWithJunk(old, updated, false, nil).GetGroupedOpCodes(1) {
			if i > 0 {
				want = append(want, "  …")
			}
			for _, op := range hunk {
				if op.Tag == 'e' {
					add("  ", old[op.I1:op.I2])
				} else {
					add("- ", old[op.I1:op.I2])
					add("+ ", updated[op.J1:op.J2])
				}
			}
		}
		if got := Lines(strings.Join(old, "\n"), strings.Join(updated, "\n")); !slices.Equal(got, want) {
			t.Fatalf("%v to %v: got %q, want %q", old, updated, got, want)
		}
	}
}
