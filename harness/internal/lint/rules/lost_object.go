package rules

import (
	"fmt"
	"reflect"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/action"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// LostObject is for an object that a new installation has, and an upgraded one lacks.
var LostObject = &lint.Rule{
	ID: "lost-object", Severity: result.Warning,
	Summary: "An upgrade deletes an object that has moved to crds/ or become a hook",
	Doc: "Helm deletes each ordinary object that the new templates lack, even if the chart still has it elsewhere. For a CRD, a claim or a Namespace it is an error, since data goes with it. " +
		"What is new or changed in crds/ gets a note, because an upgrade leaves it out. Only `chartrig diff` reports it.",
	Needs:   lint.NeedsBase | lint.NeedsObjects,
	Release: checkLostObjects,
}

// lostWith says what else goes when an object of a kind is deleted.
var lostWith = map[string]string{
	crdKind: "with every resource of its kind", "PersistentVolumeClaim": "and usually its volume", "Namespace": "with all that it holds",
}

func checkLostObjects(p *lint.Pass) {
	h := p.History()
	var fresh action.History
	fresh.Install(h.Release)
	for _, step := range h.Steps {
		moved := h.Release.Find(step.Resource.ID)
		if step.Verb != action.Delete || step.Resource.Origin != action.Ordinary || moved == nil {
			continue
		}
		isMissed := fresh.Now().Find(moved.ID) != nil && h.Deployed.Find(moved.ID) == nil && moved.Kind != "Job" && moved.Kind != "Pod"
		if !isMissed && lostWith[moved.Kind] == "" {
			continue
		}
		how := map[action.Origin]string{action.InCRDs: "moves to crds/", action.Hook: "becomes a hook"}[moved.Origin]
		f := p.Report(lint.Finding{
			At:      targetIn(moved, fieldpath.Keys("metadata", "name")),
			Message: fmt.Sprintf("%s %s, so helm upgrade deletes it", moved, how),
			Hint:    "First release a version in which it has the annotation helm.sh/resource-policy: keep, and move it after that.",
		})
		if loss := lostWith[moved.Kind]; loss != "" {
			f.Severity = result.Error
			f.Message += ", " + loss
		}
	}
	noteSkippedCRDs(p)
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
		if installed := h.Start.Find(r.ID); installed == nil {
			p.Report(f)
		} else if installed.Origin == action.InCRDs && !reflect.DeepEqual(installed.Data["spec"], r.Data["spec"]) {
			f.Message = fmt.Sprintf("%s changes in crds/, and helm upgrade does not update it", r)
			p.Report(f)
		}
	}
}
