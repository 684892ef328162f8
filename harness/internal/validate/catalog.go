package validate

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A Catalog finds the schemas of custom kinds in folders of JSON Schemas, as kubeconform does.
type Catalog struct {
	patterns []*template.Template
	kinds    memo.Cache[catalogKey, *Kind]
}

type catalogKey struct {
	api *API
	id  string
}

// layouts are the places within a folder where catalogues keep a schema.
var layouts = []string{
	"{{.Group}}/{{.ResourceKind}}_{{.ResourceAPIVersion}}.json",
	"{{.NormalizedKubernetesVersion}}-standalone-strict/{{.ResourceKind}}{{.KindSuffix}}.json",
	"{{.NormalizedKubernetesVersion}}-standalone/{{.ResourceKind}}{{.KindSuffix}}.json",
	"master-standalone-strict/{{.ResourceKind}}{{.KindSuffix}}.json",
	"master-standalone/{{.ResourceKind}}{{.KindSuffix}}.json",
	"{{.ResourceKind}}{{.KindSuffix}}.json",
	"{{.ResourceKind}}_{{.ResourceAPIVersion}}.json",
}

// schemaName holds the variables of kubeconform's path templates.
type schemaName struct {
	NormalizedKubernetesVersion, StrictSuffix, ResourceKind, ResourceAPIVersion, Group, KindSuffix string
}

// OpenCatalog takes folders, and path templates that end in .json. The first that has a schema wins.
func OpenCatalog(locations []string) (*Catalog, error) {
	c := &Catalog{}
	for _, location := range locations {
		if location == "default" { // kubeconform's name for the built-in kinds, which are always there
			continue
		}
		if strings.Contains(location, "://") {
			return nil, fmt.Errorf("%s: schemas are never downloaded; clone the catalogue and name its folder", location)
		}
		folder, patterns := location, []string{location}
		if fixed, _, _ := strings.Cut(location, "{{"); fixed != location {
			folder = filepath.Dir(fixed + "_")
		} else {
			patterns = nil
			for _, layout := range layouts {
				patterns = append(patterns, location+"/"+layout)
			}
		}
		if info, err := os.Stat(folder); err != nil {
			return nil, source.PathError(folder, err)
		} else if !info.IsDir() {
			return nil, fmt.Errorf("%s: this is neither a folder nor a path template", folder)
		}
		for _, pattern := range patterns {
			parsed, err := template.New(location).Parse(pattern)
			if err == nil {
				err = parsed.Execute(&bytes.Buffer{}, schemaName{})
			}
			if err != nil {
				return nil, err
			}
			c.patterns = append(c.patterns, parsed)
		}
	}
	return c, nil
}

// customID keeps a manifest from naming a file outside the catalogue.
var customID = regexp.MustCompile(`^\w[\w.-]*/\w+/\w+$`)

// kind returns nil if no location has a schema.
func (c *Catalog) kind(api *API, id string) (*Kind, error) {
	if c == nil || len(c.patterns) == 0 || !customID.MatchString(id) {
		return nil, nil
	}
	return c.kinds.Try(catalogKey{api, id}, func() (*Kind, error) {
		group, version := path.Split(path.Dir(id))
		group = path.Clean(group)
		short, _, _ := strings.Cut(group, ".")
		name := schemaName{"v" + api.Version.Full, "-strict", strings.ToLower(path.Base(id)), version, group, strings.ToLower("-" + short + "-" + version)}
		for _, pattern := range c.patterns {
			var file strings.Builder
			if err := pattern.Execute(&file, name); err != nil {
				return nil, err
			}
			text, err := os.ReadFile(file.String())
			if errors.Is(err, fs.ErrNotExist) {
				continue
			}
			if err != nil {
				return nil, source.PathError(file.String(), err)
			}
			kind, err := api.kindFromSchema(text, group, version, path.Base(id))
			if err != nil {
				return nil, fmt.Errorf("%s: this schema cannot be used: %w", file.String(), err)
			}
			return kind, nil
		}
		return nil, nil
	})
}

// kindFromSchema wraps a schema in a CRD, so that its defaults and rules count as they do on a server.
func (a *API) kindFromSchema(text []byte, group, version, name string) (*Kind, error) {
	var outline Schema
	if err := json.Unmarshal(text, &outline); err != nil {
		return nil, err
	}
	if outline.refers() {
		return nil, errors.New("it holds a $ref, and only standalone schemas are read")
	}
	var data map[string]any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&data); err != nil {
		return nil, err
	}
	delete(data, "$schema")
	crd := &manifest.Object{APIVersion: stableDefinitions, Kind: "CustomResourceDefinition", Data: map[string]any{"spec": map[string]any{
		"group": group, "names": map[string]any{"kind": name},
		// The converters leave the top level open. Below it, the file says which fields are closed.
		"preserveUnknownFields": true,
		"versions":              []any{map[string]any{"name": version, "served": true, "schema": map[string]any{"openAPIV3Schema": data}}},
	}}}
	kind := a.kindsOf(crd)[group+"/"+version+"/"+name]
	if kind.Schema() == nil {
		return nil, errors.New("it is no JSON Schema")
	}
	_, err := kind.compiled()
	return kind, err
}

// refers reports whether a schema holds a reference outside the metadata, whose schema is replaced anyway.
func (s *Schema) refers() bool {
	if s == nil {
		return false
	}
	below := slices.Concat(s.children(), s.AllOf, s.AnyOf, s.OneOf, []*Schema{s.Not})
	return s.Ref != "" || slices.ContainsFunc(below, func(child *Schema) bool { return child != s.Properties["metadata"] && child.refers() })
}
