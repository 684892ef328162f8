// Package spelling finds the word that a mistyped one was meant to be.
package spelling

import (
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the known word that is closest to a word, or "" if none is close. Letter case, dashes
// and underscores count for nothing. Of two that are equally close, the first wins.
func Nearest(word string, known []string) string {
	return nearest(word, known, max(min(len(word)/3, 4), min(len(word)/2, 2)))
}

// Slip is like Nearest, but only for what can hardly be another word: one wrong letter in a long word.
func Slip(word string, known []string) string {
	return nearest(word, known, min(len(word)/8, 1))
}

var separators = strings.NewReplacer("-", "", "_", "")

func nearest(word string, known []string, furthest int) string {
	best, plain := "", strings.ToLower(separators.Replace(word))
	for _, candidate := range known {
		distance := levenshtein.ComputeDistance(plain, strings.ToLower(separators.Replace(candidate)))
		if distance <= furthest && candidate != word {
			best, furthest = candidate, distance-1
		}
	}
	return best
}

// Suggest returns `; did you mean "word"?` for the end of a message, or "" if no known word is close.
func Suggest(word string, known []string) string {
	if found := Nearest(word, known); found != "" {
		return "; did you mean " + strconv.Quote(found) + "?"
	}
	return ""
}
