package explore

import (
	"context"
	"fmt"
	"slices"
	"sort"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// oldestSupportedMinor follows from Kubernetes' policy of maintaining its three newest minor versions.
const oldestSupportedMinor = schema.NewestMinor - 2

// versions are those of Kubernetes that a chart is explored on.
type versions struct {
	// judged are those whose faults count. Most renders use the first.
	judged []schema.Version
	// allowed are the minor versions that may be rendered to reach a branch, the newest first.
	allowed []int
	// areOpen says that neither the chart nor the user has named any.
	areOpen bool
}

func versionsOf(loaded *chart.Chart, named []schema.Version) (v versions) {
	if len(named) > 0 {
		v.judged = slices.SortedStableFunc(slices.Values(named), func(a, b schema.Version) int { return b.Minor - a.Minor })
		for _, version := range v.judged {
			v.allowed = append(v.allowed, version.Minor)
		}
		return v
	}
	for minor := schema.NewestMinor; minor >= schema.OldestMinor; minor-- {
		if loaded.AllowsKubernetes(schema.MinorVersion(minor).Full) {
			v.allowed = append(v.allowed, minor)
		}
	}
	if len(v.allowed) == 0 {
		v.allowed = []int{schema.NewestMinor} // the first render says what the chart wants
	}
	oldest := v.allowed[len(v.allowed)-1]
	if v.areOpen = loaded.Tree.Metadata.KubeVersion == ""; v.areOpen {
		oldest = oldestSupportedMinor
	}
	v.judged = slices.Compact([]schema.Version{schema.MinorVersion(v.allowed[0]), schema.MinorVersion(oldest)})
	return v
}

// judges reports whether the faults of a trial count.
func (v versions) judges(t Trial) bool {
	_, isVaried := t.setting(KubeVersion)
	return !v.areOpen || !isVaried || t.Case().KubeVersion.Minor >= oldestSupportedMinor
}

// noteOldestVersion is for a chart that names no version. It looks for the oldest on which some trials install.
func (s *search) noteOldestVersion(ctx context.Context, trials []Trial) {
	if !s.versions.areOpen {
		return
	}
	var broken Trial
	var key string
	works := func(minor int) bool {
		old := make([]Trial, len(trials))
		for i, t := range trials {
			old[i] = t.with(inputSetting(KubeVersion, schema.MinorVersion(minor).String()))
		}
		for i, seen := range s.observeAll(ctx, old) {
			isNew := func(f fault) bool {
				return f.level == result.Error && !f.holdsSetting && !s.seen[trials[i].key()].has(f.key)
			}
			if seen != nil && slices.ContainsFunc(seen.faults, isNew) {
				broken, key = old[i], seen.faults[slices.IndexFunc(seen.faults, isNew)].key
				return false
			}
		}
		return true
	}
	if works(schema.OldestMinor) {
		return
	}
	oldest := schema.OldestMinor + 1 + sort.Search(oldestSupportedMinor-schema.OldestMinor-1, func(i int) bool { return works(schema.OldestMinor + 1 + i) })
	if s.budget.isSpent() {
		return // a render that did not happen proves nothing
	}
	p := s.newProber(s.budget.left)
	placed := p.place(ctx, broken, key)
	s.spend(p.spent)
	for _, f := range placed[:min(len(placed), 1)] {
		note := lint.Finding{
			Rule: rules.OldestKubernetes, At: lint.Target{Place: f.At.Place},
			Message: fmt.Sprintf("with its features on, the chart needs Kubernetes 1.%d or later", oldest),
			Hint:    fmt.Sprintf("Before that, %s.\nWrite kubeVersion: \">=1.%d.0-0\" in Chart.yaml, or test for the version here.", f.Message, oldest),
		}
		s.reports = append(s.reports, report{Finding: f.withText(note)})
	}
}
