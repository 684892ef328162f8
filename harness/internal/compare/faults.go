package compare

import (
	"fmt"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/action"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// faults are the findings of one render, before they are placed.
type faults []lint.Finding

// A faultKey is equal for one fault in two renders.
type faultKey struct {
	rule             *lint.Rule
	kind, name, path string
}

func exactKey(f lint.Finding) faultKey {
	key := faultKey{rule: f.Rule, path: f.At.Path.String()}
	if o := f.At.Object; o != nil {
		key.kind, key.name = o.Kind, o.Name
	}
	return key
}

// looseKey stays the same when an object is renamed, or a list gains an item.
func looseKey(f lint.Finding) faultKey {
	key := exactKey(f)
	key.name = ""
	key.path = slices.DeleteFunc(slices.Clone(f.At.Path), func(step fieldpath.Step) bool { return step.IsIndex }).String()
	return key
}

// without leaves one fault out for each that another render has too.
func (all faults) without(others faults) faults {
	for _, keyOf := range []func(lint.Finding) faultKey{exactKey, looseKey} {
		all, others = all.unmatched(others, keyOf), others.unmatched(all, keyOf)
	}
	return all
}

func (all faults) unmatched(others faults, keyOf func(lint.Finding) faultKey) faults {
	counts := map[faultKey]int{}
	for _, f := range others {
		counts[keyOf(f)]++
	}
	return slices.DeleteFunc(slices.Clone(all), func(f lint.Finding) bool {
		counts[keyOf(f)]--
		return counts[keyOf(f)] >= 0
	})
}

// stopping keeps those at which the installation or the upgrade of a render surely fails.
func (all faults) stopping(in *lint.Input) faults {
	return slices.DeleteFunc(slices.Clone(all), func(f lint.Finding) bool {
		return !f.IsFatal() && (!f.Rejected || !isSent(in, f) || isTolerated(in, f) || isAdmittedAlready(in, f))
	})
}

// podRules are about pods that never run. Helm waits only for those of hooks.
var podRules = []*lint.Rule{rules.LongName, rules.NonRootConflict, rules.PodSecurity}

// mayStop is true of a fault at which it depends on the cluster, or on the release of Helm, whether the command fails.
func mayStop(in *lint.Input, f lint.Finding) bool {
	isAwaited := f.At.InDocument && in.Documents[f.At.Document].Hooks != nil && slices.Contains(podRules, f.Rule)
	mayLackField := f.Rejected && f.Rule == rules.Indent // the one that is misplaced
	return isSent(in, f) && (f.DependsOnCluster && (in.Applied || f.Rule != rules.UnknownField) || isAwaited || mayLackField || f.Rule == rules.ExternalSchema && f.Level() != result.Note)
}

// isAdmittedAlready is true of a Pod that breaks its namespace's level, and that an upgrade does not create.
func isAdmittedAlready(in *lint.Input, f lint.Finding) bool {
	return f.Rule == rules.PodSecurity && !slices.ContainsFunc(in.History().Steps, func(step action.Step) bool {
		return step.Verb == action.Create && step.Resource.Object == f.At.Object
	})
}

// isTolerated is true of what only strict validation refuses. Helm 3 does not ask for that, and no Helm sends a key twice.
// Flux passes each document through kustomize, which stops at such a key.
func isTolerated(in *lint.Input, f lint.Finding) bool {
	return f.Rule == rules.DuplicateKey && in.Target.Deployer.Tool != release.Flux || !in.Applied && (f.Rule == rules.UnknownField || f.Rule == rules.Indent)
}

// isSent reports whether the command sends a fault's document: an upgrade if the render has a base, or else an installation.
func isSent(in *lint.Input, f lint.Finding) bool {
	if !f.At.InDocument {
		return true
	}
	deployer := in.Target.Deployer
	if f.At.Document >= len(in.Rendered.Documents) {
		return in.Base == nil || deployer.UpdatesCRDs
	}
	var phases []action.Phase
	if in.Base == nil || deployer.Tool == release.ArgoCD {
		phases = append(phases, action.PreInstall, action.PostInstall)
	}
	if in.Base != nil || deployer.Tool == release.ArgoCD {
		phases = append(phases, action.PreUpgrade, action.PostUpgrade)
	}
	hooks := in.Documents[f.At.Document].Hooks
	return hooks == nil || slices.ContainsFunc(hooks, func(hook string) bool { return slices.Contains(phases, action.Phase(hook)) })
}

// hasSameCause compares two placed findings, whatever their objects are called.
func hasSameCause(a, b lint.Finding) bool {
	place := func(at source.Place) string {
		if at.File == nil {
			return ""
		}
		return fmt.Sprint(at.File.Path, ":", at.Offset)
	}
	return looseKey(a) == looseKey(b) && place(a.At.Place) == place(b.At.Place) && (a.At.Object != nil || a.Message == b.Message)
}
