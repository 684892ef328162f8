package rules

import (
	"fmt"

	"github.com/chartrig/chartrig/harness/internal/helm/action"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// SharedObject is for an object that two releases take from each other.
var SharedObject = &lint.Rule{
	ID: "shared-object", Severity: result.Error,
	Summary: "Two releases of one cluster own the same object",
	Doc: "Each overwrites what the other has written, and removing either deletes it. " +
		"Only the releases under a config's releases are compared, within one cluster. Hooks are left alone, and under Flux so is crds/.",
	Needs:   lint.NeedsRender,
	Release: checkSharedObjects,
}

func checkSharedObjects(p *lint.Pass) {
	if p.Declared.OtherOwners == nil {
		return
	}
	for _, r := range p.History().Release.Resources {
		owners := p.Declared.OtherOwners(r.ID)
		if r.Origin != action.Ordinary || len(owners) == 0 {
			continue
		}
		f := p.Report(lint.Finding{
			At: lint.Target{Object: r.Object, Place: p.Declared.At}, Identity: owners[0].Name,
			Message: fmt.Sprintf("%s also belongs to the release %s", r, owners[0].Name),
			Hint:    "Switch it off in one release, or give it another name there.",
		})
		for _, owner := range owners {
			f.Relate(owner.At, "%s is declared here", owner.Name)
		}
	}
}
