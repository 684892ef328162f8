package rules

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/deadline"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// A Custom is a team's own rule. Package harness exports this type as Rule, so its fields are promises.
type Custom struct {
	// ID must hold a slash, as in "acme/owner-label". No built-in rule ever will.
	ID string
	// Severity is that of the rule's findings. The default is a warning.
	Severity result.Severity
	// Hint is shown under each finding.
	Hint string
	// Check is called once for each case, for several cases at a time.
	Check func(*Pass)
}

// A Pass is what a custom rule sees of one case.
type Pass struct {
	// Objects are in Helm's order of installation.
	Objects []*Object

	rule     *Rule
	hint     string
	findings []Finding
}

// An Object is a rendered object.
type Object struct {
	APIVersion, Kind, Namespace, Name string
	// Data is the rule's own copy. It holds maps, lists, strings, booleans, json.Numbers and nils.
	Data map[string]any

	document int
	original *manifest.Object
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
	p.findings = append(p.findings, Finding{
		Rule: p.rule, Message: fmt.Sprintf(format, args...) + " in " + o.original.String(), Hint: p.hint,
		Document: o.document, InDocument: true, Object: o.original, Path: mustParse(path),
	})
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

var customID = regexp.MustCompile(`^[\w.-]+/[\w./-]+$`)

// IsCustomID reports whether an id has the form that custom rules must use.
func IsCustomID(id string) bool { return customID.MatchString(id) }

// CheckCustom says what is wrong with a list of custom rules.
func CheckCustom(list []Custom) error {
	for i, c := range list {
		switch {
		case !IsCustomID(c.ID):
			return fmt.Errorf(`the id of a custom rule needs a prefix and a slash, as in "acme/owner-label"; %q has none`, c.ID)
		case slices.ContainsFunc(list[:i], func(other Custom) bool { return other.ID == c.ID }):
			return fmt.Errorf("two rules have the id %q", c.ID)
		case c.Check == nil:
			return fmt.Errorf("the rule %s has no Check function", c.ID)
		case !slices.Contains([]result.Severity{"", result.Error, result.Warning, result.Note}, c.Severity):
			return fmt.Errorf("the rule %s has the unknown severity %q", c.ID, c.Severity)
		}
	}
	return nil
}

// RunCustom applies a custom rule to a case. A rule that panics fails that case.
func RunCustom(c Custom, in Input) (findings []Finding) {
	p := &Pass{rule: &Rule{ID: c.ID, Severity: cmp.Or(c.Severity, result.Warning)}, hint: c.Hint}
	for i, d := range in.Documents {
		for _, o := range d.Objects {
			data, _ := values.Copy(o.Data).(map[string]any)
			p.Objects = append(p.Objects, &Object{o.APIVersion, o.Kind, o.Namespace, o.Name, data, i, o})
		}
	}
	defer func() {
		if bug := deadline.Recovered(recover()); bug != nil {
			findings = []Finding{{Rule: p.rule, Severity: result.Error, Fatal: true, Message: "the rule panicked: " + bug.Error(), Stack: bug.Stack}}
		}
	}()
	c.Check(p)
	return p.findings
}
