package chart

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/chartrig/chartrig/harness/internal/helm/sdk"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/source"
)

const (
	// SchemaFile names the file that a chart's values must conform to.
	SchemaFile = "values.schema.json"
	schemaURL  = "file:///" + SchemaFile
)

// CompiledSchemaOf returns the SchemaFile of the chart or of one subchart, which must have one. It is compiled on first use.
func (c *Chart) CompiledSchemaOf(tree *sdk.Tree) (*jsonschema.Schema, error) {
	return c.charts.of(tree).schema()
}

// compileSchema uses the SDK's own library, but once for each chart where the SDK does it on every render.
func (c *loadedChart) compileSchema(refs schemaLoader) (*jsonschema.Schema, error) {
	return compile(c.file(SchemaFile), string(c.tree.Schema), refs)
}

// compile reports the faults of a schema's text in its file.
func compile(file *source.File, text string, refs jsonschema.URLLoader) (_ *jsonschema.Schema, err error) {
	defer sdk.RecoverPanic(&err)
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, source.Errorf(source.Place{File: file, Offset: max(int(syntax.Offset)-1, 0)}, "invalid JSON: %v", err)
	}
	if mapping, _ := document.(map[string]any); values.CheckDepth(&source.File{}, mapping) != nil {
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
