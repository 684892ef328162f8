// Package lint defines what a rule is, and runs rules on a case. The built-in rules are in package rules.
//
// A fault is reported in two steps. Linter.Check finds it in the rendered objects, which is cheap. Linter.Place
// then traces it back to a template line. That needs the source map, so it happens only where there is a finding.
package lint

import (
	"github.com/chartrig/chartrig/harness/internal/result"
)

// A Rule is one kind of fault, with the code that finds it. Each of its functions may be nil. A rule with none
// is about the run and not about a chart, and the command that meets the fault reports it.
type Rule struct {
	// ID never changes, since configs and baselines store it.
	ID       string
	Severity result.Severity
	// Summary is one line. Doc says why the fault matters, and what is left alone.
	Summary, Doc string
	// Example is a txtar archive of a faulty chart and its correct twin. It is the rule's test and its
	// documentation. Only a rule that no single chart can show has none.
	Example string
	// Fatal marks a fault that leaves nothing to judge, so no setting lets it pass.
	Fatal bool
	// UsesSchema marks a rule that finds little or nothing in an object whose kind has no schema. An ignore of
	// such a rule is not called unused where the schema was missing. Built-in kinds always have one.
	UsesSchema bool

	// Object checks one object by itself. Cases that render the same object share one call.
	Object func(*ObjectPass)
	// Release checks one case as a whole, if the case has all that Needs names.
	Release func(*Pass)
	Needs   Needs
	// Confirm says whether a finding stands, where only the source map can tell. It may report other findings
	// in place of one that it withdraws. It sees the findings that lie in a document, and those marked Tentative.
	Confirm func(*TracedPass, Finding) bool
	// Explain improves a finding in a document once it has its template line. It may move the finding, hand it
	// to a more exact rule, or report further faults that it was hiding. It cannot withdraw it.
	Explain func(*TracedPass, *Finding)
	// Repair proposes edits for a placed finding, the likeliest first. It need not be sure of them, since each is proved
	// before anyone sees it.
	Repair func(*TracedPass, *Finding) []Fix
	// Yields lists the rules that take precedence. A finding is dropped where one of theirs covers its path.
	Yields []*Rule
}

// Needs is a set of things that a case may have or lack.
type Needs uint

// What a rule can need.
const (
	// NeedsDocuments is met by plain manifests, and by a chart whose templates ran. Some documents may be broken.
	NeedsDocuments Needs = 1 << iota
	// NeedsObjects is met if no document is broken. With one missing, the objects around it would all look wrong.
	NeedsObjects
	// NeedsChart is met by a chart with its values applied, even if it fails to render. It gives Input.Release.
	NeedsChart
	// NeedsFailure is met by a chart that fails to load or to render. It gives Input.Err.
	NeedsFailure
	// NeedsBase is met under `chartrig diff`. It gives Input.Base.
	NeedsBase
	// NeedsHelm3 is met by a case of Helm 4 that is compared with Helm 3. It gives Input.Helm3.
	NeedsHelm3

	// NeedsRender is met by a chart that Helm could install. It gives Input.Release and Input.Rendered.
	NeedsRender = NeedsChart | NeedsObjects
)
