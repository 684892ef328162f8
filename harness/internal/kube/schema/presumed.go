package schema

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/schemas"
)

// A PresumedCRD is one that nobody has said the cluster to have, such as an embedded one or that of another chart. It
// validates resources. Templates do not see it, and the cluster's own may be of another release.
type PresumedCRD struct {
	*manifest.Object
	// Source says whose it is, as in "cert-manager v1.21.3".
	Source string
}

// Presuming adds presumed CRDs. They take precedence over the embedded ones and, of two for one kind, the earlier wins.
func (c Cluster) Presuming(crds ...PresumedCRD) Cluster {
	c.presumed = slices.Concat(c.presumed, crds)
	return c
}

// Presumed lists the CRDs that Presuming has added.
func (c Cluster) Presumed() []PresumedCRD { return c.presumed }

// IsCRD reports whether an object is a CustomResourceDefinition.
func IsCRD(o *manifest.Object) bool {
	return o.Kind == "CustomResourceDefinition" && o.Group() == "apiextensions.k8s.io"
}

// Defines reports whether a CRD is that of a kind.
func Defines(crd *manifest.Object, group, kind string) bool {
	return crd.Text("spec", "group") == group && crd.Text("spec", "names", "kind") == kind
}

// IsPresumed reports whether a kind is that of a presumed CRD.
func (k *Kind) IsPresumed() bool { return k != nil && k.Source != "" }

// LacksSchema reports whether an id is of a custom kind for which the user has given neither a CRD nor a schema.
func (c Cluster) LacksSchema(id string) bool {
	kind, err := c.lookupGiven(id)
	return kind == nil && err == nil && c.isOpen(id)
}

// isOpen reports whether an id is of a custom kind that no installed CRD defines, in any version.
func (c Cluster) isOpen(id string) bool {
	if c.BuiltIn(path.Dir(id)) || !customID.MatchString(id) {
		return false
	}
	for _, kind := range c.custom {
		if Defines(kind.CRD, path.Dir(path.Dir(id)), path.Base(id)) {
			return false
		}
	}
	return true
}

// PresumedVersions holds, by their ids, the served versions of the presumed CRD for an id's group and kind. It is empty
// if there is none, or if an installed CRD defines the kind.
func (c Cluster) PresumedVersions(id string) map[string]*Kind {
	if !c.isOpen(id) {
		return nil
	}
	group, name := path.Dir(path.Dir(id)), path.Base(id)
	for _, crd := range c.presumed {
		if Defines(crd.Object, group, name) {
			return c.presumedKinds.Get(crd, func() map[string]*Kind { return c.presume(crd) })
		}
	}
	return c.embeddedKinds.Get([2]string{group, name}, func() map[string]*Kind {
		text, err := schemas.Custom(group, name)
		if err != nil {
			return nil
		}
		crd := &manifest.Object{APIVersion: stableDefinitions, Kind: "CustomResourceDefinition"}
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		if err := decoder.Decode(&crd.Data); err != nil {
			panic(fmt.Sprintf("the embedded schema of %s: %v", id, err)) // a test decodes them all
		}
		return c.presume(PresumedCRD{crd, crd.Text("source")})
	})
}

func (a *API) presume(crd PresumedCRD) map[string]*Kind {
	kinds := a.kindsOf(crd.Object)
	maps.DeleteFunc(kinds, func(_ string, kind *Kind) bool { return !kind.Served })
	for _, kind := range kinds {
		kind.Source = crd.Source
	}
	return kinds
}

// PresumedKinds lists the kinds of a group that have a presumed CRD.
func (c Cluster) PresumedKinds(group string) []string {
	kinds := schemas.CustomKinds(group)
	for _, crd := range c.presumed {
		if crd.Text("spec", "group") == group {
			kinds = append(kinds, crd.Text("spec", "names", "kind"))
		}
	}
	return kinds
}

// EmbeddedVersionsOf is VersionsOf for the kinds that have an embedded CRD.
func (c Cluster) EmbeddedVersionsOf(kindName string) (versions []string) {
	for _, group := range schemas.CustomGroups() {
		for id := range c.PresumedVersions(group + "/v1/" + kindName) {
			versions = append(versions, path.Dir(id))
		}
	}
	slices.Sort(versions)
	return versions
}
