package rules

import (
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/action"
	"github.com/chartrig/chartrig/harness/internal/lint"
)

// needsName says, for each step that does, why generateName is not enough.
var needsName = map[action.Verb]string{
	action.CheckOwner: "Helm looks each object up by its name, so it cannot use generateName.",
	action.Delete:     "Helm deletes a hook by its name, so it cannot use generateName unless helm.sh/hook-delete-policy is hook-failed alone.",
}

// checkGeneratedNames is for Helm 3. Server-side apply needs the name of every object.
func checkGeneratedNames(p *lint.Pass) {
	if p.Applied || !p.Has(lint.NeedsRender) {
		return
	}
	reported := map[*action.Resource]bool{}
	for _, step := range p.History().Steps {
		r, hint := step.Resource, needsName[step.Verb]
		if hint != "" && r.Release == p.History().Release && r.Name == "" && r.Text("metadata", "generateName") != "" && !reported[r] {
			reported[r] = true
			stopsAt(p.ReportField(p.Resource(r), fieldpath.Keys("metadata", "name"), "is required but missing", hint), step)
		}
	}
}
