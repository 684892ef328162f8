package rules

import (
	"fmt"

	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// DeadFallback is for a pipeline whose steps are in the wrong order.
var DeadFallback = &lint.Rule{
	ID: "dead-fallback", Severity: result.Warning,
	Summary: "An empty value is formatted before it reaches default, coalesce or required",
	Doc:     "quote makes two quotes of an empty string, toYaml makes null or {}, and printf keeps the rest of its format. None of those is empty, so the fallback is not used.",
	Needs:   lint.NeedsRender,
	Release: func(p *lint.Pass) {
		reportEvents(p, engine.DeadFallback, func(function string) (message, hint string) {
			return fmt.Sprintf("%s never sees that the value is empty, since it is formatted first", function),
				fmt.Sprintf("Apply %s to the value itself, and format the result.", function)
		})
	},
	Example: `
-- values.yaml --
zone: ""
-- faulty/templates/app.yaml --
apiVersion: v1
kind: ConfigMap
metadata: {name: app}
data:
  zone: {{ .Values.zone | quote | default "local" }} # want dead-fallback
-- fixed/templates/app.yaml --
apiVersion: v1
kind: ConfigMap
metadata: {name: app}
data:
  zone: {{ .Values.zone | default "local" | quote }}
`,
}
