package spelling

import "slices"

// A Dictionary answers Nearest for many words, without comparing each with every known word.
type Dictionary struct {
	known []string
	root  prefix
}

// A prefix is a node of the trie that holds the known words, in lower case and without separators.
type prefix struct {
	next map[rune]*prefix
	// words holds the indexes of the known words that end here, in order.
	words []int
}

// NewDictionary indexes the known words.
func NewDictionary(known []string) *Dictionary {
	d := &Dictionary{known: known}
	for i, word := range known {
		at := &d.root
		for _, letter := range PlainForm(word) {
			if at.next == nil {
				at.next = map[rune]*prefix{}
			}
			if at.next[letter] == nil {
				at.next[letter] = &prefix{}
			}
			at = at.next[letter]
		}
		at.words = append(at.words, i)
	}
	return d
}

// Nearest returns what the function Nearest does for the known words. It allows one more edit at a time, since each
// widens the search.
func (d *Dictionary) Nearest(word string) string {
	s := search{Dictionary: d, word: word, letters: []rune(PlainForm(word)), first: len(d.known)}
	fromNothing := make([]int, len(s.letters)+1)
	for i := range fromNothing {
		fromNothing[i] = i
	}
	for ; s.limit <= furthestFrom(word); s.limit++ {
		s.visit(&d.root, fromNothing)
		if s.first < len(d.known) {
			return d.known[s.first]
		}
	}
	return ""
}

// A search finds the first known word within a limit of edits.
type search struct {
	*Dictionary
	word         string
	letters      []rune
	limit, first int
}

// visit searches below a prefix. Distances holds the edit distance from that prefix to each prefix of the word.
func (s *search) visit(at *prefix, distances []int) {
	for _, i := range at.words {
		if distances[len(s.letters)] <= s.limit && s.known[i] != s.word {
			s.first = min(s.first, i)
		}
	}
	longer := make([]int, len(distances))
	for letter, next := range at.next {
		longer[0] = distances[0] + 1
		for i, own := range s.letters {
			replacing := distances[i]
			if own != letter {
				replacing++
			}
			longer[i+1] = min(replacing, distances[i+1]+1, longer[i]+1)
		}
		if slices.Min(longer) <= s.limit {
			s.visit(next, longer)
		}
	}
}
