package redact

import (
	"regexp"
	"strings"
)

// shownNumber matches a number that an assertion shows as a value: alone, in a map or in a list.
var shownNumber = regexp.MustCompile(`((?:\b(?:found|be|is|in|least|most|contain|but)|[:,]) \[*)-?\d+(?:\.\d+)?(?:e[+-]\d+)?`)

// hideEmbeddedNumbers is for a message about a Secret's data. That is all strings, unless a path has led into one.
func hideEmbeddedNumbers(message string) string {
	if !strings.Contains(message, "[fromYaml]") && !strings.Contains(message, "[fromJson]") {
		return message
	}
	return shownNumber.ReplaceAllString(message, "${1}"+Hidden)
}
