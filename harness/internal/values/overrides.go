package values

import (
	"fmt"
	"os"
	"slices"

	"helm.sh/helm/v3/pkg/strvals"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// Flags are Helm's --set family.
type Flags struct {
	JSON, Set, String, File, Literal []string
}

// apply runs the flags in Helm's fixed order, whatever their order on the command line.
func (f Flags) apply(into map[string]any) error {
	readFile := func(path []rune) (any, error) {
		data, err := os.ReadFile(string(path))
		if err != nil {
			return nil, source.PathError(string(path), err)
		}
		return string(data), nil
	}
	for _, family := range []struct {
		name  string
		texts []string
		parse func(string, map[string]any) error
	}{
		{"set-json", f.JSON, strvals.ParseJSON},
		{"set", f.Set, strvals.ParseInto},
		{"set-string", f.String, strvals.ParseIntoString},
		{"set-file", f.File, func(text string, into map[string]any) error { return strvals.ParseIntoFile(text, into, readFile) }},
		{"set-literal", f.Literal, strvals.ParseLiteralInto},
	} {
		for _, text := range family.texts {
			if err := family.parse(text, into); err != nil {
				return fmt.Errorf("--%s %s: %w", family.name, text, err)
			}
		}
	}
	return nil
}

// Check reports a flag that is malformed in itself, whatever values it is applied to.
func (f Flags) Check() error {
	for _, family := range []Flags{{JSON: f.JSON}, {Set: f.Set}, {String: f.String}, {File: f.File}, {Literal: f.Literal}} {
		if err := family.apply(map[string]any{}); err != nil {
			return err
		}
	}
	return nil
}

// Overrides are all that a user supplies for one render. Later layers win, and flags win over layers.
type Overrides struct {
	Layers []*Layer
	Flags  Flags
}

// Merge returns the overrides as one new map.
func (o Overrides) Merge() (map[string]any, error) {
	merged := map[string]any{}
	for _, layer := range o.Layers {
		if layer.Err != nil {
			return nil, layer.Err
		}
		overlay(merged, Copy(layer.Data))
	}
	return merged, o.Flags.apply(merged)
}

// Locate finds the last place that sets a path, like Layer.Locate.
func (o Overrides) Locate(path fieldpath.Path, line int) (at source.Place, sets bool) {
	flagged := map[string]any{}
	if o.Flags.apply(flagged) == nil {
		if value, sets := path.Get(flagged); sets && !isTable(value) {
			return source.Place{}, true
		}
	}
	for _, layer := range slices.Backward(o.Layers) {
		if at, sets := layer.Locate(path, line); sets {
			return at, true
		}
	}
	_, sets = path.Get(flagged)
	return source.Place{}, sets
}

func isTable(data any) bool {
	_, ok := data.(map[string]any)
	return ok
}
