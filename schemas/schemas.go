// Package schemas holds the strict JSON Schemas of the Kubernetes API that chartrig validates against.
package schemas

import "embed"

//go:generate go run ./internal/generate kubernetes

//go:embed kubernetes/*.json
var files embed.FS

// Kubernetes returns the draft 7 JSON Schema document for a minor version such as "1.34", with one
// entry in "definitions" for each API type. The error wraps fs.ErrNotExist for an unknown version.
// Keywords that start with "x-" are for chartrig's own use and may change.
func Kubernetes(minor string) ([]byte, error) {
	return files.ReadFile("kubernetes/" + minor + ".json")
}
