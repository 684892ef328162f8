package spelling

import (
	"math/rand/v2"
	"testing"
)

func TestADictionaryFindsWhatNearestDoes(t *testing.T) {
	random, found := rand.New(rand.NewPCG(1, 2)), 0
	word := func() (text string) {
		for range random.IntN(14) {
			text += []string{"a", "b", "c", "A", "é", "-"}[random.IntN(6)]
		}
		return text
	}
	for range 200 {
		known := make([]string, random.IntN(40))
		for i := range known {
			known[i] = word()
		}
		dictionary := NewDictionary(known)
		for _, typed := range append([]string{word(), word(), word(), word()}, known...) {
			want := Nearest(typed, known)
			if got := dictionary.Nearest(typed); got != want {
				t.Fatalf("%q among %q: got %q, want %q", typed, known, got, want)
			}
			if want != "" {
				found++
			}
		}
	}
	if found < 1000 {
		t.Errorf("only %d words have a neighbour, which tests too little", found)
	}
}
