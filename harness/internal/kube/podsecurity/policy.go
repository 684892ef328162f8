// Package podsecurity gives the verdict of Pod Security admission on a pod. The checks are those of Kubernetes' own
// library. This package adds what the server does to a pod before them, and finds the field behind each refusal.
package podsecurity

import (
	"fmt"

	"k8s.io/pod-security-admission/api"

	"github.com/chartrig/chartrig/harness/internal/kube/schema"
)

// LevelLabel is the label of a Namespace that names the level which it enforces.
const LevelLabel = api.EnforceLevelLabel

// admittedSince is the first version whose server reads the labels by default.
const admittedSince = 23

// A Policy is what a namespace enforces on one version of Kubernetes. Policies can be compared.
type Policy struct {
	enforced api.LevelVersion
	server   schema.Version
}

// CheckLevel says why a text is no level.
func CheckLevel(level string) error {
	if _, err := api.ParseLevel(level); err != nil {
		return fmt.Errorf("takes privileged, baseline or restricted, not %q", level)
	}
	return nil
}

// A LabelFault is a label for which the server refuses a Namespace.
type LabelFault struct{ Label, Detail string }

// PolicyOf reads a namespace's labels. The level is for a namespace whose labels name none, and may be "".
func PolicyOf(labels map[string]string, level string, server schema.Version) (Policy, []LabelFault) {
	if server.Minor < admittedSince {
		labels = nil
	}
	own := api.MajorMinorVersion(1, server.Minor)
	defaults := api.Policy{Enforce: api.LevelVersion{Level: api.LevelPrivileged, Version: own}}
	if level != "" {
		defaults.Enforce.Level = api.Level(level)
	}
	read, errs := api.PolicyToEvaluate(labels, defaults)
	if own.Older(read.Enforce.Version) { // a server knows no later checks than its own
		read.Enforce.Version = own
	}
	var faults []LabelFault
	for _, err := range errs {
		for label := range labels {
			if err.Field == "metadata.labels["+label+"]" {
				faults = append(faults, LabelFault{label, err.Detail})
			}
		}
	}
	return Policy{read.Enforce, server}, faults
}

// Level is privileged, baseline or restricted.
func (p Policy) Level() string { return string(p.enforced.Level) }

// AllowsAll reports whether the policy refuses no pod.
func (p Policy) AllowsAll() bool { return p.enforced.Level == api.LevelPrivileged }
