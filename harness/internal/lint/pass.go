package lint

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
)

// An ObjectPass is one rule's look at one object. Its findings serve every case that has the object, so they may
// depend on nothing else.
type ObjectPass struct {
	*Object
	rule     *Rule
	reported []*Finding
	only     bool
}

// Report adds a finding that reads "PATH STATEMENT in KIND NAME", and returns it to be completed.
func (p *ObjectPass) Report(path fieldpath.Path, statement, hint string) *Finding {
	at := Target{Object: p.Object.Object, Path: slices.Clone(path)}
	f := &Finding{Rule: p.rule, At: at, Message: wordFinding(at, statement), Hint: hint}
	p.reported = append(p.reported, f)
	return f
}

// HideOtherRules makes this rule's findings the only ones of the object. It is for an object that is too far
// from its kind for the others to make sense of.
func (p *ObjectPass) HideOtherRules() { p.only = true }

func wordFinding(at Target, statement string) string {
	return fmt.Sprintf("%s %s in %s", at.Path, statement, at.Object)
}

// A Pass is one rule's look at one case.
type Pass struct {
	*Input
	Context context.Context

	linter   *Linter
	objects  func() []CaseObject
	rule     *Rule
	reported []*Finding
}

// Objects lists the case's objects, in the order of their documents. A case that failed to render has none.
func (p *Pass) Objects() []CaseObject { return p.objects() }

// Report adds a finding, and returns it to be completed.
func (p *Pass) Report(f Finding) *Finding {
	f.Rule = cmp.Or(f.Rule, p.rule)
	p.reported = append(p.reported, &f)
	return &f
}

// ReportField adds a finding that reads "PATH STATEMENT in KIND NAME", and returns it to be completed.
func (p *Pass) ReportField(o CaseObject, path fieldpath.Path, statement, hint string) *Finding {
	at := o.At(path)
	return p.Report(Finding{At: at, Message: wordFinding(at, statement), Hint: hint})
}
