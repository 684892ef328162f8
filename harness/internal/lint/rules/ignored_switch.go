package rules

import (
	"fmt"

	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// IgnoredSwitch is for a feature that cannot be switched off.
var IgnoredSwitch = &lint.Rule{
	ID: "ignored-switch", Severity: result.Warning,
	Summary: "An if tests a map whose enabled is false, and its block is written all the same",
	Doc:     "A map with any key in it is true. A block that looks at the switch itself, or that hands the whole map on, is left alone.",
	Needs:   lint.NeedsRender,
	Release: func(p *lint.Pass) {
		reportEvents(p, engine.IgnoredSwitch, func(tested string) (message, hint string) {
			return fmt.Sprintf("this block is written although %s is switched off", tested),
				"The condition tests the map, which is true whenever it has a key. Test the switch in it."
		})
	},
	Repair: repairSwitch,
	Example: `
-- values.yaml --
backup:
  enabled: false
-- faulty/templates/backup.yaml --
{{- if .Values.backup }} # want ignored-switch
apiVersion: v1
kind: ServiceAccount
metadata: {name: backup}
{{- end }}
-- fixed/templates/backup.yaml --
{{- if .Values.backup.enabled }}
apiVersion: v1
kind: ServiceAccount
metadata: {name: backup}
{{- end }}
`,
}
