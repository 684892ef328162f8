package rules

import (
	"fmt"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/action"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// An identity is what makes two manifests one live object.
type identity struct{ group, kind, namespace, name string }

// A live object is one that stays in the cluster between releases, which a hook does not.
type live struct {
	*manifest.Object
	identity
	document int
}

func liveObjects(in *lint.Input) []live {
	var objects []live
	for i, d := range in.Documents {
		for _, o := range d.Objects {
			id := identity{o.Group(), o.Kind, in.NamespaceOf(o), o.Name}
			if d.Hooks == nil && o.Name != "" {
				objects = append(objects, live{o, id, i})
			}
		}
	}
	return objects
}

func indexOf(objects []live, id identity) int {
	return slices.IndexFunc(objects, func(o live) bool { return o.identity == id })
}

// A pair is one live object, before and after an upgrade. After has no object if the upgrade drops it.
type pair struct {
	before, after live
	findings      []lint.Finding
}

// upgradePairs has a pair for each object of the base, except those that LostObject judges. It has none if an object may be
// missing for a fault of the render.
var upgradePairs = lint.NewCaseFact(func(p *lint.Pass) (pairs []pair) {
	if !p.Has(lint.NeedsObjects) {
		return nil
	}
	updated := liveObjects(p.Input)
	for _, old := range liveObjects(p.Base) {
		both := pair{before: old}
		if i := indexOf(updated, old.identity); i >= 0 {
			both.after = updated[i]
		} else if id := (action.ID{Group: old.group, Kind: old.kind, Namespace: old.namespace, Name: old.name}); isStillInChart(p, id) {
			continue
		}
		pairs = append(pairs, both)
	}
	return pairs
})

func isStillInChart(p *lint.Pass, id action.ID) bool {
	return p.History().Release.Find(id) != nil || slices.ContainsFunc(losses.Of(p), func(each loss) bool { return each.id == id })
}

func (o live) at(path fieldpath.Path) lint.Target {
	return lint.Target{InDocument: true, Document: o.document, Object: o.Object, Path: slices.Clone(path)}
}

func (p *pair) report(path fieldpath.Path, statement, hint string) *lint.Finding {
	p.findings = append(p.findings, lint.Finding{At: p.after.at(path), Message: fmt.Sprintf("%s %s in %s", path, statement, p.after.Object), Hint: hint})
	return &p.findings[len(p.findings)-1]
}

// reportDropped reports an object that the upgrade no longer has.
func reportDropped(p *lint.Pass, o live, hint string) *lint.Finding {
	if o.Text("metadata", "annotations", "helm.sh/resource-policy") == "keep" {
		hint = "Its resource policy keeps it in the cluster, but it is no longer part of the release."
	}
	if p.Base.Rendered != nil && o.document >= len(p.Base.Rendered.Documents) {
		hint = "Helm leaves what came from crds/ in the cluster, but new installations no longer get it."
	}
	return p.Report(lint.Finding{At: lint.Target{Object: o.Object}, Message: fmt.Sprintf("%s is no longer rendered", o.Object), Hint: hint})
}
