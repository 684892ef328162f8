// Package upgrade says what `helm upgrade` from one render of a chart to another would run into.
package upgrade

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// An identity is what makes two manifests one live object.
type identity struct{ group, kind, namespace, name string }

// A live object is one that stays in the cluster between releases, which a hook does not.
type live struct {
	*manifest.Object
	identity
	document int
	// templated is false for the files in crds/, which Helm installs once and never changes.
	templated bool
}

func liveObjects(in rules.Input) []live {
	var objects []live
	for i, d := range in.Documents {
		for _, o := range d.Objects {
			id := identity{o.Group(), o.Kind, cmp.Or(o.Namespace, in.Namespace), o.Name}
			if kind := in.Cluster.Kind(o.Type()); kind != nil && !kind.Namespaced {
				id.namespace = ""
			}
			if d.Hooks == nil && o.Name != "" {
				objects = append(objects, live{o, id, i, in.Rendered == nil || i < len(in.Rendered.Documents)})
			}
		}
	}
	return objects
}

func indexOf(objects []live, id identity) int {
	return slices.IndexFunc(objects, func(o live) bool { return o.identity == id })
}

// A pair is one live object, before and after.
type pair struct {
	before, after live
	findings      []rules.Finding
}

func (p *pair) report(rule *rules.Rule, path fieldpath.Path, statement, hint string) *rules.Finding {
	p.findings = append(p.findings, rules.Finding{
		Rule: rule, Object: p.after.Object, Path: slices.Clone(path), Document: p.after.document, InDocument: true,
		Message: fmt.Sprintf("%s %s in %s", path, statement, p.after.Object), Hint: hint,
	})
	return &p.findings[len(p.findings)-1]
}

// Check returns the findings of an upgrade. Those that lie in a document lie in one of after's.
func Check(before, after rules.Input) []rules.Finding {
	var findings []rules.Finding
	old, updated := liveObjects(before), liveObjects(after)
	for _, o := range old {
		i := indexOf(updated, o.identity)
		if i < 0 {
			findings = append(findings, dropped(o, old, updated)...)
			continue
		}
		p := &pair{before: o, after: updated[i]}
		if p.after.templated {
			p.checkImmutable()
			p.checkTransitions(after.Cluster)
		}
		if o.Kind == crdKind {
			p.checkDefinition()
		}
		findings = append(findings, p.findings...)
	}
	return append(findings, removedValues(before, after)...)
}

// losses says what goes with an object of each kind that holds data.
var losses = map[[2]string]struct {
	rule *rules.Rule
	hint string
}{
	{"", "PersistentVolumeClaim"}:     {rules.StorageDropped, "Helm deletes the old claim, and with it usually the volume. Keep the old name."},
	{"apps", "StatefulSet"}:           {rules.StorageDropped, "Helm deletes the old pods. Claims are named after their StatefulSet, so no other finds the data. Keep the old name."},
	{"apiextensions.k8s.io", crdKind}: {rules.CRDNarrowed, "Deleting a CRD deletes every resource of its kind, and new installations no longer get it."},
}

func dropped(o live, old, updated []live) []rules.Finding {
	loss, matters := losses[[2]string{o.group, o.kind}]
	if !matters {
		return nil
	}
	f := rules.Finding{Rule: loss.rule, Object: o.Object, Message: fmt.Sprintf("%s is no longer rendered", o.Object), Hint: loss.hint}
	if o.Text("metadata", "annotations", "helm.sh/resource-policy") == "keep" {
		f.Hint = "Its resource policy keeps it in the cluster, but it is no longer part of the release."
	}
	newcomers := slices.DeleteFunc(slices.Clone(updated), func(other live) bool { return other.kind != o.kind || indexOf(old, other.identity) >= 0 })
	if len(newcomers) == 1 && o.kind != crdKind {
		heir := newcomers[0]
		f.Object, f.Path, f.Document, f.InDocument = heir.Object, fieldpath.Keys("metadata", "name"), heir.document, true
		if f.Message = fmt.Sprintf("%s is renamed to %s", o.Object, heir.name); heir.name == o.name {
			f.Message = fmt.Sprintf("%s moves from the namespace %s to %s", o.Object, o.namespace, heir.namespace)
		}
	}
	return []rules.Finding{f}
}
