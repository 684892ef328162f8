package chart

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/chartrig/chartrig/harness/internal/helm/fetch"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A schemaLoader answers a values schema's references from the files and folders that the user has named for their
// URLs, and else from the cache. Like Helm, it lets a URN match anything.
type schemaLoader struct {
	paths   map[string]string // by URL
	overlay overlay
	cache   fetch.Cache
	// download, if set, is called before the cache is asked.
	download func(url string)
}

// IsSchemaURL reports whether Helm would fetch a reference over the network.
func IsSchemaURL(url string) bool {
	return strings.HasPrefix(url, "https://") || strings.HasPrefix(url, "http://")
}

func (l schemaLoader) Load(url string) (any, error) {
	if strings.HasPrefix(url, "urn:") {
		return true, nil
	}
	if !IsSchemaURL(url) && l.paths[url] == "" {
		return nil, errors.New(`a values schema may read no other file; copy that schema into "$defs" and refer to it there`)
	}
	// Of two URLs that fit, the longer sorts last.
	for _, known := range slices.Backward(slices.Sorted(maps.Keys(l.paths))) {
		path := l.paths[known]
		if below, ok := strings.CutPrefix(url, strings.TrimSuffix(known, "/")+"/"); ok && filepath.IsLocal(below) {
			path = filepath.Join(path, below)
		} else if url != strings.TrimSuffix(known, "#") {
			continue
		}
		return l.read(path, path)
	}
	if l.download != nil {
		l.download(url)
	}
	if file, isCached := l.cache.Schema(url); isCached {
		return l.read(file.Path, "its download")
	}
	return nil, fmt.Errorf("it is not downloaded; run `chartrig fetch`, or name a copy with --schema-ref %s=PATH or under schemaRefs in chartrig.yaml", url)
}

func (l schemaLoader) read(path, shownAs string) (any, error) {
	file, err := l.overlay.open(path)
	if err != nil {
		return nil, source.PathError(shownAs, err)
	}
	defer file.Close()
	document, err := jsonschema.UnmarshalJSON(file)
	if err != nil {
		return nil, source.PathError(shownAs, err)
	}
	return document, nil
}

// maxSchemasOfOneValue bounds what references can multiply: each level of an allOf can double the work.
const maxSchemasOfOneValue = 100_000

// checkReferences refuses a schema that applies itself to the same value again, or too many others.
// One that refers to itself for a part of the value, as that of a tree does, is fine.
func checkReferences(root *jsonschema.Schema) error {
	const underWay = -1
	counts, pending := map[*jsonschema.Schema]int{}, []*jsonschema.Schema{root}
	var count func(*jsonschema.Schema) error
	count = func(s *jsonschema.Schema) error {
		if counts[s] == underWay {
			return fmt.Errorf("the $ref to %s leads back to itself", strings.TrimPrefix(s.Location, schemaURL))
		} else if counts[s] > 0 {
			return nil
		}
		counts[s], pending = underWay, append(pending, ofParts(s)...)
		total := 1
		for _, other := range ofWhole(s) {
			if err := count(other); err != nil {
				return err
			}
			if total += counts[other]; total > maxSchemasOfOneValue {
				return fmt.Errorf("its $refs apply more than %d schemas to one value", maxSchemasOfOneValue)
			}
		}
		counts[s] = total
		return nil
	}
	for i := 0; i < len(pending); i++ {
		if err := count(pending[i]); err != nil {
			return err
		}
	}
	return nil
}

// ofWhole lists the schemas that apply to the same value as this one.
func ofWhole(s *jsonschema.Schema) []*jsonschema.Schema {
	all := []any{s.Ref, s.RecursiveRef, s.Not, s.If, s.Then, s.Else, s.AllOf, s.AnyOf, s.OneOf, s.DependentSchemas}
	if s.DynamicRef != nil {
		all = append(all, s.DynamicRef.Ref)
	}
	return schemasAmong(slices.AppendSeq(all, maps.Values(s.Dependencies)))
}

// ofParts lists the schemas of a value's keys, fields and items.
func ofParts(s *jsonschema.Schema) []*jsonschema.Schema {
	return schemasAmong([]any{
		s.Properties, slices.Collect(maps.Values(s.PatternProperties)), s.AdditionalProperties, s.UnevaluatedProperties, s.PropertyNames,
		s.Items, s.Items2020, s.PrefixItems, s.AdditionalItems, s.UnevaluatedItems, s.Contains,
	})
}

// schemasAmong takes the library's fields, several of which have more than one type. The order is fixed.
func schemasAmong(fields []any) []*jsonschema.Schema {
	var schemas []*jsonschema.Schema
	for _, field := range fields {
		switch field := field.(type) {
		case *jsonschema.Schema:
			schemas = append(schemas, field)
		case []*jsonschema.Schema:
			schemas = append(schemas, field...)
		case map[string]*jsonschema.Schema:
			schemas = slices.AppendSeq(schemas, maps.Values(field))
		}
	}
	schemas = slices.DeleteFunc(schemas, func(s *jsonschema.Schema) bool { return s == nil })
	slices.SortFunc(schemas, func(a, b *jsonschema.Schema) int { return strings.Compare(a.Location, b.Location) })
	return schemas
}
