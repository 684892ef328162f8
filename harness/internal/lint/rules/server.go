package rules

import (
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/kube/apiserver"
)

// schemaRules are the rules for an object that the API server refuses.
var schemaRules = []*Rule{UnknownField, WrongType, MissingField, InvalidValue}

// checkServer applies the validation that the API server does beyond the schema.
func checkServer(p *objectPass) {
	if p.kind.Absent() {
		return
	}
	for i, f := range p.findings {
		if f.Rule == NullItem && f.Rejected {
			p.findings[i].Rejected = apiserver.Treats(p.Object, p.kind, p.cluster.Version, f.Path) == apiserver.Validated
		}
	}
	earlier := slices.Clone(p.findings)
	for _, problem := range apiserver.Check(p.Object, p.kind, p.cluster.Version) {
		if explains(earlier, problem.Path) {
			continue
		}
		rule := InvalidValue
		if problem.Missing {
			rule = MissingField
		}
		treatment := apiserver.Treats(p.Object, p.kind, p.cluster.Version, problem.Path)
		if f := p.nullItemAt(problem.Path); f != nil {
			f.Severity, f.Rejected = rule.Severity, treatment == apiserver.Validated
			continue
		}
		p.report(rule, problem.Path, problem.Statement, problem.Hint).treatedAs(treatment)
	}
}

// explains reports whether an error at, above or below a path is the likely cause of a problem there.
func explains(findings []Finding, path fieldpath.Path) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool {
		refused := f.Rejected || slices.Contains(schemaRules, f.Rule)
		return refused && !f.Tentative && (path.HasPrefix(f.Path) || len(path) > 0 && f.Path.HasPrefix(path))
	})
}

// nullItemAt returns the finding about a null list item that a path leads to or through.
func (p *objectPass) nullItemAt(path fieldpath.Path) *Finding {
	if i := slices.IndexFunc(p.findings, func(f Finding) bool { return f.Rule == NullItem && path.HasPrefix(f.Path) }); i >= 0 {
		return &p.findings[i]
	}
	return nil
}

func (f *Finding) treatedAs(treatment apiserver.Treatment) {
	if f.Rejected = treatment == apiserver.Validated; f.Rejected {
		return
	}
	if f.Hint != "" {
		f.Hint += "\n"
	}
	f.Hint += "This version of Kubernetes stores the object, and then refuses each pod or claim that is made from it."
}
