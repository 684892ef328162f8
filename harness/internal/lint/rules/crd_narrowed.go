package rules

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// CRDNarrowed is for an upgrade that existing custom resources do not survive.
var CRDNarrowed = &lint.Rule{
	ID: "crd-narrowed", Severity: result.Warning,
	Summary: "A CRD lost a version, a field or an enum value",
	Doc: "Resources that exist lose data, or can no longer be updated. A field that became required or changed its type counts too. " +
		"A new optional field or enum value is compatible. Only `chartrig diff` reports it.",
	Needs:   lint.NeedsBase,
	Release: checkNarrowedCRDs,
}

func checkNarrowedCRDs(p *lint.Pass) {
	for _, both := range upgradePairs.Of(p) {
		switch {
		case both.before.kind != crdKind:
		case both.after.Object != nil:
			both.checkDefinition()
			for _, f := range both.findings {
				p.Report(f)
			}
		case both.before.group == "apiextensions.k8s.io":
			reportDropped(p, both.before, "Deleting a CRD deletes every resource of its kind, and new installations no longer get it.")
		}
	}
}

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
			p.report(versions, "no longer serves "+name, "Clients and manifests that use that version stop working. Deprecate it first.")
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
		f := p.report(at, "", "Resources that exist may lose data or be refused. Make such a change in a new version.")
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
