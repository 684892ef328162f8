package harness

import (
	"fmt"

	"github.com/chartrig/chartrig/harness/internal/lint"
)

// A Rule is a team's own check, for Options.Rules. Its findings get their template line, and can be
// ignored, expected and baselined, as those of the built-in rules can.
type Rule struct {
	// ID must hold a slash, as in "acme/owner-label". No built-in rule ever will.
	ID string
	// Severity is that of the rule's findings. The default is Warning.
	Severity Severity
	// Hint is shown under each finding.
	Hint string
	// Check is called once for each case, for several cases at a time.
	Check func(*Pass)
}

// A Pass is what a Rule sees of one case.
type Pass struct {
	// Objects are in Helm's order of installation.
	Objects []*Object

	hint     string
	findings []lint.Finding
}

// An Object is a rendered object, as a Rule sees it.
type Object struct {
	APIVersion, Kind, Namespace, Name string
	// Data is the rule's own copy. It holds maps, lists, strings, booleans, json.Numbers and nils.
	Data map[string]any

	original lint.CaseObject
}

// Get returns the value at a path such as spec.template.spec.containers[0].image, or nil.
// It panics if the path is malformed.
func (o *Object) Get(path string) any {
	value, _ := mustParse(path).Get(o.Data)
	return value
}

// Reportf records a finding at a path of an object, or with "" at the object as a whole. A path that does
// not exist is placed at the deepest part that does. It panics if the path is malformed.
func (p *Pass) Reportf(o *Object, path, format string, args ...any) {
	message := fmt.Sprintf(format, args...) + " in " + o.original.String()
	p.findings = append(p.findings, lint.Finding{At: o.original.At(mustParse(path)), Message: message, Hint: p.hint})
}
