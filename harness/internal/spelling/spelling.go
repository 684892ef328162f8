// Package spelling finds the word that a mistyped one was meant to be.
package spelling

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the known word that is closest to a word, or "" if none is close. Letter case, dashes
// and underscores count for nothing. Of two that are equally close, the first wins.
func Nearest(word string, known []string) string {
	furthest := furthestFrom(word)
	best, plain := "", PlainForm(word)
	for _, candidate := range known {
		distance := levenshtein.ComputeDistance(plain, PlainForm(candidate))
		if distance <= furthest && candidate != word {
			best, furthest = candidate, distance-1
		}
	}
	return best
}

// furthestFrom is the most edits that leave another word close.
func furthestFrom(word string) int { return max(min(len(word)/3, 4), min(len(word)/2, 2)) }

// PlainForm makes logLevel, log-level and LOG_LEVEL the same.
func PlainForm(word string) string { return strings.ToLower(separators.Replace(word)) }

// IsTypo is IsSlip for words that are not known to be distinct from all others, such as the keys of a map. A wrong
// letter then counts only in a long word, and a plural is another word.
func IsTypo(a, b string) bool {
	const shortest, shortestSwapped = 8, 5
	if len(a) > len(b) {
		a, b = b, a
	}
	return IsSlip(a, b) && (differInStyle(a, b) || len(b) >= shortest && a+"s" != b || len(b) >= shortestSwapped && sameLetters(a, b))
}

func sameLetters(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b))))
}

func differInStyle(a, b string) bool {
	return strings.EqualFold(a, b) || (strings.IndexByte(b, '-') >= 0 || strings.IndexByte(b, '_') >= 0) && strings.EqualFold(separators.Replace(a), separators.Replace(b))
}

// IsSlip reports whether two different words differ only in letter case, dashes and underscores, or in one letter
// that is wrong, missing or swapped with the next. Another capital or digit makes another word, as in SSL and SSH,
// and so does the s of a secure protocol.
func IsSlip(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	switch {
	case a == b || a == "":
		return false
	case differInStyle(a, b):
		return true
	case len(b)-len(a) > 1 || a[0] != b[0]:
		return false
	}
	i := 0
	for i < len(a) && a[i] == b[i] {
		i++
	}
	if len(a) < len(b) {
		return a[i:] == b[i+1:] && unicode.IsLower(rune(b[i])) && !secureProtocol.MatchString(b[:i+1])
	}
	swapped := i+1 < len(a) && a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
	return swapped || a[i+1:] == b[i+1:] && unicode.IsLower(rune(a[i]))
}

var secureProtocol = regexp.MustCompile(`(?i)(?:http|ldap|amqp|mqtt|stomp|smtp|imap|pop3|grpc|ftp|ws|redis)s$`)

var separators = strings.NewReplacer("-", "", "_", "")

// Suggest returns `; did you mean "word"?` for the end of a message, or "" if no known word is close.
func Suggest(word string, known []string) string {
	if found := Nearest(word, known); found != "" {
		return "; did you mean " + strconv.Quote(found) + "?"
	}
	return ""
}
