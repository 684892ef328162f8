package harness

import (
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/result"
)

type (
	internalPass   = rules.Pass
	internalObject = rules.Object
)

func (r Rule) internal() rules.Custom {
	converted := rules.Custom{ID: r.ID, Severity: result.Severity(r.Severity), Hint: r.Hint}
	if r.Check != nil { // a nil Check stays nil, so that the run refuses the rule
		converted.Check = func(pass *internalPass) { r.Check(publicPass(pass)) }
	}
	return converted
}

func publicPass(pass *internalPass) *Pass {
	public := &Pass{internal: pass}
	for _, o := range pass.Objects {
		public.Objects = append(public.Objects, &Object{o.APIVersion, o.Kind, o.Namespace, o.Name, o.Data, o})
	}
	return public
}
