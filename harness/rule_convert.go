package harness

import (
	"cmp"

	"github.com/chartrig/chartrig/harness/internal/deadline"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/yamldata"
)

// internal gives the rule the type of the built-in ones, so that it runs wherever they do.
func (r Rule) internal() *lint.Rule {
	rule := &lint.Rule{ID: r.ID, Severity: result.Severity(cmp.Or(r.Severity, Warning)), Needs: lint.NeedsDocuments}
	if r.Check != nil { // without it the run refuses the rule
		rule.Release = r.run
	}
	return rule
}

// run applies the rule to a case. A rule that panics fails that case.
func (r Rule) run(pass *lint.Pass) {
	public := &Pass{hint: r.Hint}
	for _, o := range pass.Objects() {
		data, _ := yamldata.Copy(o.Data).(map[string]any)
		public.Objects = append(public.Objects, &Object{o.APIVersion, o.Kind, o.Namespace, o.Name, data, o})
	}
	defer func() {
		if bug := deadline.Recovered(recover()); bug != nil {
			pass.Report(lint.Finding{Severity: result.Error, Fatal: true, Message: "the rule panicked: " + bug.Error(), Stack: bug.Stack})
		}
	}()
	r.Check(public)
	for _, f := range public.findings {
		pass.Report(f)
	}
}

func mustParse(text string) fieldpath.Path {
	if text == "" {
		return nil
	}
	path, err := fieldpath.Parse(text)
	if err != nil {
		panic(err)
	}
	return path
}
