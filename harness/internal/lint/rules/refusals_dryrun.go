package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/kube/dryrun"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// A dryRunFinding is what a real API server has refused beyond the offline rules, with the reason that picks its rule.
type dryRunFinding struct {
	lint.Finding
	reason reason
}

// reportDryRun returns a Release function that reports what the server has refused for one reason.
func reportDryRun(wanted reason) func(*lint.Pass) {
	return func(p *lint.Pass) {
		for _, f := range dryRunFindings.Of(p) {
			if f.reason == wanted {
				p.Report(f.Finding)
			}
		}
	}
}

var dryRunFindings = lint.NewCaseFact(func(p *lint.Pass) (findings []dryRunFinding) {
	for _, o := range p.Objects() {
		answer := p.Answers[o.Object.Object]
		for _, cause := range answer.Causes {
			f := lint.Finding{At: o.At(cause.Path), Severity: result.Error, Rejected: true, Message: fmt.Sprintf("the server refuses %s: %s", o, cause.Message)}
			if needed := neededBy(p, o, answer.Answer); needed != nil {
				f = lint.Finding{At: f.At, Severity: result.Note, Message: fmt.Sprintf("the server cannot judge %s until %s is installed", o, needed)}
			} else if isKnownOffline(o, answer.Verdict, cause) {
				continue
			}
			findings = append(findings, dryRunFinding{f, reasonFor(answer.Verdict, cause)})
		}
	}
	return findings
})

func isKnownOffline(o lint.CaseObject, verdict dryrun.Verdict, cause dryrun.Cause) bool {
	return slices.ContainsFunc(o.RejectedPaths(), func(fault fieldpath.Path) bool {
		return mayCause(fault, cause.Path) || len(cause.Path) == 0 && verdict == dryrun.Invalid
	})
}

func reasonFor(verdict dryrun.Verdict, cause dryrun.Cause) reason {
	switch {
	case verdict == dryrun.Unserved:
		return notServed
	case strings.HasPrefix(cause.Message, "unknown field"), strings.HasSuffix(cause.Message, ": field not declared in schema"):
		return unknownField
	case strings.Contains(cause.Message, ": duplicate entries for key"):
		return duplicateEntry
	case strings.Contains(cause.Message, ": Required value"):
		return missingField
	}
	return invalidValue
}

// absences are the ways in which admission says that an object of a kind is not there.
var absences = map[string]string{
	"ServiceAccount": `serviceaccount %q not found`,
	"PriorityClass":  `no PriorityClass with name %s was found`,
	"RuntimeClass":   `RuntimeClass %q not found`,
	"Role":           ` roles.rbac.authorization.k8s.io %q not found`,
	"ClusterRole":    `clusterroles.rbac.authorization.k8s.io %q not found`,
}

// neededBy returns the object of the same release whose absence is the reason for an answer, or nil.
func neededBy(p *lint.Pass, o lint.CaseObject, answer dryrun.Answer) *manifest.Object {
	objects := release.Objects(p.Documents)
	if kind := p.Cluster.Kind(o.Type()); answer.Verdict == dryrun.Unserved && kind != nil && slices.Contains(objects, kind.CRD) {
		return kind.CRD
	}
	for _, other := range objects {
		absence := absences[other.Kind]
		if answer.Verdict == dryrun.Denied && absence != "" && strings.Contains(" "+answer.Causes[0].Message, fmt.Sprintf(absence, other.Name)) {
			return other
		}
	}
	return nil
}
