// Package report writes a result for people and for programs.
package report

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf16"
)

// JSON writes a result, or a struct that embeds one, as one object.
func JSON[T any](w io.Writer, report T) error {
	text, err := jsonText(report)
	if err == nil {
		_, err = io.WriteString(w, text)
	}
	return err
}

// jsonText escapes more than JSON asks for, since a report is often printed into a terminal or a CI log.
func jsonText[T any](report T) (string, error) {
	var raw, text strings.Builder
	encoder := json.NewEncoder(&raw)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(report)
	text.Grow(raw.Len())
	for _, r := range raw.String() {
		if r == '\n' || unicode.IsGraphic(r) {
			text.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&text, `\u%04x`, unit)
		}
	}
	return bracketCommand.ReplaceAllString(text.String(), `$1\u005b`), err
}
