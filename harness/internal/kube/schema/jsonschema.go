package schema

import (
	"bytes"
	"errors"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// kubernetesFormats are those that JSON Schema lacks, and duration, which in a manifest is Go's.
var kubernetesFormats = strings.Fields(`bsonobjectid cidr mac uuid3 uuid4 uuid5 isbn isbn10 isbn13 creditcard ssn hexcolor rgbcolor
	byte datetime duration k8s-short-name k8s-long-name`)

// compileJSONSchema takes a file's schema in the newest draft. References may lead to the files in a folder.
func compileJSONSchema(schema any, file, folder string) (*jsonschema.Schema, error) {
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.UseLoader(folderLoader(folder))
	compiler.AssertFormat()
	compiler.AssertContent()
	for _, name := range kubernetesFormats {
		validator, _, err := validation.NewSchemaValidator(&apiextensions.JSONSchemaProps{Type: "string", Format: name})
		if err != nil {
			return nil, err
		}
		compiler.RegisterFormat(&jsonschema.Format{Name: name, Validate: func(value any) error {
			if _, isText := value.(string); isText && !validator.Validate(value).IsValid() {
				return errors.New("the API server would refuse it")
			}
			return nil
		}})
	}
	location := url.URL{Scheme: "file", Path: path.Join("/", filepath.ToSlash(source.Absolute(file)))}
	if err := compiler.AddResource(location.String(), schema); err != nil {
		return nil, err
	}
	return compiler.Compile(location.String())
}

// A folderLoader answers references from the files in one folder, and from nowhere else.
type folderLoader string

func (folder folderLoader) Load(location string) (any, error) {
	file, err := jsonschema.FileLoader{}.ToFile(location)
	if _, inside := source.Within(string(folder), file); err != nil || !inside {
		return nil, errors.New("a $ref may lead only to a file in " + string(folder))
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, source.PathError(file, err)
	}
	schema, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	toNewestDraft(schema)
	return schema, checkSupported(schema, nil)
}

// checkJSONSchema holds an object against the whole of a catalogue's schema. As on a server, a field with a
// null that the schema refuses counts as absent.
func (k *Kind) checkJSONSchema(data any) []Problem {
	data = withDefaults(data, k.jsonSchema, nil)
	for {
		invalid, failed := errors.AsType[*jsonschema.ValidationError](k.jsonSchema.Validate(data))
		if !failed {
			return nil
		}
		locatePropertyNames(invalid)
		pruned, changed := withoutRefusedNulls(data, invalid)
		if !changed {
			return k.problemsOf(invalid, data)
		}
		data = pruned
	}
}

// locatePropertyNames gives each error of propertyNames the location of the allOf that isolatePropertyNames has put
// around it.
func locatePropertyNames(invalid *jsonschema.ValidationError) {
	for _, cause := range invalid.Causes {
		if _, aboutName := cause.ErrorKind.(*kind.PropertyNames); aboutName {
			cause.InstanceLocation = invalid.InstanceLocation
		}
		locatePropertyNames(cause)
	}
}

func withoutRefusedNulls(data any, invalid *jsonschema.ValidationError) (_ any, changed bool) {
	path := pathTo(data, invalid.InstanceLocation)
	if value, present := path.Get(data); present && value == nil && len(path) > 0 && !path.Last().IsIndex {
		return without(data, path), true
	}
	for _, cause := range invalid.Causes {
		pruned, changedHere := withoutRefusedNulls(data, cause)
		data, changed = pruned, changed || changedHere
	}
	return data, changed
}

// without copies data up to a field that exists, and leaves that field out.
func without(data any, path fieldpath.Path) any {
	step := path[0]
	if list, isList := data.([]any); isList {
		list = slices.Clone(list)
		list[step.Index] = without(list[step.Index], path[1:])
		return list
	}
	mapping, _ := data.(map[string]any)
	if len(path) > 1 {
		return with(mapping, step.Key, without(mapping[step.Key], path[1:]))
	}
	mapping = with(mapping, step.Key, nil)
	delete(mapping, step.Key)
	return mapping
}

// pathTo tells the keys from the indexes in a validator's location.
func pathTo(data any, location []string) (path fieldpath.Path) {
	for _, name := range location {
		step := fieldpath.Step{Key: name}
		if _, isList := data.([]any); isList {
			step = fieldpath.Step{IsIndex: true}
			step.Index, _ = strconv.Atoi(name) // the validator counted it
		}
		data, _ = step.Into(data)
		path = path.Join(step)
	}
	return path
}

func (k *Kind) problemsOf(invalid *jsonschema.ValidationError, data any) (problems []Problem) {
	path := pathTo(data, invalid.InstanceLocation)
	switch fault := invalid.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		for _, cause := range invalid.Causes {
			problems = append(problems, k.problemsOf(cause, data)...)
		}
	case *kind.AdditionalProperties:
		for _, name := range fault.Properties {
			problems = append(problems, Problem{Fault: UnknownField, Path: path.Key(name)})
		}
	case *kind.Enum:
		return []Problem{k.notAmong(path, fault.Want)}
	case *kind.PropertyNames:
		return []Problem{{Fault: InvalidValue, Path: path.Key(fault.Property), Statement: "is a key that its schema does not allow"}}
	case *kind.Required:
		for _, name := range fault.Missing {
			problems = append(problems, Problem{Fault: MissingField, Path: path.Key(name)})
		}
	}
	if len(problems) > 0 {
		return problems
	}
	reason := invalid.ErrorKind.LocalizedString(message.NewPrinter(language.English))
	return []Problem{{Fault: InvalidValue, Path: path, Detail: "breaks its schema: " + reason}}
}
