package manifest

import (
	"bytes"
	"encoding/json"
	"strconv"
	"unicode/utf8"

	yamlv2 "go.yaml.in/yaml/v2"
	"sigs.k8s.io/yaml"
)

// readData parses a document as Kubernetes does, which is by way of JSON. Most documents hold nothing that
// JSON changes, and are spared the trip.
func readData(text []byte) (data any, repeatsKeys bool, err error) {
	var parsed any
	if repeatsKeys = yamlv2.UnmarshalStrict(text, &parsed) != nil; !repeatsKeys {
		if data, plain := unchangedByJSON(parsed); plain {
			return data, false, nil
		}
	}
	data, err = throughJSON(text)
	return data, repeatsKeys, err
}

func throughJSON(text []byte) (data any, err error) {
	asJSON, err := yaml.YAMLToJSON(text)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(asJSON))
	decoder.UseNumber()
	err = decoder.Decode(&data)
	return data, err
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
		return json.Number(text), err == nil
	case []any:
		for i := range value {
			if value[i], plain = unchangedByJSON(value[i]); !plain {
				return nil, false
			}
		}
		return parsed, true
	case map[any]any:
		table := make(map[string]any, len(value))
		for key, item := range value {
			name, isText := key.(string)
			if table[name], plain = unchangedByJSON(item); !plain || !isText || !utf8.ValidString(name) {
				return nil, false
			}
		}
		return table, true
	}
	return nil, false
}
