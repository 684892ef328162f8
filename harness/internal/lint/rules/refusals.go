package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/kube/apiserver"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// A refusal is one reason for which the API server does not take an object.
//
// One mistake often breaks several checks: a key at the wrong depth is an unknown field there and a missing one
// elsewhere. So refusals are worked out together, from the most telling cause to the least, and each field gets only
// the first. Every rule then reports the refusals that have its reason.
type refusal struct {
	reason reason
	path   fieldpath.Path
	// statement goes between the path and the object's name. A message replaces all three.
	statement, message, hint string
	// accepted says that the server stores the object all the same, and something fails later.
	accepted bool
	// first is the item that a duplicate repeats.
	first fieldpath.Path
}

type reason int

const (
	notServed reason = iota
	misplacedKey
	nullItem
	nullField
	duplicateEntry
	unknownField
	wrongType
	missingField
	invalidValue
)

type refusals []refusal

// reportRefusals reports the refusals of one reason.
func reportRefusals(p *lint.ObjectPass, wanted reason) {
	for _, r := range refusalsOnInstall.Of(p.Object) {
		if r.reason != wanted {
			continue
		}
		f := p.Report(r.path, r.statement, r.hint)
		f.Message = cmp.Or(r.message, f.Message)
		f.Severity = result.Error
		f.Rejected = !r.accepted
		if dependsOnRelease(p.Object, r) {
			presume(f, p.APIKind.Source)
		}
		if r.first != nil {
			f.Earlier = atNode(p.Object, p.Entry(r.first).Value)
		}
	}
}

// has reports whether a field is refused for a reason.
func (all refusals) has(wanted reason, path fieldpath.Path) bool {
	return slices.ContainsFunc(all, func(r refusal) bool { return r.reason == wanted && r.path.Equal(path) })
}

// rejectAbove reports whether the server rejects a field, or one above it.
func (all refusals) rejectAbove(path fieldpath.Path) bool {
	return slices.ContainsFunc(all, func(r refusal) bool { return !r.accepted && path.HasPrefix(r.path) })
}

// rejectBelow reports whether the server rejects a field, or one below it.
func (all refusals) rejectBelow(path fieldpath.Path) bool {
	return slices.ContainsFunc(all, func(r refusal) bool { return !r.accepted && r.path.HasPrefix(path) })
}

// mayCause reports whether a fault at one path is the likely cause of a problem at another.
func mayCause(fault, problem fieldpath.Path) bool {
	return problem.HasPrefix(fault) || len(problem) > 0 && fault.HasPrefix(problem)
}

// mostProblems bounds the work on one object, which grows with their square.
const mostProblems = 2000

func hasTooManyProblems(o *lint.Object) bool { return len(o.Problems()) > mostProblems }

// refusalsOnCreation are those of a plain creation, which is how Helm 3 installs.
var refusalsOnCreation = lint.NewObjectFact(func(o *lint.Object) refusals {
	if hasTooManyProblems(o) {
		statement := fmt.Sprintf("is the first of %d faults against the schema", len(o.Problems()))
		return refusals{{reason: invalidValue, path: o.Problems()[0].Path, statement: statement, hint: "There are too many to list."}}
	}
	c := &creation{Object: o, found: typeRefusals(o), problems: slices.Clone(placedProblems.Of(o))}
	c.addMisplacedKeys()
	c.addNullItems()
	c.addBareScalars()
	c.addSchemaProblems()
	c.addMissingName()
	if !o.APIKind.Absent() {
		c.addServerProblems()
	}
	return c.found
})

// A creation gathers the refusals of one object.
type creation struct {
	*lint.Object
	found refusals
	// problems are those of the schema whose cause is not known yet.
	problems []schema.Problem
}

// add records a refusal, by how the server treats a fault in its field.
func (c *creation) add(r refusal, treatment apiserver.Treatment) {
	if treatment != apiserver.Validated {
		r.accepted = true
		r.hint = strings.TrimPrefix(r.hint+"\nThis version of Kubernetes stores the object, and then refuses each pod or claim that is made from it.", "\n")
	}
	c.found = append(c.found, r)
}

func (c *creation) treatment(path fieldpath.Path) apiserver.Treatment {
	return apiserver.TreatmentOf(c.Object.Object, c.APIKind, c.Cluster.Version, path)
}

