package rules

import (
	"cmp"
	"fmt"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// FixedReplicas is for two owners of one field.
var FixedReplicas = &lint.Rule{
	ID: "fixed-replicas", Severity: result.Warning,
	Summary: "A workload sets replicas, although an autoscaler of the release scales it",
	Doc:     "Each upgrade or sync puts the count back, and takes away the pods that the autoscaler has added. This covers HorizontalPodAutoscalers and KEDA's ScaledObjects.",
	Example: example("fixed-replicas"),
	Needs:   lint.NeedsObjects,
	Release: checkFixedReplicas,
}

func checkFixedReplicas(p *lint.Pass) {
	for _, scaler := range p.Objects() {
		if !scaler.IsBuiltIn("HorizontalPodAutoscaler") && scaler.Kind != "ScaledObject" {
			continue
		}
		kind := cmp.Or(scaler.Text("spec", "scaleTargetRef", "kind"), "Deployment") // which is KEDA's default
		workload := findObject(p, kind, p.NamespaceOf(scaler.Object.Object), scaler.Text("spec", "scaleTargetRef", "name"))
		if workload != nil && workload.Get("spec", "replicas") != nil {
			f := p.ReportField(*workload, fieldpath.Keys("spec", "replicas"), fmt.Sprintf("is set, although %s scales it,", scaler),
				"Each upgrade puts this count back. Leave the key out while autoscaling is on.")
			f.RelateField(scaler.At(fieldpath.Keys("spec", "scaleTargetRef")), "the autoscaler names it here")
		}
	}
}
