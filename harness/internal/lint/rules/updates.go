package rules

import (
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/action"
	"github.com/chartrig/chartrig/harness/internal/kube/apiserver"
	"github.com/chartrig/chartrig/harness/internal/kube/patch"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// An update is a step that changes a live object, with that object as the server stores it before and after.
type update struct {
	action.Step
	kind          *schema.Kind
	before, after *manifest.Object
	// err says why there is no patch. After is then the new manifest by itself.
	err error
}

// updates has those that may change something: a null deletes its field even if the manifest is the same. Helm 4
// also applies a hook over one that it has not deleted.
var updates = lint.NewCaseFact(func(p *lint.Pass) (all []update) {
	for _, step := range p.History().Steps {
		existing := step.Existing()
		isUpdate := step.Verb == action.Update || step.Verb == action.Create && p.Applied
		if !isUpdate || existing == nil {
			continue
		}
		if !reflect.DeepEqual(existing.Data, step.Resource.Data) || len(nulls.Of(p.Resource(step.Resource).Object)) > 0 || hasEmptyParameters(existing.Object) {
			all = append(all, newUpdate(p, step))
		}
	}
	return all
})

func newUpdate(p *lint.Pass, step action.Step) update {
	created := func(o *manifest.Object) *manifest.Object {
		return apiserver.Created(o, p.Cluster.Kind(o.Type()), p.Cluster.Version)
	}
	existing, target := step.Existing().Object, step.Resource.Object
	u := update{Step: step, kind: p.Cluster.Kind(target.Type()), before: created(existing)}
	change := patch.Change{Original: u.before, Target: target, Live: u.before}
	merged := target
	switch {
	case existing.APIVersion != target.APIVersion: // the server converts, and the fields that never change keep their names
	case p.Applied:
		change.Original = existing
		merged, u.err = change.Apply()
	default:
		if step.Original != nil {
			change.Original = step.Original.Object
		}
		merged, u.err = change.ThreeWay()
	}
	if u.err != nil || merged == target {
		u.after = created(target)
	} else {
		u.after = apiserver.Stored(merged, u.kind, p.Cluster.Version)
	}
	return u
}

// firstDifference returns the deepest path that holds the first difference between two stored values.
func firstDifference(path fieldpath.Path, own *schema.Schema, before, after any) (fieldpath.Path, bool) {
	if reflect.DeepEqual(before, after) || own != nil && own.Format == "quantity" && isSameQuantity(before, after) {
		return nil, false
	}
	var steps []fieldpath.Step
	if old, updated := manifest.Map(before), manifest.Map(after); len(old) > 0 && len(updated) > 0 {
		for _, key := range slices.Concat(slices.Sorted(maps.Keys(updated)), slices.Sorted(maps.Keys(old))) {
			steps = append(steps, fieldpath.Step{Key: key})
		}
	} else if old, updated := manifest.List(before), manifest.List(after); len(old) == len(updated) {
		for i := range old {
			steps = append(steps, fieldpath.Step{Index: i, IsIndex: true})
		}
	}
	for _, step := range steps {
		old, _ := step.Into(before)
		updated, _ := step.Into(after)
		if at, differs := firstDifference(path.Join(step), own.Step(step), old, updated); differs {
			return at, true
		}
	}
	return path, len(steps) == 0
}

func isSameQuantity(a, b any) bool {
	first, firstErr := resource.ParseQuantity(manifest.Text(a))
	second, secondErr := resource.ParseQuantity(manifest.Text(b))
	return firstErr == nil && secondErr == nil && first.Cmp(second) == 0
}
