// Package report writes a result for people and for programs.
package report

import (
	"encoding/json"
	"io"
)

// JSON writes a result, or a struct that embeds one, as one object.
func JSON[T any](w io.Writer, report T) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(report)
}
