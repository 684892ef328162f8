package values

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/sdk"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/yamldata"
)

// Flags are Helm's --set family.
type Flags struct {
	JSON, Set, String, File, Literal []string
	helm4                            bool
}

// parseJSON reads one --set-json, which under Helm 4 may also be a whole object.
func (f Flags) parseJSON(text string, into map[string]any) error {
	if !strings.HasPrefix(strings.TrimSpace(text), "{") {
		return sdk.FlagParsersOf(f.helm4).JSON(text, into)
	}
	if !f.helm4 {
		return errors.New("only Helm 4 takes a whole JSON object; write key=JSON, or pass --helm 4")
	}
	var object map[string]any
	err := json.Unmarshal([]byte(text), &object)
	mergeInto(into, object)
	return err
}

// A FlagError is the refusal of one flag's text, which it quotes.
type FlagError struct {
	Name, Text string
	Cause      error
}

func (e *FlagError) Error() string { return fmt.Sprintf("--%s %s: %v", e.Name, e.Text, e.Cause) }

func (e *FlagError) Unwrap() error { return e.Cause }

// apply runs the flags in Helm's fixed order, whatever their order on the command line.
func (f Flags) apply(into map[string]any) error {
	readFile := func(path []rune) (any, error) {
		data, err := os.ReadFile(string(path))
		if err != nil {
			return nil, source.PathError(string(path), err)
		}
		return string(data), nil
	}
	parse := sdk.FlagParsersOf(f.helm4)
	for _, family := range []struct {
		name  string
		texts []string
		parse func(string, map[string]any) error
	}{
		{"set-json", f.JSON, f.parseJSON},
		{"set", f.Set, parse.Set},
		{"set-string", f.String, parse.String},
		{"set-file", f.File, func(text string, into map[string]any) error { return parse.File(text, into, readFile) }},
		{"set-literal", f.Literal, parse.Literal},
	} {
		for _, text := range family.texts {
			if err := family.parse(text, into); err != nil {
				return &FlagError{family.name, text, err}
			}
		}
	}
	return nil
}

// alone returns what the flags set with no values below them.
func (f Flags) alone() (map[string]any, error) {
	set := map[string]any{}
	return set, f.apply(set)
}

// Check reports a flag that is malformed in itself, whatever values it is applied to.
func (f Flags) Check() error {
	for _, family := range []Flags{{JSON: f.JSON}, {Set: f.Set}, {String: f.String}, {File: f.File}, {Literal: f.Literal}} {
		family.helm4 = f.helm4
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
	// flagged keeps the result of Flags.alone, from ReadBy on.
	flagged func() (map[string]any, error)
}

// ReadBy returns the overrides as a major version of Helm reads them. Their flags must not be changed afterwards.
func (o Overrides) ReadBy(helm int) Overrides {
	o.Flags.helm4 = helm == 4
	if o.Flags.helm4 {
		o.Layers = slices.Clone(o.Layers)
		for i, layer := range o.Layers {
			if layer.forHelm4 != nil {
				o.Layers[i] = layer.forHelm4()
			}
		}
	}
	o.flagged = sync.OnceValues(o.Flags.alone)
	return o
}

// Merge returns the overrides as one new map.
func (o Overrides) Merge() (map[string]any, error) {
	merged := map[string]any{}
	for _, layer := range o.Layers {
		if layer.Err != nil {
			return nil, layer.Err
		}
		mergeInto(merged, yamldata.Copy(layer.Data))
	}
	return merged, o.Flags.apply(merged)
}

// Locate finds the last place that sets a path, like Layer.Locate.
func (o Overrides) Locate(path fieldpath.Path, line int) (at source.Place, sets bool) {
	if o.flagged == nil {
		o.flagged = o.Flags.alone
	}
	flagged, err := o.flagged()
	if err == nil {
		if value, sets := path.Get(flagged); sets && !isMap(value) {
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

func isMap(data any) bool {
	_, ok := data.(map[string]any)
	return ok
}
