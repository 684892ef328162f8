package rules

import (
	"fmt"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// ApplySize is for an object that Argo CD cannot apply.
var ApplySize = &lint.Rule{
	ID: "apply-size", Severity: result.Warning,
	Summary: "An object is too large for the client-side apply of Argo CD",
	Doc: "Client-side apply keeps a copy of the object in an annotation, and an object's annotations hold at most 256 KiB. " +
		"An object is left alone if it or its Application has the sync option ServerSideApply=true or Replace=true. " +
		"Only an Application has this finding, and a case with `deployer: argocd`.",
	Needs:   lint.NeedsRender,
	Release: checkApplySize,
}

// annotationLimit is the most that the API server takes in the keys and values of an object's annotations.
const annotationLimit = 256 << 10

const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

func checkApplySize(p *lint.Pass) {
	deployer := p.Target.Deployer
	if deployer.Tool != release.ArgoCD {
		return
	}
	for _, o := range p.Objects() {
		object := o.Object.Object
		if deployer.HasSyncOption(object, "ServerSideApply") || deployer.HasSyncOption(object, "Replace") {
			continue
		}
		size := len(lastApplied) + len(asJSON(o.Data))
		for key, value := range manifest.Map(o.Data, "metadata", "annotations") {
			size += len(key) + len(fmt.Sprint(value))
		}
		if size > annotationLimit {
			p.Report(lint.Finding{
				At: o.At(fieldpath.Keys("metadata", "name")), DependsOnCluster: true,
				Message: fmt.Sprintf("%s is too large for client-side apply, so the sync stops with \"metadata.annotations: Too long\"", o),
				Hint:    fmt.Sprintf("Its copy in an annotation takes %s of the 256 KiB allowed. Add the sync option ServerSideApply=true to the Application, or to the object.", inKiB(size)),
			})
		}
	}
}
