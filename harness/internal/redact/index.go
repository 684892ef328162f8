package redact

import (
	"slices"
	"sort"
	"strings"
)

// An index finds a mask's texts in another, at a cost that hardly grows with their number. It is sorted, so the
// entries that share a start lie together.
type index []indexEntry

type indexEntry struct {
	text string
	of   *value
	// isLine says that the text is one line of the value.
	isLine bool
}

func newIndex(values []*value) index {
	entries := index{}
	add := func(text string, of *value, isLine bool) {
		if len(text) >= minLength {
			entries = append(entries, indexEntry{text, of, isLine})
		}
	}
	for _, v := range values {
		for _, form := range formsOf(v.text) {
			add(form, v, false)
		}
		if strings.Contains(v.text, "\n") {
			for line := range strings.Lines(v.text) {
				add(strings.TrimSpace(line), v, true)
			}
		}
	}
	slices.SortFunc(entries, func(a, b indexEntry) int { return strings.Compare(a.text, b.text) })
	return entries
}

// each visits the entries that a text starts with, whole or cut short by "…", with the length of the match.
func (entries index) each(text string, visit func(entry indexEntry, length int, cut bool)) {
	for length := 0; len(entries) > 0; length++ {
		for len(entries) > 0 && len(entries[0].text) == length {
			visit(entries[0], length, false)
			entries = entries[1:]
		}
		if length >= minLength && strings.HasPrefix(text[length:], "…") {
			for _, entry := range entries {
				visit(entry, length, true)
			}
		}
		if length == len(text) {
			return
		}
		entries = entries[sort.Search(len(entries), func(i int) bool { return entries[i].text[length] >= text[length] }):]
		entries = entries[:sort.Search(len(entries), func(i int) bool { return entries[i].text[length] > text[length] })]
	}
}