// takeProblems removes the schema's problems at and below a path, and reports whether there were any.
func (c *creation) takeProblems(path fieldpath.Path) bool {
	before := len(c.problems)
	c.problems = slices.DeleteFunc(c.problems, func(problem schema.Problem) bool { return problem.Path.HasPrefix(path) })
	return len(c.problems) < before
}

func (c *creation) addMisplacedKeys() {
	for _, key := range misplacedKeys.Of(c.Object) {
		if key.follows {
			continue
		}
		where := "at the top level"
		if len(key.home) > 0 {
			where = "under " + key.home.String()
		}
		c.found = append(c.found, refusal{
			reason: misplacedKey, path: key.path, statement: "belongs " + where, hint: "The key is not a field where it stands. Check its indentation.",
		})
	}
}

func (c *creation) addNullItems() {
	for _, path := range nulls.Of(c.Object) {
		if path.Last().IsIndex && c.takeProblems(path) {
			c.found = append(c.found, refusal{reason: nullItem, path: path, statement: "is null", hint: emptyDashHint})
		}
	}
}

// isBareScalar is true of a number or a boolean that stands where a string belongs.
func isBareScalar(o *lint.Object, problem schema.Problem) bool {
	value := o.Value(problem.Path)
	return problem.Fault == schema.WrongType && value != nil && shapeOf(value) == "" && o.Schema.At(problem.Path).Is("string")
}

// addBareScalars words the commonest type error with the text as it was written.
func (c *creation) addBareScalars() {
	for _, problem := range slices.Clone(c.problems) {
		if !isBareScalar(c.Object, problem) {
			continue
		}
		c.takeProblems(problem.Path)
		value := c.Value(problem.Path)
		hint := "Quote it, or pipe it through quote."
		if written := fieldpath.Resolve(c.Entry(problem.Path).Value).Value; written != fmt.Sprint(value) {
			hint = fmt.Sprintf("YAML reads the bare %s as %v. %s", written, value, hint)
		}
		c.found = append(c.found, refusal{reason: wrongType, path: problem.Path, statement: fmt.Sprintf("is %s, not a string,", describe(value)), hint: hint})
	}
}

func (c *creation) addSchemaProblems() {
	for _, problem := range c.problems {
		treatment := apiserver.Validated
		if !problem.Undecodable {
			treatment = c.treatment(problem.Path)
		}
		if treatment != apiserver.Ignored {
			c.add(wordProblem(c.Object, problem), treatment)
		}
	}
}

func (c *creation) addMissingName() {
	path := fieldpath.Keys("metadata", "name")
	if c.Schema != nil && c.Value(path) == nil && c.Text("metadata", "generateName") == "" && !c.found.rejectAbove(path) {
		// The server makes up a name for a LimitRange, but Helm cannot do without one.
		c.found = append(c.found, refusal{reason: missingField, path: path, statement: "is required but missing", accepted: c.IsBuiltIn("LimitRange")})
	}
}

// addServerProblems applies the validation that the API server does beyond the schema.
func (c *creation) addServerProblems() {
	var known []fieldpath.Path
	for i, r := range c.found {
		if r.reason == nullItem && c.treatment(r.path) != apiserver.Validated {
			c.found[i].accepted = true
		} else {
			known = append(known, r.path)
		}
	}
	for _, problem := range apiserver.Check(c.Object.Object, c.APIKind, c.Cluster.Version) {
		if slices.ContainsFunc(known, func(fault fieldpath.Path) bool { return mayCause(fault, problem.Path) }) || c.blameNullItem(problem.Path) {
			continue
		}
		r := refusal{reason: invalidValue, path: slices.Clone(problem.Path), statement: problem.Statement, hint: problem.Hint}
		if problem.Missing {
			r.reason = missingField
		}
		c.add(r, c.treatment(problem.Path))
	}
}

// blameNullItem refuses the null list item that a problem's path leads to or through, if there is one.
func (c *creation) blameNullItem(problem fieldpath.Path) bool {
	for _, path := range nulls.Of(c.Object) {
		if path.Last().IsIndex && problem.HasPrefix(path) {
			c.found = c.found.replace(refusal{
				reason: nullItem, path: path, statement: "is null", hint: emptyDashHint, accepted: c.treatment(problem) != apiserver.Validated,
			})
			return true
		}
	}
	return false
}

// replace adds a refusal in place of any with its reason and its path.
func (all refusals) replace(r refusal) refusals {
	return append(slices.DeleteFunc(all, func(other refusal) bool { return other.reason == r.reason && other.path.Equal(r.path) }), r)
}
