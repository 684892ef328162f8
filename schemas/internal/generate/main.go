// Generate writes one strict JSON Schema document for each Kubernetes version, from the Go types of
// that version's API modules. It reads their source and compiles none of it.
//
// Usage: generate FOLDER
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// A release names the module versions that describe one Kubernetes minor version.
type release struct {
	minor int
	api   string // k8s.io/api and k8s.io/apimachinery
	extra string // the modules of CustomResourceDefinition and APIService, where the version differs
}

var releases = []release{
	{minor: 20, api: "v0.20.6"},
	{minor: 21, api: "v0.21.1"},
	{minor: 22, api: "v0.22.5"},
	{minor: 23, api: "v0.23.16", extra: "v0.24.3"},
	{minor: 24, api: "v0.24.3"},
	{minor: 25, api: "v0.25.9"},
	{minor: 26, api: "v0.26.9"},
	{minor: 27, api: "v0.27.4"},
	{minor: 28, api: "v0.28.6"},
	{minor: 29, api: "v0.29.15"},
	{minor: 30, api: "v0.30.14"},
	{minor: 31, api: "v0.31.14"},
	{minor: 32, api: "v0.32.13"},
	{minor: 33, api: "v0.33.13"},
	{minor: 34, api: "v0.34.13"},
	{minor: 35, api: "v0.35.12"},
	{minor: 36, api: "v0.36.8"},
	{minor: 37, api: "v0.37.2"},
}

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: generate FOLDER")
		os.Exit(2)
	}
	if err := generate(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "generate:", err)
		os.Exit(1)
	}
}

func generate(folder string) error {
	documents := make([]*document, len(releases))
	// Newest first: markers that old sources lack are taken from the version after them.
	known := newHindsight()
	for i, r := range slices.Backward(releases) {
		source, err := download(r)
		if err != nil {
			return err
		}
		if documents[i], err = describe(source, r.minor, known); err != nil {
			return fmt.Errorf("1.%d: %w", r.minor, err)
		}
	}
	addAbsentKinds(documents)
	for _, d := range documents {
		text, err := d.encode()
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(folder, minorName(d.minor)+".json"), text, 0o644); err != nil {
			return err
		}
	}
	return nil
}

func minorName(minor int) string { return fmt.Sprintf("1.%d", minor) }

type document struct {
	minor       int
	kinds       map[string]*kind // by apiVersion/Kind
	definitions map[string]*schema
}

// encode writes one kind or definition to a line, so that a new version of the input reads as a diff.
func (d *document) encode() ([]byte, error) {
	var out bytes.Buffer
	out.WriteString(`{"$schema":"http://json-schema.org/draft-07/schema#",` + "\n" + `"x-kinds":`)
	if err := encodeLines(&out, d.kinds); err != nil {
		return nil, err
	}
	out.WriteString(",\n" + `"definitions":`)
	if err := encodeLines(&out, d.definitions); err != nil {
		return nil, err
	}
	out.WriteString("}\n")
	return out.Bytes(), nil
}

func encodeLines[T any](out *bytes.Buffer, entries map[string]T) error {
	separator := "{"
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		text, err := json.Marshal(entries[name])
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%s\n%q:%s", separator, name, text)
		separator = ","
	}
	out.WriteString("\n}")
	return nil
}
