package explore

import (
	_ "embed" // for the samples
	"fmt"
	"hash/fnv"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"sigs.k8s.io/yaml"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/yamldata"
)

//go:embed samples.yaml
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

// sampleFor returns the sample for a key that ends in a known name, as a word of its own, or nil.
func sampleFor(key string) any {
	for _, sample := range namedSamples() {
		for _, name := range sample.Names {
			start := len(key) - len(name)
			if start >= 0 && strings.EqualFold(key[start:], name) && (start == 0 || key[start] <= 'Z' || strings.ContainsRune("_-", rune(key[start-1]))) {
				return sample.Value
			}
		}
	}
	return nil
}

// probeMark is a valid name that is easy to find in the output.
func probeMark(path fieldpath.Path) string {
	hash := fnv.New32a()
	hash.Write([]byte(path.String()))
	return fmt.Sprintf("sample-%05x", hash.Sum32()>>12)
}

// probe is a value with the shape of another, and nothing else to recommend it.
func probe(path fieldpath.Path, like any) Setting {
	mark := probeMark(path)
	s := Setting{path, mark, guessed}
	switch like.(type) {
	case float64:
		s.Value = 10.0
	case []any:
		s.Value = []any{mark, mark + "-two"}
	case map[string]any:
		s.Value = map[string]any{mark: mark, mark + "-two": "two"}
	}
	return s
}

// fromSchema makes a small valid value for a field: its required parts or, with none, its first two.
func fromSchema(s *schema.Schema, field string, depth int) any {
	known := sampleFor(field)
	switch {
	case s == nil || depth > 8:
	case len(s.Enum) > 0:
		return s.Enum[len(s.Enum)-1]
	case s.Is("array") && values.Describe(known) == "a list", s.Is("object") && values.Describe(known) == "a map" && !s.IsMap():
		return known
	case s.Is("array"):
		item := fromSchema(s.Step(fieldpath.Step{IsIndex: true}), "", depth+1)
		return withSecondEntry([]any{item})
	case s.Is("object"):
		mapping, fields := map[string]any{}, s.Required
		if len(fields) == 0 && depth < 3 {
			fields = s.Fields()[:min(len(s.Fields()), 2)]
		}
		for _, name := range fields {
			if part := s.Step(fieldpath.Step{Key: name}); part != nil {
				mapping[name] = fromSchema(part, name, depth+1)
			}
		}
		return mapping
	case s.Is("boolean"):
		return true
	case s.Is("integer"):
		if number, ok := known.(float64); ok {
			return number
		}
		return 1.0
	case s.Format == "quantity":
		return "1Gi"
	case values.Describe(known) == "a string":
		return known
	}
	return "sample"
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

var (
	firstNumber = regexp.MustCompile(`\d{1,9}`)
	commentLine = regexp.MustCompile(`^(\s*)#+ ?(.*?)\r?$`)
	// documentation is what helm-docs and Bitnami's generator start a description with.
	documentation = regexp.MustCompile(`^\s*(?:--|@)`)
)

// commentedExample reads the list or map that the comments around a key in values.yaml show for it.
func commentedExample(at source.Place, key string) any {
	comments := func(step int) (lines []string) {
		for n := at.Line() + step; n >= 1 && at.File.At(n, 1).Line() == n; n += step {
			match := commentLine.FindStringSubmatch(at.File.At(n, 1).LineText())
			if match == nil || step > 0 && documentation.MatchString(match[2]) {
				break
			}
			lines = append(lines, match[1]+match[2])
		}
		return lines
	}
	above, below := comments(-1), comments(1)
	slices.Reverse(above)
	for _, block := range [][]string{above, below} {
		for i, line := range block {
			if strings.HasPrefix(strings.TrimSpace(line), key+":") {
				if found := longestBlock(block[i:], key); found != nil {
					return found
				}
			}
		}
	}
	return longestBlock(append([]string{strings.Repeat(" ", at.Indent()) + key + ":"}, below...), key)
}

// longestBlock parses as many lines as belong to the key on the first.
func longestBlock(lines []string, key string) any {
	for end := len(lines); end > 0; end-- {
		var data map[string]any
		if yaml.Unmarshal([]byte(strings.Join(lines[:end], "\n")), &data) != nil || len(data) != 1 {
			continue
		}
		list, _ := data[key].([]any)
		if mapping, _ := data[key].(map[string]any); len(list)+len(mapping) > 0 && !hasGaps(data[key]) {
			return withSecondEntry(data[key])
		}
	}
	return nil
}

// hasGaps reports whether an example leaves something for the reader to fill in.
func hasGaps(data any) (found bool) {
	fieldpath.Walk(data, func(path fieldpath.Path, value any) bool {
		found = found || value == nil || value == "..." || strings.Contains(path.Last().Key, " ")
		return true
	})
	return found
}
