package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/chart"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/validate"
)

// Input is one case, rendered.
type Input struct {
	Cluster   validate.Cluster
	Documents []chart.Document
	// Release and Rendered are nil for plain manifests.
	Release   *chart.Release
	Rendered  *chart.Rendered
	Namespace string
}

// A Checker runs the rules, and looks at an object that many cases share only once. Its zero value is ready.
type Checker struct {
	objects memo.Table[objectKey, *objectPass]
}

type objectKey struct {
	object *manifest.Object
	api    *validate.API
	kind   *validate.Kind
}

// An objectPass is the rules' view of one object. What they find may depend on nothing outside its key.
type objectPass struct {
	*manifest.Object
	cluster validate.Cluster
	kind    *validate.Kind
	schema  *validate.Schema
	// problems are those of the schema that no rule has explained yet.
	problems  []validate.Problem
	validated bool
	findings  []Finding
}

// objectChecks run in this order. Those that know a schema problem's cause claim it before the last,
// which reports the rest as they are.
var objectChecks = []func(*objectPass){
	checkAPI, checkMisplacedKeys, checkFoldedItems, checkSpilledBlocks, checkNulls, checkSchema, checkServer,
}

// Check returns a case's findings, and the kinds that had no schema.
func (c *Checker) Check(in Input) (findings []Finding, notValidated []string) {
	for i, d := range in.Documents {
		add := func(found ...Finding) {
			for _, f := range found {
				f.Document, f.InDocument = i, true
				findings = append(findings, f)
			}
		}
		if d.Err != nil {
			add(brokenDocument(d, in.Cluster))
			continue
		}
		before := len(findings)
		for _, o := range d.Objects {
			kind := in.Cluster.Kind(o.Type())
			pass := c.objects.Get(objectKey{o, in.Cluster.API, kind}, func() *objectPass { return checkObject(o, in.Cluster, kind) })
			add(pass.findings...)
			if !pass.validated {
				notValidated = append(notValidated, o.Type())
			}
		}
		if d.Refusal != "" && !markFatal(findings[before:], d.Refusal) {
			add(refusedDocument(d))
		}
	}
	return append(findings, CheckValues(in.Release)...), notValidated
}

// markFatal finds the errors that are the reason why Helm cannot read a document's head.
func markFatal(findings []Finding, part string) (found bool) {
	for i, f := range findings {
		if f.Rejected && strings.HasPrefix(f.Path.String(), part) {
			findings[i].Fatal, found = true, true
		}
	}
	return found
}

func checkObject(o *manifest.Object, cluster validate.Cluster, kind *validate.Kind) *objectPass {
	p := &objectPass{Object: o, cluster: cluster, kind: kind, schema: kind.Schema()}
	p.problems, p.validated = kind.Check(o.Data)
	for _, check := range objectChecks {
		check(p)
	}
	slices.SortStableFunc(p.findings, func(a, b Finding) int { return strings.Compare(a.Path.String(), b.Path.String()) })
	return p
}

// report adds a finding whose message reads "PATH STATEMENT in KIND NAME", and returns it to be completed.
func (p *objectPass) report(rule *Rule, path fieldpath.Path, statement, hint string) *Finding {
	message := fmt.Sprintf("%s %s in %s", path, statement, p.Object)
	p.findings = append(p.findings, Finding{Rule: rule, Object: p.Object, Path: slices.Clone(path), Message: message, Hint: hint})
	return &p.findings[len(p.findings)-1]
}

// claim takes over the schema's problems at and below a path, and reports whether there were any.
func (p *objectPass) claim(path fieldpath.Path) bool {
	before := len(p.problems)
	p.problems = slices.DeleteFunc(p.problems, func(problem validate.Problem) bool { return problem.Path.HasPrefix(path) })
	return len(p.problems) < before
}

// reported says whether a finding already covers a path.
func (p *objectPass) reported(path fieldpath.Path) bool {
	return slices.ContainsFunc(p.findings, func(f Finding) bool { return f.Rejected && path.HasPrefix(f.Path) })
}

func (p *objectPass) value(path fieldpath.Path) any {
	value, _ := path.Get(p.Data)
	return value
}

// isBuiltIn reports whether the object is of one of these kinds of Kubernetes' own.
func (p *objectPass) isBuiltIn(kinds ...string) bool {
	return p.kind != nil && p.kind.CRD == nil && slices.Contains(kinds, p.Kind)
}
