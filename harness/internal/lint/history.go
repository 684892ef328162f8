package lint

import (
	"github.com/chartrig/chartrig/harness/internal/helm/action"
)

// A History is what Helm does with a case: an installation with its tests and its removal, or an upgrade.
type History struct {
	Release *action.Release
	// Steps leave out the installation that an upgrade starts from.
	Steps []action.Step
	// Start is the moment before the first step, and Deployed the one after the installation or the upgrade.
	Start, Deployed action.Moment
}

var histories = NewCaseFact(func(p *Pass) *History {
	var all action.History
	h := &History{Release: p.asRelease()}
	from := h.Release // of an upgrade whose base is unknown
	if p.Base != nil {
		from = p.Base.asRelease()
	}
	isUpgrade := p.Base != nil || p.Target.Upgrade
	if isUpgrade {
		all.Install(from)
	}
	h.Start = all.Now()
	skipped := len(all.Steps)
	if isUpgrade {
		all.Upgrade(from, h.Release)
		h.Deployed = all.Now()
	} else {
		all.Install(h.Release)
		h.Deployed = all.Now()
		all.Test(h.Release)
		all.Uninstall(h.Release)
	}
	h.Steps = all.Steps[skipped:]
	return h
})

// History is computed on first use.
func (in *Input) History() *History { return histories.Of(&Pass{Input: in}) }

func (in *Input) asRelease() *action.Release {
	templates := len(in.Documents)
	if in.Rendered != nil {
		templates = len(in.Rendered.Documents)
	}
	return action.NewRelease(in.Target, in.Documents[:templates], in.Documents[templates:], in.NamespaceOf)
}

// Resource returns the object of the release that a step sends, with what the cluster knows of its kind.
func (p *Pass) Resource(r *action.Resource) CaseObject {
	return CaseObject{p.linter.object(r.Object, p.Input), r.Document}
}
