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
	"github.com/chartrig/chartrig/harness/internal/yamldata"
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

// BrokenSchemas is the error for a release with values schemas that cannot be used. It reads as the first fault.
type BrokenSchemas struct {
	Faults []error
	// Violations are those of the release's other schemas.
	Violations Violations
}

func (b *BrokenSchemas) Error() string { return b.Faults[0].Error() }

func (b *BrokenSchemas) Unwrap() error { return b.Faults[0] }

// Schemas lists the values schemas of the chart and of its enabled subcharts.
func (r *Release) Schemas() (files []*source.File) {
	for _, tree := range sdk.Flatten(r.tree) {
		if tree.Schema == nil {
			continue
		}
		if file := r.Chart.FileOf(tree, chart.SchemaFile); !slices.Contains(files, file) { // aliases share one
			files = append(files, file)
		}
	}
	return files
}

// SuppliedWithout returns the user's values without those that a schema refuses. A list goes as a whole.
func (r *Release) SuppliedWithout(refused Violations) map[string]any {
	kept, _ := yamldata.Copy(r.Supplied).(map[string]any)
	for _, v := range refused {
		path := v.Path
		if item := slices.IndexFunc(path, func(step fieldpath.Step) bool { return step.IsIndex }); item >= 0 {
			path = path[:item]
		}
		parent, _ := path.Parent().Get(kept)
		if mapping, isMap := parent.(map[string]any); isMap {
			delete(mapping, path.Last().Key)
		}
	}
	return kept
}

var schemaTooSlow = deadline.Exceeded{What: "checking the values against " + chart.SchemaFile, Limit: deadline.Stage}

// checkSchemas holds the merged values to the schema of each enabled chart. Its error is Violations or *BrokenSchemas.
func (r *Release) checkSchemas(merged map[string]any) error {
	switch found, faults := r.checkSchemasBelow(r.tree, r.toCheck(merged), nil); {
	case len(faults) > 0:
		return &BrokenSchemas{faults, found}
	case len(found) > 0:
		return found
	}
	return nil
}

// toCheck returns the shared form of a fresh copy of the values, if they have one.
func (r *Release) toCheck(fresh map[string]any) mergedValues {
	if r.builder.options.NoCache || len(r.fromHelm3.values) > 0 {
		return mergedValues{data: fresh}
	}
	merged, _ := r.merged() // which has given the copy
	return merged
}

func (r *Release) checkSchemasBelow(tree *sdk.Tree, merged mergedValues, at fieldpath.Path) (found Violations, faults []error) {
	c, mapping := r.Chart, merged.data
	if tree.Schema != nil {
		schema, err := c.CompiledSchemaOf(tree)
		if err != nil {
			faults = append(faults, err)
		} else if invalid, ok := errors.AsType[*jsonschema.ValidationError](r.builder.schemas.validate(schema, merged)); ok {
			found = violations(invalid, c.FileOf(tree, chart.SchemaFile), mapping, at)
			slices.SortFunc(found, func(a, b Violation) int { return strings.Compare(a.Path.String()+a.Message, b.Path.String()+b.Message) })
			_, causes, _ := strings.Cut(invalid.Error(), "\n")
			found[0].helm = tree.Name() + ":\n" + causes + "\n"
		}
	}
	for _, sub := range tree.Dependencies() {
		if below, ok := mapping[sub.Name()].(map[string]any); ok {
			more, moreFaults := r.checkSchemasBelow(sub, mergedValues{below, merged.touched[sub.Name()]}, at.Key(sub.Name()))
			found = append(found, more...)
			faults = append(faults, moreFaults...)
		}
	}
	return found, faults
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
