package release

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/chartrig/chartrig/harness/internal/deadline"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/sdk"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A Violation is one way in which the values break a values.schema.json.
type Violation struct {
	Schema  *source.File
	Path    fieldpath.Path
	Message string
	// IsUnknownKey says that the schema forbids the last key of the path, whatever it holds. Missing lists the keys that it requires there.
	IsUnknownKey bool
	Missing      []string
	// helm is Helm's wording of all that one schema refuses. Only the first of those violations has it.
	helm string
}

// Violations is the error for values that a schema refuses.
type Violations []Violation

func (v Violations) Error() string {
	var lines []string
	for _, violation := range v {
		lines = append(lines, fmt.Sprintf("%s: %s: %s", violation.Schema.Path, violation.Path, violation.Message))
	}
	return strings.Join(lines, "\n")
}

// HelmMessage is what Helm says, which is the text that tests of failures quote.
func (v Violations) HelmMessage() string {
	var text strings.Builder
	text.WriteString("values don't meet the specifications of the schema(s) in the following chart(s):\n")
	for _, violation := range v {
		text.WriteString(violation.helm)
	}
	return text.String()
}

var schemaTooSlow = deadline.Exceeded{What: "checking the values against " + chart.SchemaFile, Limit: deadline.Stage}

// checkSchemas holds the merged values to the schema of each chart in a tree.
func checkSchemas(c *chart.Chart, tree *sdk.Tree, mapping map[string]any, at fieldpath.Path) (Violations, error) {
	var found Violations
	if tree.Schema != nil {
		schema, err := c.CompiledSchemaOf(tree)
		if err != nil {
			return nil, err
		}
		if invalid, ok := errors.AsType[*jsonschema.ValidationError](schema.Validate(mapping)); ok {
			found = violations(invalid, c.FileOf(tree, chart.SchemaFile), mapping, at)
			slices.SortFunc(found, func(a, b Violation) int { return strings.Compare(a.Path.String()+a.Message, b.Path.String()+b.Message) })
			_, causes, _ := strings.Cut(invalid.Error(), "\n")
			found[0].helm = tree.Name() + ":\n" + causes + "\n"
		}
	}
	for _, sub := range tree.Dependencies() {
		if below, ok := mapping[sub.Name()].(map[string]any); ok {
			more, err := checkSchemas(c, sub, below, at.Key(sub.Name()))
			if err != nil {
				return nil, err
			}
			found = append(found, more...)
		}
	}
	return found, nil
}

func violations(invalid *jsonschema.ValidationError, schema *source.File, mapping any, at fieldpath.Path) Violations {
	var found Violations
	for _, cause := range invalid.Causes {
		found = append(found, violations(cause, schema, mapping, at)...)
	}
	path := at
	for _, token := range invalid.InstanceLocation {
		step := fieldpath.Step{Key: token}
		if _, isList := mapping.([]any); isList {
			step = fieldpath.Step{IsIndex: true}
			step.Index, _ = strconv.Atoi(token) // the validator counted it
		}
		mapping, _ = step.Into(mapping)
		path = path.Join(step)
	}
	switch problem := invalid.ErrorKind.(type) {
	case *kind.AdditionalProperties:
		for _, key := range problem.Properties {
			found = append(found, Violation{Schema: schema, Path: path.Key(key), Message: "the schema allows no such key", IsUnknownKey: true})
		}
		return found
	case *kind.AnyOf, *kind.OneOf:
		// Each alternative's complaint is only true of that alternative.
		var complaints []string
		for _, violation := range found {
			complaints = append(complaints, violation.Message)
		}
		if len(complaints) > 0 {
			slices.Sort(complaints)
			return Violations{{Schema: schema, Path: path, Message: "fits none of the alternatives (" + strings.Join(slices.Compact(complaints), "; ") + ")"}}
		}
	}
	if len(found) > 0 {
		return found
	}
	violation := Violation{Schema: schema, Path: path, Message: invalid.ErrorKind.LocalizedString(message.NewPrinter(language.English))}
	if required, isMissing := invalid.ErrorKind.(*kind.Required); isMissing {
		violation.Missing = required.Missing
	}
	return Violations{violation}
}
