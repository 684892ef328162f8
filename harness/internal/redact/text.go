package redact

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// minLength is the length of the shortest text that is looked for. A shorter one would also match parts of other
// words.
const minLength = 4

// A rarity says how unlikely a text is to appear in a report by chance. The rarer it is, the more widely it is hidden.
type rarity int

const (
	// plain is a word, a few joined words, or a short number. It is hidden only where it is known to be a credential.
	plain rarity = iota
	// nameLike could be part of a name, a host or a path. It is hidden wherever it stands alone.
	nameLike
	// distinctive is hidden everywhere.
	distinctive
)

var (
	plainText    = regexp.MustCompile(`^(?:[A-Za-z]+(?:[-_./ ][A-Za-z]+)*|[0-9]{1,5})$`)
	nameLikeText = regexp.MustCompile(`^[A-Z]?[a-z0-9./-]*$`)
	// longRun is too long for a word.
	longRun = regexp.MustCompile(`[A-Za-z0-9]{20}`)
)

func rarityOf(text string) rarity {
	switch {
	case longRun.MatchString(text):
		return distinctive
	case plainText.MatchString(text):
		return plain
	case nameLikeText.MatchString(text):
		return nameLike
	}
	return distinctive
}

// A span is a stretch of a text that is to be hidden.
type span struct {
	start, end int
	old        bool
}

// find appends the spans in which a text holds the wanted one, whole or cut short by "…".
func find(spans []span, text, wanted string) []span {
	for _, start := range indexes(text, wanted) {
		spans = append(spans, span{start: start, end: start + len(wanted)})
	}
	for _, end := range indexes(text, "…") {
		for length := min(len(wanted)-1, end); length >= minLength; length-- {
			if text[end-length:end] == wanted[:length] {
				spans = append(spans, span{start: end - length, end: end})
				break
			}
		}
	}
	return spans
}

// isWordBoundary reports whether an offset does not split a name.
func isWordBoundary(text string, at int) bool {
	return at == 0 || at == len(text) || !inName(text[at-1]) || !inName(text[at])
}

func indexes(text, wanted string) (starts []int) {
	for from := 0; wanted != ""; {
		start := strings.Index(text[from:], wanted)
		if start < 0 {
			break
		}
		starts = append(starts, from+start)
		from += start + len(wanted)
	}
	return starts
}

func inName(b byte) bool {
	return b == '-' || b == '_' || b < unicode.MaxASCII && (unicode.IsLetter(rune(b)) || unicode.IsDigit(rune(b)))
}

// outside drops the spans that lie within a public text, such as the name of an object.
func outside(spans []span, text string, public ...string) []span {
	for _, each := range public {
		for _, start := range indexes(text, each) {
			spans = slices.DeleteFunc(spans, func(s span) bool { return start <= s.start && s.end <= start+len(each) })
		}
	}
	return spans
}

// replace puts a placeholder in the place of each span. Spans that overlap share one.
func replace(text string, spans []span) string {
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	var out strings.Builder
	done := 0
	for _, s := range spans {
		if s.start >= done {
			placeholder := Hidden
			if s.old {
				placeholder = oldHidden
			}
			out.WriteString(text[done:s.start] + placeholder)
		}
		done = max(done, s.end)
	}
	return out.String() + text[done:]
}
