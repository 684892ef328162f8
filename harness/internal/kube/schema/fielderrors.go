package schema

import (
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
)

// Locate reads a path as Kubernetes writes it in an error, and follows it through data as far as it
// leads. Kubernetes does not quote keys, so only the data can tell which dots belong to one. The rest is
// the part of the text that names nothing.
func Locate(data any, text string) (path fieldpath.Path, rest string) {
	for text != "" {
		step, after, found := nextStep(data, text)
		if !found {
			break
		}
		data, _ = step.Into(data)
		path, text = path.Join(step), after
	}
	return path, strings.TrimPrefix(text, ".")
}

func nextStep(data any, text string) (step fieldpath.Step, rest string, found bool) {
	switch data := data.(type) {
	case []any:
		inside, rest, _ := strings.Cut(strings.TrimPrefix(text, "["), "]")
		index, err := strconv.Atoi(inside)
		return fieldpath.Step{Index: index, IsIndex: true}, rest, err == nil && index >= 0 && index < len(data)
	case map[string]any:
		for key := range data {
			for _, spelling := range []string{key, "." + key, "[" + key + "]"} {
				after, matches := strings.CutPrefix(text, spelling)
				if matches && (after == "" || after[0] == '.' || after[0] == '[') && len(key) > len(step.Key) {
					step, rest, found = fieldpath.Step{Key: key}, after, true
				}
			}
		}
	}
	return step, rest, found
}

// problemOf converts an error that Kubernetes' libraries have found in some data.
func problemOf(err *field.Error, data any) Problem {
	place := strings.TrimPrefix(err.Field, "<nil>")
	if place == "" && strings.Contains(err.Detail, outOfRange) { // which names its place only in its text
		_, place, _ = strings.Cut(err.Detail, " in ")
	}
	path, rest := Locate(data, place)
	problem := Problem{Fault: InvalidValue, Path: path}
	if rest != "" && !strings.ContainsAny(rest, ".[") {
		problem.Path = problem.Path.Key(rest)
	}
	// The validator of schemas starts its sentences with the path.
	_, detail, repeatsPath := strings.Cut(err.Detail, " in body ")
	if !repeatsPath {
		detail = err.Detail
	}
	switch err.Type {
	case field.ErrorTypeRequired:
		problem.Fault, problem.Statement = MissingField, "is required"
	case field.ErrorTypeDuplicate:
		problem.Statement = "repeats an earlier item"
	default:
		problem.Statement = "is refused"
	}
	if detail != "" {
		problem.Statement += " (" + strings.Join(strings.Fields(firstLine(detail)), " ") + ")"
	}
	return problem
}

// firstLine leaves out the excerpt that follows an error of the CEL compiler.
func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n |")
	return line
}
