// Package action lists the requests that `helm install`, `upgrade`, `test` and `uninstall` send to a cluster, and
// what the cluster holds at each. It judges nothing: every request is taken to succeed, and rules read the steps.
//
// The order is that of Helm's own package action, which both major versions share. The differential test in package
// compare holds it to real Helm. A release's deployer may change the steps, and Argo CD has its own.
package action

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/release"
)

// A Phase is a part of a command. Those of hooks have the hook's name.
type Phase string

// The phases.
const (
	CRDs        Phase = "crds"
	PreInstall  Phase = "pre-install"
	Install     Phase = "install"
	PostInstall Phase = "post-install"
	PreUpgrade  Phase = "pre-upgrade"
	Upgrade     Phase = "upgrade"
	PostUpgrade Phase = "post-upgrade"
	Test        Phase = "test"
	PreDelete   Phase = "pre-delete"
	Uninstall   Phase = "uninstall"
	PostDelete  Phase = "post-delete"
)

// Command is the command of Helm that has the phase.
func (p Phase) Command() string {
	if slices.Contains(syncPhases, p) {
		return "Argo CD"
	}
	name := strings.TrimPrefix(strings.TrimPrefix(string(p), "pre-"), "post-")
	return "helm " + cmp.Or(map[string]string{"crds": "install", "delete": "uninstall"}[name], name)
}

// A Verb is what a step does.
type Verb int

// The verbs.
const (
	// Build looks the resource's kind up among those that the cluster serves.
	Build Verb = iota
	// CheckOwner stops Helm if an object that is new to the release exists, and is not marked as the release's.
	CheckOwner
	// Create is a plain creation under Helm 3, and a server-side apply under Helm 4.
	Create
	Update
	Delete
)

// A Step is one request.
type Step struct {
	Verb     Verb
	Phase    Phase
	Resource *Resource
	// Original is the manifest that an update takes for the last one that was sent, or nil if there is none.
	Original *Resource
	// Moment is just before the request.
	Moment
}

// Existing returns what has the resource's name before the request, or nil.
func (s Step) Existing() *Resource { return s.Find(s.Resource.ID) }

// A History is the steps of some commands in one cluster. Its zero value is an empty cluster.
type History struct {
	Steps []Step
	all   []*stored
	byID  map[ID][]*stored
}

// A stored object is in the cluster after the step with the index from, up to the one with the index until.
type stored struct {
	*Resource
	from, until int
}

// A Moment is the cluster between two steps.
type Moment struct {
	history *History
	next    int
}

// Now is the moment after the last step so far.
func (h *History) Now() Moment { return Moment{h, len(h.Steps)} }

func (m Moment) holds(s *stored) bool { return s.from < m.next && m.next <= s.until }

// Find returns the manifest that an object was last written from, or nil if there is no such object.
func (m Moment) Find(id ID) *Resource {
	if i := slices.IndexFunc(m.history.byID[id], m.holds); i >= 0 {
		return m.history.byID[id][i].Resource
	}
	return nil
}

// Had reports whether an object has existed at any time before.
func (m Moment) Had(id ID) bool {
	return slices.ContainsFunc(m.history.byID[id], func(s *stored) bool { return s.from < m.next })
}

// Objects yields all that exists.
func (m Moment) Objects() iter.Seq[*Resource] {
	return func(yield func(*Resource) bool) {
		for _, s := range m.history.all {
			if m.holds(s) && !yield(s.Resource) {
				return
			}
		}
	}
}

func (h *History) send(verb Verb, phase Phase, resources ...*Resource) {
	for _, r := range resources {
		if verb == CheckOwner && r.Release.Deployer.TakesOwnership {
			continue
		}
		index := len(h.Steps)
		h.Steps = append(h.Steps, Step{Verb: verb, Phase: phase, Resource: r, Moment: h.Now()})
		if verb == Build || verb == CheckOwner || r.Name == "" {
			continue
		}
		for _, earlier := range h.byID[r.ID] {
			earlier.until = min(earlier.until, index)
		}
		if verb != Delete {
			if h.byID == nil {
				h.byID = map[ID][]*stored{}
			}
			s := &stored{r, index, math.MaxInt}
			h.all = append(h.all, s)
			h.byID[r.ID] = append(h.byID[r.ID], s)
		}
	}
}

