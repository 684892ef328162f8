package rules

import (
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// repairDuplicateKey proposes to remove one copy of a key that the templates write twice in the same words. Copies that are
// equal only under some values stay.
func repairDuplicateKey(p *lint.TracedPass, f *lint.Finding) (fixes []lint.Fix) {
	if f.Earlier == nil {
		return nil
	}
	second, first := p.Origin(p.Offset), p.Origin(*f.Earlier.Offset)
	if !first.Literal || !second.Literal || strings.TrimSpace(first.At.LineText()) != strings.TrimSpace(second.At.LineText()) {
		return nil
	}
	for _, origin := range []engine.Origin{second, first} {
		line := origin.At
		if count := len(origin.Actions); count > 0 { // a helper has other callers, so it is the call that goes
			line = origin.Actions[count-1].At
			if action, found := line.Action(); !found || !action.FillsLine() || action.After().Line() != line.Line() || len(helperCalls(action)) != 1 || count > 1 || mayWriteMore(origin.At) {
				continue
			}
		}
		fixes = append(fixes, lint.Fix{
			Message: "Write the key once", KeepsData: true,
			Edits: []source.Edit{source.Span{Place: line.LineStart(), End: line.NextLine().Offset}.Replace("")},
		})
	}
	return fixes
}

// mayWriteMore reports whether the helper around a place has a branch or a call, which values that nobody tried may reach.
func mayWriteMore(at source.Place) bool {
	return slices.ContainsFunc(at.Define(), func(a source.Action) bool { return a.Keyword() != "" || len(helperCalls(a)) > 0 })
}

// renamedAPIs are the removed versions whose successor has the same fields and defaults, as Kubernetes' migration guide
// lists them. A type is "apiVersion/Kind", in which * stands for any kind.
var renamedAPIs = []string{
	"apiregistration.k8s.io/v1beta1/APIService", "autoscaling/v2beta2/HorizontalPodAutoscaler", "batch/v1beta1/CronJob",
	"coordination.k8s.io/v1beta1/Lease", "extensions/v1beta1/NetworkPolicy", "networking.k8s.io/v1beta1/IngressClass",
	"node.k8s.io/v1beta1/RuntimeClass", "policy/v1beta1/PodDisruptionBudget", "rbac.authorization.k8s.io/v1beta1/*",
	"scheduling.k8s.io/v1beta1/PriorityClass", "storage.k8s.io/v1beta1/*",
}

// repairAPIVersion proposes the version that replaces one of those.
func repairAPIVersion(p *lint.TracedPass, f *lint.Finding) []lint.Fix {
	i := slices.IndexFunc(p.Objects(), func(o lint.CaseObject) bool { return o.Object.Object == f.At.Object })
	if i < 0 {
		return nil
	}
	o := p.Objects()[i].Object
	// An empty selector selects no pod in policy/v1beta1, and every pod in policy/v1.
	changesMeaning := o.Kind == "PodDisruptionBudget" && isEmpty(o.Get("spec", "selector", "matchLabels")) && isEmpty(o.Get("spec", "selector", "matchExpressions"))
	if changesMeaning || !slices.ContainsFunc(renamedAPIs, func(renamed string) bool { return release.Matches(renamed, o.Type()) }) {
		return nil
	}
	successor, node := lastingReplacement(o), o.Entry(fieldpath.Keys("apiVersion")).Value
	origin := p.Origin(p.Document.Offset(node))
	start := strings.Index(origin.At.LineText(), o.APIVersion)
	// Where a template also names the successor, it chooses between the two, and it is that choice which is wrong.
	if successor == "" || start < 0 || !origin.Literal || regexp.MustCompile(regexp.QuoteMeta(successor)+`\b`).MatchString(origin.At.File.Text) {
		return nil
	}
	start += origin.At.LineStart().Offset
	return []lint.Fix{{Message: "Use " + successor, Edits: []source.Edit{{File: origin.At.File, Start: start, End: start + len(o.APIVersion), Text: successor}}}}
}
