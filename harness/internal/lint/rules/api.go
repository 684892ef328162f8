package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/spelling"
)

// APIUnavailable is for a kind that the target Kubernetes version does not serve.
var APIUnavailable = &lint.Rule{
	ID: "api-unavailable", Severity: result.Error,
	Summary: "The target Kubernetes version does not serve an apiVersion and kind",
	Doc: "The API was removed, came later, or never existed, and Helm stops with \"no matches for kind\". A kind of a group that a CRD could supply is listed as not validated instead. " +
		"A version that an embedded CRD, or that of another chart of the run, does not serve is a warning.",
	Example: example("api-unavailable"),
	Object:  func(p *lint.ObjectPass) { reportRefusals(p, notServed) },
	Release: func(p *lint.Pass) {
		checkPresumedVersions(p)
		reportDryRun(notServed)(p)
	},
	Explain: explainUnknownKind,
	Repair:  repairAPIVersion,
}

// explainUnknownKind moves a finding to the kind, if no version has one of that name.
func explainUnknownKind(p *lint.TracedPass, f *lint.Finding) {
	if o := f.At.Object; o != nil && p.Cluster.Kind(o.Type()) == nil && len(p.Cluster.VersionsOf(o.Kind))+len(p.Cluster.PresumedVersions(o.Type())) == 0 {
		p.Move(f, originOfKind(p, o).At)
	}
}

// typeRefusals refuses an object that has no apiVersion or kind, or whose pair of them is not served.
func typeRefusals(o *lint.Object) refusals {
	for _, key := range []string{"apiVersion", "kind"} {
		if o.Text(key) == "" {
			return refusals{{
				reason: missingField, path: fieldpath.Keys(key), statement: "is required but missing",
				hint: "Every document must be a whole object. Check the conditions around its first lines, and the --- before it.",
			}}
		}
	}
	var statement string
	switch kind := o.APIKind; {
	case kind.Absent() && kind.Introduced != "":
		statement = fmt.Sprintf("arrives in Kubernetes %s, after %s", kind.Introduced, o.Cluster.Version)
	case kind.Absent():
		statement = "was removed in Kubernetes " + kind.Removed
	case kind != nil && kind.CRD != nil && !kind.Served:
		statement = "is not served by its CRD"
	case kind == nil && o.Cluster.BuiltIn(o.APIVersion):
		statement = "does not exist in Kubernetes " + o.Cluster.Version.String()
	default:
		return nil
	}
	return refusals{{
		reason: notServed, path: fieldpath.Keys("apiVersion"), hint: replacementHint(o),
		message: fmt.Sprintf("%s %s %s, so %s cannot be installed", o.APIVersion, o.Kind, statement, o),
	}}
}

func replacementHint(o *lint.Object) string {
	kindIn := func(version string) *schema.Kind { return o.Cluster.Kind(version + "/" + o.Kind) }
	if older := o.Cluster.VersionsOf(o.Kind); o.APIKind.Absent() && o.APIKind.Introduced != "" && o.APIKind.Removed == "" && len(older) > 0 {
		return fmt.Sprintf("Keep it for Kubernetes %s and later, and test for it with .Capabilities.APIVersions.Has. %s has only %s, whose fields may differ.",
			o.APIKind.Introduced, o.Cluster.Version, strings.Join(older, " and "))
	}
	versions := slices.DeleteFunc(o.Cluster.VersionsOf(o.Kind), func(version string) bool {
		kind := kindIn(version)
		return version == o.APIVersion || kind.Deprecated != "" || kind.CRD != nil && (o.APIKind == nil || kind.CRD != o.APIKind.CRD)
	})
	lasting := slices.DeleteFunc(slices.Clone(versions), func(version string) bool { return kindIn(version).Removed != "" })
	final := lastingReplacement(o)
	switch {
	case slices.Contains(lasting, final):
		return fmt.Sprintf("Use %s.", final)
	case final != "" && kindIn(final).Introduced != "":
		return fmt.Sprintf("Use %s from Kubernetes %s on. The versions before it are all removed in time, so choose with .Capabilities.APIVersions.Has.", final, kindIn(final).Introduced)
	case len(lasting) > 0:
		return fmt.Sprintf("Use %s.", strings.Join(lasting, " or "))
	case o.APIKind != nil && o.APIKind.CRD == nil || len(versions) > 0:
		return "No other version replaces it for good. Guard the object with .Capabilities.APIVersions.Has, or drop it."
	}
	if nearest := spelling.Nearest(o.Kind, kindsOfGroup(o.Cluster, o)); nearest != "" {
		return fmt.Sprintf("Did you mean %s?", nearest)
	}
	return "Check the spelling of apiVersion and kind."
}

// lastingReplacement follows the replacements of an object's API to one that no version removes, or gives "". An API that
// names no replacement leads to its stable version. The target may not serve the result yet.
func lastingReplacement(o *lint.Object) string {
	const longestChain = 8
	kind, version := o.APIKind, ""
	for range longestChain {
		if kind == nil || kind.CRD != nil || version != "" && kind.Removed == "" {
			break
		}
		stable, _, _ := strings.Cut(strings.Replace(cmp.Or(version, o.APIVersion), "alpha", "beta", 1), "beta")
		version = cmp.Or(kind.Replacement, stable)
		kind = o.Cluster.Kind(version + "/" + o.Kind)
	}
	if kind == nil || kind.Removed != "" || version == o.APIVersion {
		return ""
	}
	return version
}

// APIDeprecated is for a kind that still works and has an end.
var APIDeprecated = &lint.Rule{
	ID: "api-deprecated", Severity: result.Warning,
	Summary: "An apiVersion and kind is deprecated in the target Kubernetes version",
	Doc:     "A release that holds such an object can no longer be upgraded once the cluster drops the API. A deprecation with no date of removal is a note.",
	Example: example("api-deprecated"),
	Object:  checkDeprecation,
	Repair:  repairAPIVersion,
}

func checkDeprecation(p *lint.ObjectPass) {
	if p.APIKind == nil || p.APIKind.Absent() || p.APIKind.Deprecated == "" {
		return
	}
	f := p.Report(fieldpath.Keys("apiVersion"), "", replacementHint(p.Object))
	end := " and is removed in " + p.APIKind.Removed
	if p.APIKind.Removed == "" {
		f.Severity, end = result.Note, ""
	}
	f.Message = fmt.Sprintf("%s %s is deprecated since Kubernetes %s%s, in %s", p.APIVersion, p.Kind, p.APIKind.Deprecated, end, p.Object)
}
