package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// APIUnavailable is for a kind that the target Kubernetes version does not serve.
var APIUnavailable = &Rule{
	ID: "api-unavailable", Severity: result.Error,
	Summary: "The target Kubernetes version does not serve an apiVersion and kind",
	Doc:     "The API was removed, came later, or never existed, and Helm stops with \"no matches for kind\". A kind of a group that a CRD could supply is listed as not validated instead.",
}

func checkAPI(p *objectPass) {
	for _, key := range []string{"apiVersion", "kind"} {
		if p.Text(key) == "" {
			p.report(MissingField, fieldpath.Keys(key), "is required but missing", "Every document must be a whole object. Check the conditions around its first lines, and the --- before it.").Rejected = true
			p.validated = true
			return
		}
	}
	var statement string
	switch kind := p.kind; {
	case kind.Absent() && kind.Introduced != "":
		statement = fmt.Sprintf("arrives in Kubernetes %s, after %s", kind.Introduced, p.cluster.Version)
	case kind.Absent():
		statement = "was removed in Kubernetes " + kind.Removed
	case kind != nil && kind.CRD != nil && !kind.Served:
		statement = "is not served by its CRD"
	case kind == nil && p.cluster.BuiltIn(p.APIVersion):
		statement = "does not exist in Kubernetes " + p.cluster.Version.String()
	default:
		return
	}
	f := p.report(APIUnavailable, fieldpath.Keys("apiVersion"), "", p.replacementHint())
	f.Message = fmt.Sprintf("%s %s %s, so %s cannot be installed", p.APIVersion, p.Kind, statement, p.Object)
	f.Rejected, p.validated = true, true
}

func (p *objectPass) replacementHint() string {
	versions := slices.DeleteFunc(p.cluster.VersionsOf(p.Kind), func(version string) bool {
		kind := p.cluster.Kind(version + "/" + p.Kind)
		return version == p.APIVersion || kind.Deprecated != "" || kind.CRD != nil && (p.kind == nil || kind.CRD != p.kind.CRD)
	})
	switch {
	case p.kind != nil && slices.Contains(versions, p.kind.Replacement):
		return fmt.Sprintf("Use %s.", p.kind.Replacement)
	case len(versions) > 0:
		return fmt.Sprintf("Use %s.", strings.Join(versions, " or "))
	case p.kind != nil && p.kind.CRD == nil:
		return "No other version replaces it here. Guard the object with .Capabilities.APIVersions.Has, or drop it."
	}
	return "Check the spelling of apiVersion and kind."
}

// APIDeprecated is for a kind that still works and has an end.
var APIDeprecated = &Rule{
	ID: "api-deprecated", Severity: result.Warning,
	Summary: "An apiVersion and kind is deprecated in the target Kubernetes version",
	Doc:     "A release that holds such an object can no longer be upgraded once the cluster drops the API. A deprecation with no date of removal is a note.",
}

func checkDeprecation(p *objectPass) {
	if p.kind == nil || p.kind.Absent() || p.kind.Deprecated == "" {
		return
	}
	f := p.report(APIDeprecated, fieldpath.Keys("apiVersion"), "", p.replacementHint())
	end := " and is removed in " + p.kind.Removed
	if p.kind.Removed == "" {
		f.Severity, end = result.Note, ""
	}
	f.Message = fmt.Sprintf("%s %s is deprecated since Kubernetes %s%s, in %s", p.APIVersion, p.Kind, p.kind.Deprecated, end, p.Object)
}
