package rules

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// dependsOnRelease reports whether a refusal rests on a presumed CRD, and another release of that CRD may accept the
// object. Releases add fields and enum values, and change what is required, limits and CEL rules. A field keeps its
// type within an API version, and metadata is Kubernetes' own.
func dependsOnRelease(o *lint.Object, r refusal) bool {
	if !o.APIKind.IsPresumed() || r.path.HasPrefix(fieldpath.Keys("metadata")) {
		return false
	}
	return r.reason != wrongType && r.reason != nullItem && r.reason != nullField
}

// presume makes a warning of a finding that holds only if the cluster's CRD is like the presumed one.
func presume(f *lint.Finding, source string) {
	f.Severity = result.Warning
	f.Rejected = false
	f.DependsOnCluster = true
	f.Hint = strings.TrimSpace(fmt.Sprintf("%s\nThis goes by the CRD of %s. If the cluster's differs, name it with --crds.", f.Hint, source))
}

// checkPresumedVersions finds a custom resource in a version that its presumed CRD does not serve.
func checkPresumedVersions(p *lint.Pass) {
	for _, o := range p.Objects() {
		if _, asked := p.Answers[o.Object.Object]; o.APIKind != nil || asked || isSaidToBeServed(p, o.Object.Object) {
			continue
		}
		kinds := p.Cluster.PresumedVersions(o.Type())
		ids := slices.Sorted(maps.Keys(kinds))
		var versions []string
		for _, id := range ids {
			versions = append(versions, path.Dir(id))
		}
		if len(ids) == 0 || isFallback(p, o, slices.Concat(ids, versions)) {
			continue
		}
		f := p.Report(lint.Finding{
			At:      o.At(fieldpath.Keys("apiVersion")),
			Message: fmt.Sprintf("%s is no known version of %s, in %s", o.APIVersion, o.Kind, o),
			Hint:    fmt.Sprintf("Use %s.", strings.Join(versions, " or ")),
		})
		presume(f, kinds[ids[0]].Source)
	}
}

// isFallback reports whether a template writes an object's version only where the cluster lacks some APIs.
func isFallback(p *lint.Pass, o lint.CaseObject, apis []string) bool {
	if p.Rendered == nil {
		return false
	}
	objects, err := p.Rendered.ObjectsWithAPIs(p.Context, apis, p.Documents[o.DocumentIndex].Output)
	return err == nil && !slices.ContainsFunc(objects, func(other *manifest.Object) bool { return other.Type() == o.Type() })
}