// Install adds the steps of `helm install`.
func (h *History) Install(r *Release) {
	h.Steps = slices.Grow(h.Steps, 4*len(r.Resources))
	if r.Deployer.Tool == release.ArgoCD {
		h.sync(nil, r)
		return
	}
	for _, crd := range r.of(InCRDs) {
		h.send(Build, CRDs, crd)
		h.send(Create, CRDs, crd)
	}
	ordinary := r.of(Ordinary)
	h.send(Build, Install, ordinary...)
	h.send(CheckOwner, Install, ordinary...)
	adopted := slices.DeleteFunc(slices.Clone(ordinary), func(each *Resource) bool { return h.Now().Find(each.ID) == nil })
	h.runHooks(r, PreInstall)
	if len(adopted) == 0 {
		h.send(Create, Install, ordinary...)
	} else {
		h.update(Install, adopted, ordinary)
	}
	h.runHooks(r, PostInstall)
}

// Upgrade adds the steps of `helm upgrade`, which by itself never looks at the crds folders.
func (h *History) Upgrade(from, to *Release) {
	if to.Deployer.Tool == release.ArgoCD {
		h.sync(from, to)
		return
	}
	for _, crd := range to.of(InCRDs) {
		if to.Deployer.UpdatesCRDs || to.Deployer.CreatesCRDs && h.Now().Find(crd.ID) == nil {
			h.apply(Upgrade, from.Find(crd.ID), crd)
		}
	}
	originals, targets := from.of(Ordinary), to.of(Ordinary)
	h.send(Build, Upgrade, targets...)
	known := byID(originals)
	for _, target := range targets {
		if known[target.ID] == nil {
			h.send(CheckOwner, Upgrade, target)
			if h.Now().Find(target.ID) != nil {
				originals = append(originals, target)
			}
		}
	}
	h.runHooks(to, PreUpgrade)
	h.update(Upgrade, originals, targets)
	h.runHooks(to, PostUpgrade)
}

// Test adds the steps of `helm test`.
func (h *History) Test(r *Release) { h.runHooks(r, Test) }

// Uninstall adds the steps of `helm uninstall`.
func (h *History) Uninstall(r *Release) {
	if r.Deployer.Tool == release.ArgoCD {
		return
	}
	h.runHooks(r, PreDelete)
	h.update(Uninstall, r.of(Ordinary), nil)
	h.runHooks(r, PostDelete)
}

// update writes every target before it deletes the originals that are none.
func (h *History) update(phase Phase, originals, targets []*Resource) {
	known, wanted := byID(originals), byID(targets)
	for _, target := range targets {
		h.apply(phase, known[target.ID], target)
	}
	for _, original := range originals {
		if live := h.Now().Find(original.ID); wanted[original.ID] == nil && live != nil && !live.IsKept() {
			h.send(Delete, phase, original)
		}
	}
}

// apply creates an object, or updates the one that is there.
func (h *History) apply(phase Phase, original, target *Resource) {
	if h.Now().Find(target.ID) == nil {
		h.send(Create, phase, target)
		return
	}
	h.send(Update, phase, target)
	h.Steps[len(h.Steps)-1].Original = original
}

func byID(resources []*Resource) map[ID]*Resource {
	found := make(map[ID]*Resource, len(resources))
	for _, r := range resources {
		found[r.ID] = cmp.Or(found[r.ID], r)
	}
	return found
}

// runHooks creates the hooks of a phase one by one. Those that delete themselves do so only once all have run.
func (h *History) runHooks(r *Release, phase Phase) {
	hooks := slices.DeleteFunc(r.of(Hook), func(each *Resource) bool { return !each.RunsIn(phase) })
	slices.SortStableFunc(hooks, func(a, b *Resource) int {
		return cmp.Or(cmp.Compare(a.weight, b.weight), strings.Compare(a.hookName, b.hookName))
	})
	for _, hook := range hooks {
		h.send(Build, phase, hook)
		if slices.Contains(hook.deletePolicies, beforeCreation) {
			h.send(Delete, phase, hook)
		}
		h.send(Create, phase, hook)
	}
	for _, hook := range slices.Backward(hooks) {
		if slices.Contains(hook.deletePolicies, afterSuccess) {
			h.send(Delete, phase, hook)
		}
	}
}
