package rules

import (
	"fmt"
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
		"A tighter bound or pattern is a note, and a new optional field or enum value is compatible. Only `chartrig diff` reports it.",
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
			p.compareSchemas(path, name, manifest.Get(old, "schema", "openAPIV3Schema"), updated)
		}
	}
}

// compareSchemas takes the path of one version's schema in the CRD.
func (p *pair) compareSchemas(path fieldpath.Path, version string, before, after any) {
	for _, n := range narrowings(before, after, true) {
		// Generators add a format to field after field, so an unproven change of a field is no news. The server fills in a default.
		if n.kind == unproven && len(n.field) > 0 || n.kind == newlyRequired && n.after.states("default") {
			continue
		}
		f := p.report(path.Join(n.at...), "", "Resources that exist may lose data or be refused. Make such a change in a new version.")
		f.Message = fmt.Sprintf("%s %s in %s", strings.TrimSpace(version+" "+fieldName(n.field)), n.statement, p.after.Object)
		if n.kind == tighterLimit || n.kind == unproven {
			f.Severity = result.Note
		}
	}
}
