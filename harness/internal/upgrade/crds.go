package upgrade

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

const crdKind = "CustomResourceDefinition"

// servedVersion returns the index of a version that a CRD serves, or -1.
func servedVersion(crd *manifest.Object, name string) int {
	return slices.IndexFunc(manifest.List(crd.Data, "spec", "versions"), func(version any) bool {
		return manifest.Text(version, "name") == name && manifest.Get(version, "served") == true
	})
}

func (p *pair) checkDefinition() {
	versions := fieldpath.Keys("spec", "versions")
	for _, old := range manifest.List(p.before.Data, "spec", "versions") {
		name := manifest.Text(old, "name")
		switch i := servedVersion(p.after.Object, name); {
		case manifest.Get(old, "served") != true:
		case i < 0:
			p.report(rules.CRDNarrowed, versions, "no longer serves "+name, "Clients and manifests that use that version stop working. Deprecate it first.")
		default:
			path := versions.Index(i).Key("schema", "openAPIV3Schema")
			updated, _ := path.Get(p.after.Data)
			p.compareSchemas(path, name+" ", manifest.Get(old, "schema", "openAPIV3Schema"), updated)
		}
	}
}

// compareSchemas takes the path in the CRD, and the name of the same field in a resource.
func (p *pair) compareSchemas(path fieldpath.Path, field string, before, after any) {
	if before == nil || after == nil {
		return
	}
	narrowed := func(at fieldpath.Path, name, format string, args ...any) {
		f := p.report(rules.CRDNarrowed, at, "", "Resources that exist may lose data or be refused. Make such a change in a new version.")
		f.Message = fmt.Sprintf("%s %s in %s", strings.Replace(strings.TrimSpace(name), " .", " ", 1), fmt.Sprintf(format, args...), p.after.Object)
	}
	if old, updated := manifest.Text(before, "type"), manifest.Text(after, "type"); old != updated && updated != "" && (old != "integer" || updated != "number") {
		narrowed(path.Key("type"), field, "changes its type to %s", updated)
		return
	}
	if allowed := manifest.List(after, "enum"); len(allowed) > 0 {
		if len(manifest.List(before, "enum")) == 0 {
			narrowed(path.Key("enum"), field, "is now limited to an enum")
		}
		for _, value := range manifest.List(before, "enum") {
			if !slices.ContainsFunc(allowed, func(other any) bool { return reflect.DeepEqual(value, other) }) {
				narrowed(path.Key("enum"), field, "loses the enum value %v", value)
			}
		}
	}
	for _, item := range manifest.List(after, "required") {
		name := manifest.Text(item)
		if !slices.Contains(manifest.List(before, "required"), any(name)) && manifest.Get(after, "properties", name, "default") == nil {
			narrowed(path.Key("required"), field+"."+name, "is now required")
		}
	}
	keepsAny := manifest.Get(after, "x-kubernetes-preserve-unknown-fields") == true || manifest.Get(after, "additionalProperties") != nil
	if manifest.Get(before, "x-kubernetes-preserve-unknown-fields") == true && !keepsAny {
		narrowed(path, field, "no longer keeps unknown fields")
	}
	for _, name := range slices.Sorted(maps.Keys(manifest.Map(before, "properties"))) {
		updated := manifest.Get(after, "properties", name)
		if updated == nil && !keepsAny {
			narrowed(path.Key("properties"), field+"."+name, "is gone")
		}
		p.compareSchemas(path.Key("properties", name), field+"."+name, manifest.Get(before, "properties", name), updated)
	}
	for _, key := range []string{"items", "additionalProperties"} {
		p.compareSchemas(path.Key(key), field+"[]", manifest.Get(before, key), manifest.Get(after, key))
	}
}
