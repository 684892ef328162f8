package chart

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
	helmchart "helm.sh/helm/v3/pkg/chart"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/source"
)

const (
	schemaFile = "values.schema.json"
	schemaURL  = "file:///" + schemaFile
)

// A Violation is one way in which the values break a values.schema.json.
type Violation struct {
	Schema  *source.File
	Path    fieldpath.Path
	Message string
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

// compileSchema uses the SDK's own library, but once for each chart where the SDK does it on every render.
func (m *member) compileSchema(refs copies) (_ *jsonschema.Schema, err error) {
	defer survive(&err)
	file := m.file(schemaFile)
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(m.loaded.Schema))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, source.Errorf(source.Place{File: file, Offset: max(int(syntax.Offset)-1, 0)}, "invalid JSON: %v", err)
	}
	if table, _ := document.(map[string]any); values.CheckDepth(&source.File{}, table) != nil {
		return nil, source.Errorf(file.Whole(), "the schema is nested too deep")
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(refs)
	if err == nil {
		err = compiler.AddResource(schemaURL, document)
	}
	var schema *jsonschema.Schema
	if err == nil {
		schema, err = compiler.Compile(schemaURL)
	}
	if err == nil {
		err = checkReferences(schema)
	}
	if unloaded, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		at := source.Place{File: file, Offset: max(strings.Index(file.Text, strings.TrimPrefix(unloaded.URL, "file:///")), 0)}
		return nil, source.Errorf(at, "the schema refers to %s: %v", unloaded.URL, unloaded.Err)
	}
	if err != nil {
		return nil, source.Errorf(file.Whole(), "the schema cannot be used: %v", err)
	}
	return schema, nil
}

func (c *Chart) checkSchemas(tree *helmchart.Chart, table map[string]any, at fieldpath.Path) (Violations, error) {
	var found Violations
	if m := c.member(tree); tree.Schema != nil {
		schema, err := m.schema()
		if err != nil {
			return nil, err
		}
		if invalid, ok := errors.AsType[*jsonschema.ValidationError](schema.Validate(table)); ok {
			found = violations(invalid, m.file(schemaFile), table, at)
			slices.SortFunc(found, func(a, b Violation) int { return strings.Compare(a.Path.String()+a.Message, b.Path.String()+b.Message) })
			_, causes, _ := strings.Cut(invalid.Error(), "\n")
			found[0].helm = tree.Name() + ":\n" + causes + "\n"
		}
	}
	for _, sub := range tree.Dependencies() {
		if subTable, ok := table[sub.Name()].(map[string]any); ok {
			more, err := c.checkSchemas(sub, subTable, at.Key(sub.Name()))
			if err != nil {
				return nil, err
			}
			found = append(found, more...)
		}
	}
	return found, nil
}

func violations(invalid *jsonschema.ValidationError, schema *source.File, table any, at fieldpath.Path) Violations {
	var found Violations
	for _, cause := range invalid.Causes {
		found = append(found, violations(cause, schema, table, at)...)
	}
	path := at
	for _, token := range invalid.InstanceLocation {
		step := fieldpath.Step{Key: token}
		if _, isList := table.([]any); isList {
			step = fieldpath.Step{IsIndex: true}
			step.Index, _ = strconv.Atoi(token) // the validator counted it
		}
		table, _ = step.Into(table)
		path = path.Join(step)
	}
	switch problem := invalid.ErrorKind.(type) {
	case *kind.AdditionalProperties:
		for _, key := range problem.Properties {
			found = append(found, Violation{Schema: schema, Path: path.Key(key), Message: "the schema allows no such key"})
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
	return Violations{{Schema: schema, Path: path, Message: invalid.ErrorKind.LocalizedString(message.NewPrinter(language.English))}}
}
