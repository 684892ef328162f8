package engine

import (
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	yamlv3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"

	"github.com/chartrig/chartrig/harness/internal/yamldata"
)

// helmFunctions are those that Helm adds to Sprig's, or changes. None of the converters fails: an
// encoder gives an empty string, and a decoder hands its error back as data.
var helmFunctions = map[string]any{
	"toYaml":        toYAML,
	"toYamlPretty":  toPrettyYAML,
	"toJson":        toJSON,
	"toToml":        toTOML,
	"fromYaml":      fromYAML,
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
		call := lookupCall{apiVersion, kind, namespace, name}
		x.reads.noteLookup(call)
		return x.lookup(call)
	},
	"deepCopy": deepCopy, "mustDeepCopy": deepCopy,
	// Sprig compiles the first argument of these on every call.
	"semverCompare": func(x *executor, constraint, version string) (bool, error) {
		return x.cache().comparisons.Try([2]string{constraint, version}, func() (bool, error) {
			return fromSprig[func(string, string) (bool, error)]("semverCompare")(constraint, version)
		})
	},
	"regexMatch": func(x *executor, pattern, text string) bool {
		compiled, err := x.cache().pattern(pattern)
		return err == nil && compiled.MatchString(text)
	},
	"regexFind": func(x *executor, pattern, text string) (string, error) {
		compiled, err := x.cache().pattern(pattern)
		if err != nil {
			return "", err
		}
		return compiled.FindString(text), nil
	},
	"regexReplaceAll": func(x *executor, pattern, text, replacement string) (string, error) {
		compiled, err := x.cache().pattern(pattern)
		if err != nil {
			return "", err
		}
		return compiled.ReplaceAllString(text, replacement), nil
	},
	// There is no network.
	"getHostByName": func(string) string { return "" },
}

// toYAML goes through JSON, as Helm's does. The costly second half depends only on that JSON.
func toYAML(x *executor, data any) string {
	asJSON := toJSON(data)
	if asJSON == "" {
		return ""
	}
	text := x.cache().yaml.Get(asJSON, func() string {
		text, _ := yaml.JSONToYAML([]byte(asJSON))
		return strings.TrimSuffix(string(text), "\n")
	})
	if len(asJSON) > len("{}") && (asJSON[0] == '{' || asJSON[0] == '[') {
		x.events.lastBlock = text
	}
	return text
}

// fromYAML parses each distinct text once. Templates change what they get, so each gets a copy.
func fromYAML(x *executor, text string) map[string]any {
	decoded, err := x.cache().decoded.Try(text, func() (map[string]any, error) {
		mapping := map[string]any{}
		err := decodeYAML([]byte(text), &mapping)
		return mapping, err
	})
	if err != nil {
		return mapDecoder(decodeYAML)(x, text)
	}
	mapping, _ := yamldata.Copy(decoded).(map[string]any)
	return mapping
}

// deepCopy is Sprig's. It spares maps and plain data that function's reflection, which copies .Files byte by byte.
func deepCopy(data any) (any, error) {
	if copied, ok := copyData(data, 0); ok && data != nil {
		return copied, nil
	}
	return fromSprig[func(any) (any, error)]("mustDeepCopy")(data)
}

func copyData(data any, depth int) (copied any, ok bool) {
	const deepest = 100 // a map may hold itself
	switch data := data.(type) {
	case nil, string, bool, int, int64, float64:
		return data, true
	case []byte: // which no function changes
		return data, true
	case []any:
		if depth > deepest {
			return nil, false
		}
		list := slices.Clone(data)
		for i := range list {
			if list[i], ok = copyData(list[i], depth+1); !ok {
				return nil, false
			}
		}
		return list, true
	}
	original := reflect.ValueOf(data)
	if original.Kind() != reflect.Map || original.IsNil() {
		copied, err := fromSprig[func(any) (any, error)]("mustDeepCopy")(data)
		return copied, err == nil
	}
	if depth > deepest {
		return nil, false
	}
	mapping := reflect.MakeMapWithSize(original.Type(), original.Len())
	for key, entry := range original.Seq2() {
		if copied, ok = copyData(entry.Interface(), depth+1); !ok {
			return nil, false
		} else if copied != nil {
			entry = reflect.ValueOf(copied)
		}
		mapping.SetMapIndex(key, entry)
	}
	return mapping.Interface(), true
}

func (c *Cache) pattern(text string) (*regexp.Regexp, error) {
	return c.patterns.Try(text, func() (*regexp.Regexp, error) { return regexp.Compile(text) })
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
		mapping := map[string]any{}
		if err := decode([]byte(text), &mapping); err != nil {
			mapping["Error"] = err.Error()
			x.events.noteDecodingError(err, mapping)
		}
		return mapping
	}
}

func listDecoder(decode func([]byte, any) error) func(*executor, string) []any {
	return func(x *executor, text string) []any {
		list := []any{}
		if err := decode([]byte(text), &list); err != nil {
			x.events.noteDecodingError(err, nil)
			return []any{err.Error()}
		}
		return list
	}
}
