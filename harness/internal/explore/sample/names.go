package sample

import (
	_ "embed" // for the samples
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"sigs.k8s.io/yaml"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/yamldata"
)

//go:embed names.yaml
var samplesText []byte

type namedSample struct {
	Names []string
	Value any
}

var namedSamples = sync.OnceValue(func() (samples []namedSample) {
	if err := yaml.Unmarshal(samplesText, &samples); err != nil {
		panic(err) // any test would show it
	}
	return samples
})

// allByName lists the samples for a key that ends in a known name, as a word of its own.
func allByName(key string) (found []any) {
	endsIn := func(name string) bool {
		start := len(key) - len(name)
		return start >= 0 && strings.EqualFold(key[start:], name) && (start == 0 || key[start] <= 'Z' || strings.ContainsRune("_-", rune(key[start-1])))
	}
	for _, sample := range namedSamples() {
		if slices.ContainsFunc(sample.Names, endsIn) {
			found = append(found, sample.Value)
		}
	}
	return found
}

// byName returns the first of those, or nil.
func byName(key string) any { return append(allByName(key), nil)[0] }

// ofField makes a small valid value for a Kubernetes field: its required parts or, with none, its first.
func (v *value) ofField(s *schema.Schema, name string, depth int) any {
	all := allByName(name)
	known := append(slices.DeleteFunc(all, func(data any) bool { return !fits(s, data) }), nil)[0]
	switch {
	case s == nil || depth > deepestSample:
	case len(s.Enum) > 0 && !slices.Contains(s.Enum, known):
		return s.Enum[len(s.Enum)-1]
	case shapeOf(known).isCollection():
		return known
	case s.Is("array"):
		return withSecondEntry([]any{v.ofField(s.Step(fieldpath.Step{IsIndex: true}), strings.TrimSuffix(name, "s"), depth+1)})
	case s.IsMap():
		entry := v.ofField(s.Step(fieldpath.Step{Key: "any"}), "", depth+1)
		if name == "data" && v.destination.Kind == "Secret" {
			entry = "c2FtcGxl"
		}
		return map[string]any{"sample-one": entry, "sample-two": entry}
	case s.Is("object"):
		data, fields := map[string]any{}, s.Required
		if len(fields) == 0 && s.HasField("name") {
			fields = []string{"name"}
		} else if len(fields) == 0 && depth < 3 {
			fields = s.Fields()[:min(len(s.Fields()), 1)]
		}
		for _, field := range fields {
			data[field] = v.ofField(s.Step(fieldpath.Step{Key: field}), field, depth+1)
		}
		return data
	case s.Is("boolean"):
		return true
	case s.Format == "quantity":
		return "1Gi"
	case s.Is("integer") && portName.MatchString(name):
		return v.port(0)
	case s.Is("integer") && shapeOf(known) == number, !s.Is("integer") && shapeOf(known) == text:
		return known
	case s.Is("integer"):
		return 1.0
	}
	return "sample-one"
}

// fits reports whether a schema has the types and the fields of some data.
func fits(s *schema.Schema, data any) bool {
	isValid := true
	fieldpath.Walk(data, func(path fieldpath.Path, part any) bool {
		own := s.At(path)
		isValid = isValid && own != nil && own.Is("array") == (shapeOf(part) == list) && own.Is("object") == (shapeOf(part) == mapping)
		return isValid
	})
	return isValid
}

// withSecondEntry makes a list of one into a list of two that differ in what names them.
func withSecondEntry(data any) any {
	list, _ := data.([]any)
	if len(list) != 1 {
		return data
	}
	switch second := yamldata.Copy(list[0]).(type) {
	case map[string]any:
		for key, value := range second {
			if text, ok := value.(string); ok && slices.Contains([]string{"name", "mountPath", "key", "topologyKey"}, key) {
				second[key] = text + "2"
			} else if number, ok := value.(float64); ok && strings.HasSuffix(strings.ToLower(key), "port") {
				second[key] = number + 1
			}
		}
		if !reflect.DeepEqual(second, list[0]) { // many lists refuse an exact twin
			return []any{list[0], second}
		}
	case string:
		// Counting up keeps an address or a range valid.
		if at := firstNumber.FindStringIndex(second); at != nil {
			number, _ := strconv.Atoi(second[at[0]:at[1]])
			return []any{second, second[:at[0]] + strconv.Itoa(number+1) + second[at[1]:]}
		}
		return []any{second, second + "2"}
	}
	return data
}

var firstNumber = regexp.MustCompile(`\d{1,9}`)
