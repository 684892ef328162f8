package action

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/chartrig/chartrig/harness/internal/helm/release"
)

// The phases of Argo CD. It has no installation and no upgrade, so each sync goes through all three.
const (
	PreSync  Phase = "PreSync"
	Sync     Phase = "Sync"
	PostSync Phase = "PostSync"
)

var syncPhases = []Phase{PreSync, Sync, PostSync}

// phaseOfHelmHook gives the phase in which Argo CD runs one of Helm's hooks.
var phaseOfHelmHook = map[string]Phase{"pre-install": PreSync, "pre-upgrade": PreSync, "post-install": PostSync, "post-upgrade": PostSync}

var helmPolicyOfArgo = map[string]string{"BeforeHookCreation": beforeCreation, "HookSucceeded": afterSuccess}

// readForArgo turns Helm's view of a resource into Argo CD's. An object's own annotations of Argo CD come before Helm's.
func (r *Resource) readForArgo() {
	events := release.AnnotationItems(r.Data, release.ArgoHookAnnotation)
	if events == nil {
		for _, event := range r.events {
			events = append(events, cmp.Or(string(phaseOfHelmHook[event]), event))
		}
	}
	r.Origin, r.events = Hook, events
	if events == nil {
		r.Origin, r.events = Ordinary, []string{string(Sync)}
	}
	if wave, err := strconv.Atoi(r.Text("metadata", "annotations", "argocd.argoproj.io/sync-wave")); err == nil {
		r.weight = wave
	}
	r.deletePolicies = release.AnnotationItems(r.Data, "helm.sh/hook-delete-policy")
	for _, policy := range release.AnnotationItems(r.Data, "argocd.argoproj.io/hook-delete-policy") {
		r.deletePolicies = append(r.deletePolicies, helmPolicyOfArgo[policy])
	}
	if r.deletePolicies == nil {
		r.deletePolicies = []string{beforeCreation}
	}
}

// rankInWave puts first what other objects need, and last what a sync waits for. Argo CD sorts by kind much as Helm does.
func rankInWave(r *Resource) int {
	return map[string]int{"Namespace": -2, "CustomResourceDefinition": -1, "Pod": 1, "Job": 1}[r.Kind]
}

// sync adds the steps of a sync with pruning. From is nil for the first.
func (h *History) sync(from, to *Release) {
	var originals []*Resource
	if from != nil {
		originals = from.of(Ordinary)
	}
	for _, phase := range syncPhases {
		resources := slices.DeleteFunc(slices.Clone(to.Resources), func(r *Resource) bool { return !r.RunsIn(phase) })
		slices.SortStableFunc(resources, func(a, b *Resource) int { return cmp.Or(cmp.Compare(a.weight, b.weight), rankInWave(a)-rankInWave(b)) })
		for _, r := range resources {
			h.send(Build, phase, r)
			if r.Origin == Hook && r.Name != "" && slices.Contains(r.deletePolicies, beforeCreation) {
				h.send(Delete, phase, r)
			}
			h.apply(phase, h.Now().Find(r.ID), r) // kubectl keeps in each object what was applied last
		}
		for _, original := range originals {
			if phase == Sync && to.Find(original.ID) == nil && !original.IsKept() {
				h.send(Delete, phase, original)
			}
		}
	}
	for _, hook := range to.of(Hook) {
		if hook.Name != "" && slices.Contains(hook.deletePolicies, afterSuccess) {
			h.send(Delete, PostSync, hook)
		}
	}
}
