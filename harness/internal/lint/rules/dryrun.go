package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/kube/dryrun"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// AskServer returns what a server refuses beyond the known findings, and the kinds that it has judged.
func AskServer(in Input, known []Finding, ask func(*manifest.Object) (dryrun.Answer, error)) (findings []Finding, judged map[string]bool) {
	judged = map[string]bool{}
	objects := release.Objects(in.Documents)
	for i, d := range in.Documents {
		for _, o := range d.Objects {
			answer, err := ask(o)
			if err != nil {
				// The document only says whose case fails. The fault has no place in it.
				findings = append(findings, Finding{Rule: LoadError, Document: i, Message: "the dry run gave no verdict: " + err.Error()})
				continue
			}
			judged[o.Type()] = answer.Verdict != dryrun.Unserved
			own := slices.DeleteFunc(slices.Clone(known), func(f Finding) bool { return f.Object != o || !f.Rejected })
			for _, cause := range answer.Causes {
				f := Finding{Rule: ruleFor(answer.Verdict, cause), Object: o, Path: cause.Path, Document: i, InDocument: true}
				switch needed := neededBy(o, answer, in, objects); {
				case needed != nil:
					f.Severity, f.Message = result.Note, fmt.Sprintf("the server cannot judge %s until %s is installed", o, needed)
				case explains(own, cause.Path) || len(own) > 0 && len(cause.Path) == 0 && answer.Verdict == dryrun.Invalid:
					continue
				default:
					f.Severity, f.Rejected, f.Message = result.Error, true, fmt.Sprintf("the server refuses %s: %s", o, cause.Message)
				}
				findings = append(findings, f)
			}
		}
	}
	return findings, judged
}

func ruleFor(verdict dryrun.Verdict, cause dryrun.Cause) *Rule {
	switch {
	case verdict == dryrun.Unserved:
		return APIUnavailable
	case strings.HasPrefix(cause.Message, "unknown field"), strings.HasSuffix(cause.Message, ": field not declared in schema"):
		return UnknownField
	case strings.Contains(cause.Message, ": duplicate entries for key"):
		return DuplicateEntry
	case strings.Contains(cause.Message, ": Required value"):
		return MissingField
	}
	return InvalidValue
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
func neededBy(o *manifest.Object, answer dryrun.Answer, in Input, objects []*manifest.Object) *manifest.Object {
	if kind := in.Cluster.Kind(o.Type()); answer.Verdict == dryrun.Unserved && kind != nil && slices.Contains(objects, kind.CRD) {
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
