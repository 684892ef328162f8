package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// MissingObject is for a name that leads nowhere.
var MissingObject = &lint.Rule{
	ID: "missing-object", Severity: result.Warning,
	Summary: "An object names another that the release was meant to provide and does not",
	Doc: "This covers Secrets, ConfigMaps, claims, ServiceAccounts, roles, Ingress and webhook backends, and autoscaler targets. " +
		"The name must be built from the release's, or be that of one of its objects without the release's name in front. A name that comes from the values is the user's to supply, and one that a Job or a custom resource mentions may be created later. " +
		"An object that the release has in another namespace is reported too, as when a binding looks for its account in default.",
	Example: example("missing-object"),
	Needs:   lint.NeedsRender,
	Release: checkMissingObjects,
	Confirm: confirmNamespace,
	Explain: explainWrongName,
}

func checkMissingObjects(p *lint.Pass) {
	type missing struct {
		from       lint.CaseObject
		kind, name string
	}
	reported := map[missing]bool{}
	for _, r := range resolvedReferences.Of(p) {
		if key := (missing{r.from, r.kind, r.name}); r.target == nil && !reported[key] {
			reported[key] = r.checkOtherNamespaces(p) || r.checkName(p)
		}
	}
}

// checkOtherNamespaces finds an object that the release has, but not where the reference looks. It reports whether
// it has found one.
func (r resolvedReference) checkOtherNamespaces(p *lint.Pass) bool {
	i := slices.IndexFunc(p.Objects(), func(o lint.CaseObject) bool { return o.Kind == r.kind && o.Name == r.name })
	if i < 0 {
		return false
	}
	other := p.Objects()[i]
	// A binding may list an account in many namespaces.
	alsoFindsIt := func(each resolvedReference) bool {
		return each.from == r.from && each.target != nil && *each.target == other
	}
	isMeant := r.namespace != "" && r.namespace != p.Namespace && slices.ContainsFunc(resolvedReferences.Of(p), alsoFindsIt)
	if isMeant || r.namespace == "" && !meantToProvide(p, r.reference, r.targetNamespace) {
		return false
	}
	at := r.path
	if r.namespace != "" && r.namespace != p.Namespace {
		at = r.path.Parent().Key("namespace")
	}
	f := p.ReportField(r.from, at, fmt.Sprintf("looks for the %s %s in the namespace %s", r.kind, r.name, r.targetNamespace),
		fmt.Sprintf("The release has it in the namespace %s.", p.NamespaceOf(other.Object.Object)))
	f.RelateField(other.At(fieldpath.Keys("metadata", "namespace")), "it is written here")
	f.Certain = at.Equal(r.path)
	return true
}

// confirmNamespace withdraws a finding about a namespace that a value names, since the object there is the user's.
func confirmNamespace(p *lint.TracedPass, f lint.Finding) bool { return !comesFromValue(p, f.At) }

// builtInNames are those of the roles and the account that every cluster has.
var builtInNames = []string{"default", "view", "edit", "admin", "cluster-admin"}

// checkName reports a name that the release was meant to provide, and whether it has done so.
func (r resolvedReference) checkName(p *lint.Pass) bool {
	// A name that only lacks the release's in front was built with the wrong helper.
	meant := likelyMeant(p, r.kind, r.name)
	lacksPrefix := meant != nil && isOwnName(p, meant.Name) && strings.HasSuffix(meant.Name, "-"+r.name) && !slices.Contains(builtInNames, r.name)
	if !lacksPrefix && !isOwnName(p, r.name) || mayComeFromElsewhere(p, r.reference, r.targetNamespace) {
		return false
	}
	f := p.ReportField(r.from, r.path, fmt.Sprintf("names the %s %s, which the release does not have,", r.kind, r.name), namesOfKind(p, r.kind))
	f.Certain = true
	f.Cause.Absent = lint.ObjectName{Kind: r.kind, Name: r.name}
	if meant != nil {
		if isCutFrom(meant.Name, r.name) || isCutFrom(r.name, meant.Name) {
			f.Hint = fmt.Sprintf("The release has %s. The names are so long that trunc has cut one and not the other. Build both with the same helper.", meant.Name)
		}
		f.RelateField(meant.At(fieldpath.Keys("metadata", "name")), "%s gets its name here", meant)
	}
	return true
}

// likelyMeant returns the object of a kind that has a name with the release's in front. Or else it returns the one that
// nothing refers to, and whose name has the most in common with it at the start and the end. That must be over half.
func likelyMeant(p *lint.Pass, kind, name string) (best *lint.CaseObject) {
	objects, most := p.Objects(), len(name)/2
	for i, o := range objects {
		if o.Kind != kind {
			continue
		}
		if o.Name == p.Rendered.Target.Name+"-"+name {
			return &objects[i]
		}
		isUsed := func(r resolvedReference) bool { return r.target == &objects[i] }
		start, end := sharedEnds(o.Name, name)
		if start+end > most && !slices.ContainsFunc(resolvedReferences.Of(p), isUsed) {
			best, most = &objects[i], start+end
		}
	}
	return best
}

// explainWrongName relates the helper that wrote the first character in which a name differs from the one that was meant.
func explainWrongName(p *lint.TracedPass, f *lint.Finding) {
	i := slices.IndexFunc(resolvedReferences.Of(p.Pass), func(r resolvedReference) bool { return r.from.Object.Object == f.At.Object && r.path.Equal(f.At.Path) })
	if i < 0 {
		return
	}
	r := resolvedReferences.Of(p.Pass)[i]
	meant := likelyMeant(p.Pass, r.kind, r.name)
	written := strings.Index(p.Document.File.Text[p.Offset:], r.name)
	if meant == nil || written < 0 {
		return
	}
	start, _ := sharedEnds(meant.Name, r.name)
	p.RelateOrigins(f, p.Origin(p.Offset), p.Origin(p.Offset+written))
	f.Relate(p.Origin(p.Offset+written+min(start, len(r.name)-1)).At, "the part that differs from %s is written here", meant.Name)
}

func namesOfKind(p *lint.Pass, kind string) string {
	var names []string
	for _, o := range p.Objects() {
		if o.Kind == kind {
			names = append(names, o.Name)
		}
	}
	return choices("The release has", names, "The release has no "+kind+" with these values.")
}
