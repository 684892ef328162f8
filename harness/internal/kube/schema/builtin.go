// Package schema knows what a Kubernetes cluster of a given version serves, and checks objects against
// the strict schemas of its built-in kinds and of the CRDs that it is given.
package schema

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/xeipuuv/gojsonschema"

	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/schemas"
)

// A Kind is what a cluster knows about one apiVersion and kind.
type Kind struct {
	Definition string `json:"definition"`
	Namespaced bool   `json:"namespaced"`
	// Served is false for a kind that is absent, and for one that must be switched on.
	Served bool `json:"served"`
	// Introduced is set for a kind that only later versions have.
	Introduced string `json:"introduced"`
	Deprecated string `json:"deprecated"`
	Removed    string `json:"removed"`
	// Replacement is the apiVersion to use in its place.
	Replacement string `json:"replacement"`
	// CRD defines a custom kind.
	CRD *manifest.Object `json:"-"`
	// Source is set if that CRD is only presumed, and says whose it is.
	Source string `json:"-"`

	schema       func() *Schema
	compiled     func() (*gojsonschema.Schema, error)
	crdValidator func() *crdValidator // of a custom kind
	// jsonSchema is set for a kind from a catalogue.
	jsonSchema *jsonschema.Schema
}

// Schema returns the kind's schema, or nil if it has none.
func (k *Kind) Schema() *Schema {
	if k == nil || k.schema == nil {
		return nil
	}
	return k.schema()
}

// Absent reports whether the kind is built into other Kubernetes versions but not into this one.
func (k *Kind) Absent() bool { return k != nil && k.CRD == nil && k.Definition == "" }

func (k *Kind) setSchema(schema func() *Schema) {
	k.schema = sync.OnceValue(schema)
	k.compiled = sync.OnceValues(func() (*gojsonschema.Schema, error) { return compile(k.schema()) })
}

// An API is the built-in kinds of one Kubernetes version. Definitions are decoded as kinds need them.
type API struct {
	Version Version
	kinds   map[string]*Kind
	groups  map[string]bool
	served  []string

	mu      sync.Mutex
	raw     map[string]json.RawMessage
	decoded map[string]*Schema

	customKinds   memo.Cache[*manifest.Object, map[string]*Kind]
	presumedKinds memo.Cache[PresumedCRD, map[string]*Kind]
	embeddedKinds memo.Cache[[2]string, map[string]*Kind] // by group and kind
}

// A Library loads each version's API once. Its zero value is ready.
type Library struct {
	apis memo.Cache[int, *API]
}

// API returns the built-in kinds of a version.
func (l *Library) API(version Version) (*API, error) {
	return l.apis.Try(version.Minor, func() (*API, error) { return loadAPI(MinorVersion(version.Minor)) })
}

// subresourceKinds are listed by every cluster beside its resources.
var subresourceKinds = []string{
	"apps/v1/Scale", "v1/Binding", "v1/Eviction", "v1/NodeProxyOptions", "v1/PodAttachOptions", "v1/PodExecOptions",
	"v1/PodPortForwardOptions", "v1/PodProxyOptions", "v1/Scale", "v1/ServiceProxyOptions", "v1/TokenRequest",
}

func loadAPI(version Version) (*API, error) {
	text, err := schemas.Kubernetes(version.String())
	if err != nil {
		return nil, err
	}
	var document struct {
		Kinds       map[string]*Kind           `json:"x-kinds"`
		Definitions map[string]json.RawMessage `json:"definitions"`
	}
	if err := json.Unmarshal(text, &document); err != nil {
		return nil, fmt.Errorf("the schemas of Kubernetes %s: %w", version, err)
	}
	api := &API{
		Version: version, kinds: document.Kinds, groups: map[string]bool{}, served: slices.Clone(subresourceKinds),
		raw: document.Definitions, decoded: map[string]*Schema{},
	}
	for id, kind := range api.kinds {
		api.groups[path.Dir(path.Dir(id))] = true
		if kind.Definition != "" {
			kind.setSchema(func() *Schema { return api.definition(kind.Definition) })
		}
		if kind.Served {
			api.served = append(api.served, id, path.Dir(id))
		}
	}
	slices.Sort(api.served)
	api.served = slices.Compact(api.served)
	return api, nil
}

const definitionPrefix = "#/definitions/"

func (a *API) definition(name string) *Schema {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.decode(name)
}

func (a *API) decode(name string) *Schema {
	if a.decoded[name] == nil {
		parts := strings.Split(name, ".")
		s := &Schema{name: name, typeName: parts[0] + "." + parts[len(parts)-1]}
		a.decoded[name] = s
		if err := json.Unmarshal(a.raw[name], s); err != nil {
			panic(fmt.Sprintf("the embedded definition %s: %v", name, err)) // a test decodes them all
		}
		a.link(s)
	}
	return a.decoded[name]
}

func (a *API) link(s *Schema) {
	if s.Ref != "" {
		s.target = a.decode(strings.TrimPrefix(s.Ref, definitionPrefix))
	}
	for _, child := range s.children() {
		a.link(child)
	}
}
