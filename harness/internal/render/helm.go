package render

import (
	"encoding/json"
	"strings"

	"github.com/BurntSushi/toml"
	yamlv3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"
)

// helmFunctions are those that Helm adds to Sprig's, or changes. None of the converters fails: an
// encoder gives an empty string, and a decoder hands its error back as data.
var helmFunctions = map[string]any{
	"toYaml":        (*executor).toYAML,
	"toYamlPretty":  toPrettyYAML,
	"toJson":        toJSON,
	"toToml":        toTOML,
	"fromYaml":      mapDecoder(decodeYAML),
	"fromJson":      mapDecoder(json.Unmarshal),
	"fromToml":      mapDecoder(toml.Unmarshal),
	"fromYamlArray": listDecoder(decodeYAML),
	"fromJsonArray": listDecoder(json.Unmarshal),
	"fail":          func(reason string) (string, error) { return "", refusal(reason) },
	"required": func(reason string, data any) (any, error) {
		if data == nil || data == "" {
			return nil, refusal(reason)
		}
		return data, nil
	},
	"lookup": func(x *executor, apiVersion, kind, namespace, name string) (map[string]any, error) {
		x.lookedUp[x.outputName] = true
		if x.Lookup == nil {
			return map[string]any{}, nil
		}
		return x.Lookup(apiVersion, kind, namespace, name)
	},
	// There is no network.
	"getHostByName": func(string) string { return "" },
}

// toYAML goes through JSON, as Helm's does. The costly second half depends only on that JSON.
func (x *executor) toYAML(data any) string {
	asJSON := toJSON(data)
	if asJSON == "" {
		return ""
	}
	text := x.Set.cache.yaml.Get(asJSON, func() string {
		text, _ := yaml.JSONToYAML([]byte(asJSON))
		return strings.TrimSuffix(string(text), "\n")
	})
	if len(asJSON) > len("{}") && (asJSON[0] == '{' || asJSON[0] == '[') {
		x.lastBlock = text
	}
	return text
}

func toPrettyYAML(data any) string {
	var text strings.Builder
	encoder := yamlv3.NewEncoder(&text)
	encoder.SetIndent(2)
	if encoder.Encode(data) != nil {
		return ""
	}
	return strings.TrimSuffix(text.String(), "\n")
}

func toJSON(data any) string {
	text, _ := json.Marshal(data)
	return string(text)
}

func toTOML(data any) string {
	text, err := toml.Marshal(data)
	if err != nil {
		return err.Error()
	}
	return string(text)
}

func decodeYAML(text []byte, into any) error { return yaml.Unmarshal(text, into) }

func mapDecoder(decode func([]byte, any) error) func(*executor, string) map[string]any {
	return func(x *executor, text string) map[string]any {
		table := map[string]any{}
		if err := decode([]byte(text), &table); err != nil {
			table["Error"] = err.Error()
			x.swallow(err, table)
		}
		return table
	}
}

func listDecoder(decode func([]byte, any) error) func(*executor, string) []any {
	return func(x *executor, text string) []any {
		list := []any{}
		if err := decode([]byte(text), &list); err != nil {
			x.swallow(err, nil)
			return []any{err.Error()}
		}
		return list
	}
}
