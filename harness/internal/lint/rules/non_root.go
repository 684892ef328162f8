package rules

import (
	"fmt"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// NonRootConflict is for a container that must run as root, and must not.
var NonRootConflict = &lint.Rule{
	ID: "non-root-conflict", Severity: result.Warning,
	Summary: "A container runs as user 0 under runAsNonRoot",
	Doc: "The server takes the pod, and the kubelet never starts the container. A container inherits each of the two fields from its pod, unless it sets that field itself. " +
		"The user of an image is not known, so only runAsUser counts.",
	Example: example("non-root-conflict"),
	Needs:   lint.NeedsDocuments,
	Release: checkNonRootConflicts,
}

func checkNonRootConflicts(p *lint.Pass) {
	for _, o := range p.Objects() {
		for _, c := range rootContainers.Of(o.Object) {
			if breaksPodSecurity(p, o, c.user) {
				continue
			}
			hint := "The kubelet does not start it. Choose another user, or set runAsNonRoot: false in the container's securityContext."
			f := p.ReportField(o, c.user, fmt.Sprintf("is 0, although runAsNonRoot is true for the container %s,", show(c.name)), hint)
			f.RelateField(o.At(c.nonRoot), "runAsNonRoot is set here")
		}
	}
}

// A rootContainer has the paths of the two fields that are in effect for it.
type rootContainer struct {
	name          string
	user, nonRoot fieldpath.Path
}

// rootContainers lists only the first of the containers that inherit their user from one pod.
var rootContainers = lint.NewObjectFact(func(o *lint.Object) (found []rootContainer) {
	for _, pod := range pods.Of(o) {
		for _, container := range pod.containers() {
			user := pod.contextOf(container, "runAsUser")
			nonRoot := pod.contextOf(container, "runAsNonRoot")
			if id, isSet := manifest.Int(user.fields, "runAsUser"); !isSet || id != 0 || nonRoot.fields["runAsNonRoot"] != true {
				continue
			}
			c := rootContainer{manifest.Text(container.fields, "name"), user.path.Key("runAsUser"), nonRoot.path.Key("runAsNonRoot")}
			if !slices.ContainsFunc(found, func(other rootContainer) bool { return other.user.Equal(c.user) }) {
				found = append(found, c)
			}
		}
	}
	return found
})
