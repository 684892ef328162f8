package rules

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/action"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// LostObject is for an object that a new installation has, and an upgraded one lacks.
var LostObject = &lint.Rule{
	ID: "lost-object", Severity: result.Warning,
	Summary: "An upgrade deletes an object that the chart still has",
	Doc: "Helm deletes each ordinary object that the upgrade's templates lack. So it deletes one that moves to crds/ or becomes a hook, and one that is written only if lookup does not find it. " +
		"A hook is also deleted before it is made anew. For a CRD, a claim or a Namespace this is an error, since data goes with it. " +
		"What is new or changed in crds/ gets a note, because an upgrade leaves it out. Only `chartrig diff` reports it.",
	Needs:   lint.NeedsBase | lint.NeedsObjects,
	Release: checkLostObjects,
}

// lostWith says what else goes when an object of a kind is deleted.
var lostWith = map[string]string{
	crdKind: "with every resource of its kind", "PersistentVolumeClaim": "and usually its volume", "Namespace": "with all that it holds",
}

func checkLostObjects(p *lint.Pass) {
	for _, each := range losses.Of(p) {
		f := p.Report(each.Finding)
		if loss := lostWith[each.id.Kind]; loss != "" {
			f.Severity = cmp.Or(f.Severity, result.Error)
			f.Message += ", " + loss
		}
	}
	noteSkippedCRDs(p)
}

// A loss is the deletion of an object that the base has installed.
type loss struct {
	lint.Finding
	id action.ID
}

var losses = lint.NewCaseFact(func(p *lint.Pass) (all []loss) {
	for _, step := range p.History().Steps {
		gone := step.Existing()
		if step.Verb != action.Delete || gone == nil || gone.Release == p.History().Release && step.Resource.Origin == action.Hook {
			continue
		}
		isKnown := slices.ContainsFunc(all, func(each loss) bool { return each.id == gone.ID })
		if f := describeLoss(p, step); f.Message != "" && !isKnown && gone.Kind != "Job" && gone.Kind != "Pod" {
			all = append(all, loss{f, gone.ID})
		}
	}
	return all
})

// describeLoss gives no message for a deletion that is meant, or that does no harm.
func describeLoss(p *lint.Pass, step action.Step) (f lint.Finding) {
	h, gone, name := p.History(), step.Existing(), fieldpath.Keys("metadata", "name")
	holdsData := lostWith[gone.Kind] != ""
	switch kept := h.Release.Find(gone.ID); {
	case step.Resource.Origin == action.Hook && holdsData:
		f.At, f.Message = targetIn(step.Resource, name), fmt.Sprintf("%s is a %s hook, so helm upgrade deletes it", gone, step.Phase)
		f.Hint = "Helm deletes a hook by its helm.sh/hook-delete-policy, whatever its resource policy says. Let it run only as a hook of the installation."
		if gone.RunsIn(step.Phase) { // as in every upgrade so far
			f.Severity = result.Warning
		}
	case step.Resource.Origin == action.Hook:
	case kept != nil && (holdsData || h.Deployed.Find(gone.ID) == nil && staysAfterInstallation(h.Release, gone.ID)):
		how := map[action.Origin]string{action.InCRDs: "moves to crds/", action.Hook: "becomes a hook"}[kept.Origin]
		f.At, f.Message = targetIn(kept, name), fmt.Sprintf("%s %s, so helm upgrade deletes it", kept, how)
		f.Hint = "First release a version in which it has the annotation helm.sh/resource-policy: keep, and move it after that."
	case kept == nil && p.Fresh != nil && p.Fresh.Has(lint.NeedsObjects):
		fresh := p.Fresh.History().Release
		// An object with a new name in each revision has a successor, which no installation has.
		isReplaced := slices.ContainsFunc(h.Release.Resources, func(r *action.Resource) bool { return r.Kind == gone.Kind && fresh.Find(r.ID) == nil })
		if written := fresh.Find(gone.ID); written != nil && !isReplaced {
			f.At = lint.Target{Object: written.Object, Path: name, Place: lint.Locate(p.Context, p.Fresh, targetIn(written, name)).At.Place}
			f.Message = fmt.Sprintf("%s is written in an installation and not in an upgrade, so helm upgrade deletes it", written)
			f.Hint = "Write it each time, with the data that lookup finds. Or give it the annotation helm.sh/resource-policy: keep."
		}
	}
	return f
}

func staysAfterInstallation(r *action.Release, id action.ID) bool {
	var fresh action.History
	fresh.Install(r)
	return fresh.Now().Find(id) != nil
}

func noteSkippedCRDs(p *lint.Pass) {
	h := p.History()
	for _, r := range h.Release.Resources {
		if r.Origin != action.InCRDs {
			continue
		}
		f := lint.Finding{
			At: targetIn(r, fieldpath.Keys("metadata", "name")), Severity: result.Note, Hint: "Tell users to apply the files in crds/ before they upgrade.",
			Message: fmt.Sprintf("%s is new in crds/, and helm upgrade does not create it", r),
		}
		if installed := h.Start.Find(r.ID); installed == nil && !h.Release.Deployer.CreatesCRDs {
			p.Report(f)
		} else if installed != nil && !h.Release.Deployer.UpdatesCRDs && installed.Origin == action.InCRDs && !reflect.DeepEqual(installed.Data["spec"], r.Data["spec"]) {
			f.Message = fmt.Sprintf("%s changes in crds/, and helm upgrade does not update it", r)
			p.Report(f)
		}
	}
}
