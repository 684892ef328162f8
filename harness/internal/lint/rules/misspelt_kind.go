package rules

import (
	"fmt"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/spelling"
)

// MisspeltKind is for a custom kind that no cluster will have.
var MisspeltKind = &lint.Rule{
	ID: "misspelt-kind", Severity: result.Warning,
	Summary: "A custom kind differs from a known one only in letter case or by a slip",
	Doc: "Helm stops with \"no matches for kind\" on a cluster that has the real one. The known kinds are those of the CRDs at hand, and common ones such as " +
		"ServiceMonitor. In a built-in group, the finding is api-unavailable.",
	Needs:   lint.NeedsDocuments,
	Release: checkKinds,
	Example: `
-- faulty/templates/monitor.yaml --
apiVersion: monitoring.coreos.com/v1
kind: Servicemonitor # want misspelt-kind ServiceMonitor
metadata: {name: app}
-- fixed/templates/monitor.yaml --
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: app}
spec: {selector: {}, endpoints: []}
`,
}

// checkKinds is no check of one object, since it depends on the other CRDs of the case.
func checkKinds(p *lint.Pass) {
	for _, o := range p.Objects() {
		if o.APIKind != nil || o.Kind == "" || p.Cluster.BuiltIn(o.APIVersion) || slices.Contains(commonKinds[o.Group()], o.Kind) {
			continue
		}
		known := kindsOfGroup(p.Cluster, o.Object)
		if i := slices.IndexFunc(known, func(kind string) bool { return spelling.IsSlip(o.Kind, kind) }); i >= 0 && !slices.Contains(known, o.Kind) {
			p.ReportField(o, fieldpath.Keys("kind"), fmt.Sprintf("is no kind of %s", o.Group()), fmt.Sprintf("Did you mean %s?", known[i]))
		}
	}
}
