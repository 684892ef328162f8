package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"unicode/utf8"

	yamlv2 "go.yaml.in/yaml/v2"
	"sigs.k8s.io/yaml"

	"github.com/chartrig/chartrig/harness/internal/source"
)

// read parses a document as Kubernetes does, which converts it to JSON first. That step is skipped for the many
// documents that it would not change.
func (d *Document) read(text []byte) (any, error) {
	decoder := yamlv2.NewDecoder(bytes.NewReader(text))
	decoder.SetStrict(true)
	var parsed any
	err := decoder.Decode(&parsed)
	if errors.Is(err, io.EOF) {
		return nil, nil
	}
	if _, d.RepeatsKeys = errors.AsType[*yamlv2.TypeError](err); err != nil && !d.RepeatsKeys {
		return nil, err
	}
	if err := decoder.Decode(&skipped{}); !errors.Is(err, io.EOF) {
		d.Unread = source.Errorf(d.placeOfRest(err), `the YAML document ends before this line, so the rest is never read; check the indentation, or add a "---" line`)
	}
	if !d.RepeatsKeys {
		if data, plain := unchangedByJSON(parsed); plain {
			return data, nil
		}
	}
	return throughJSON(text)
}

type skipped struct{}

func (*skipped) UnmarshalYAML(func(any) error) error { return nil }

// placeOfRest finds where the unread text starts, from the parser's error, which counts lines from 0.
func (d *Document) placeOfRest(complaint error) source.Place {
	line := 0
	_, _ = fmt.Sscanf(fmt.Sprint(complaint), "yaml: line %d:", &line) // an error in the first line has no number
	return d.File.At(line+1, 1)
}

func throughJSON(text []byte) (data any, err error) {
	asJSON, err := yaml.YAMLToJSON(text)
	if err != nil {
		return nil, err
	}
	return fromJSON(asJSON)
}

func fromJSON(text []byte) (data any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	err = decoder.Decode(&data)
	return withoutNegativeZero(data), err
}

// FromJSON reads a JSON object into the data of an Object. Anything else gives nil.
func FromJSON(text []byte) (map[string]any, error) {
	data, err := fromJSON(text)
	return Map(data), err
}

// withoutNegativeZero makes -0.0 the 0 that it is to Kubernetes, and that its JSON reads back as.
func withoutNegativeZero(data any) any {
	switch data := data.(type) {
	case json.Number:
		if data == "-0" {
			return json.Number("0")
		}
	case []any:
		for i, item := range data {
			data[i] = withoutNegativeZero(item)
		}
	case map[string]any:
		for key, value := range data {
			data[key] = withoutNegativeZero(value)
		}
	}
	return data
}

// unchangedByJSON converts what the parser gives, unless there is a key that is no string, a string that
// is not UTF-8, or a number that JSON lacks.
func unchangedByJSON(parsed any) (data any, plain bool) {
	switch value := parsed.(type) {
	case nil, bool:
		return parsed, true
	case string:
		return parsed, utf8.ValidString(value)
	case int:
		return json.Number(strconv.Itoa(value)), true
	case float64:
		text, err := json.Marshal(value)
		return withoutNegativeZero(json.Number(text)), err == nil
	case []any:
		for i := range value {
			if value[i], plain = unchangedByJSON(value[i]); !plain {
				return nil, false
			}
		}
		return parsed, true
	case map[any]any:
		mapping := make(map[string]any, len(value))
		for key, item := range value {
			name, isText := key.(string)
			if mapping[name], plain = unchangedByJSON(item); !plain || !isText || !utf8.ValidString(name) {
				return nil, false
			}
		}
		return mapping, true
	}
	return nil, false
}
