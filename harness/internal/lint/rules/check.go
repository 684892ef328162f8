package rules

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// Input is one case, rendered.
type Input struct {
	Cluster   schema.Cluster
	Documents []release.Document
	// Release and Rendered are nil for plain manifests.
	Release   *release.Release
	Rendered  *release.Rendered
	Namespace string
	// Applied says that the objects are installed with server-side apply, as Helm 4 does it.
	Applied bool
}

// A Checker runs the rules, and looks at an object that many cases share only once. Its zero value is ready.
type Checker struct {
	passes   memo.Cache[objectKey, *objectPass]
	applied  memo.Cache[*objectPass, []Finding]
	mentions memo.Cache[*chart.Chart, mentions]
	retyped  memo.Cache[*values.Layer, []retyped]
	// mayRetype is by file, since all the cases of a config have their layers in it.
	mayRetype memo.Cache[*source.File, bool]
	homes     memo.Cache[*values.Layer, map[string]fieldpath.Path]
}

type objectKey struct {
	object *manifest.Object
	api    *schema.API
	kind   *schema.Kind
}

// An objectPass is the rules' view of one object. What they find may depend on nothing outside its key.
type objectPass struct {
	*manifest.Object
	cluster schema.Cluster
	kind    *schema.Kind
	schema  *schema.Schema
	// problems are those of the schema that no rule has explained yet.
	problems  []schema.Problem
	validated bool
	// explained lists the keys that are empty only because their content landed elsewhere.
	explained []fieldpath.Path
	findings  []Finding

	texts   func() []text
	outline func() outline
}

// objectChecks run in this order. Those that know a schema problem's cause claim it before checkSchema,
// which reports the rest as they are.
var objectChecks = []func(*objectPass){
	checkAPI, checkDeprecation, checkDuplicateKeys, checkUnreadText, checkMisplacedKeys, checkFoldedItems, checkSpilledBlocks, checkNulls,
	checkBareScalars, checkSchema, checkUnevenBlocks, checkServer, checkDuplicateEntries, checkProbePorts,
}

// A releasePass is the rules' view of one case.
type releasePass struct {
	*Checker
	Input
	objects  []*manifest.Object
	known    map[*manifest.Object]*objectPass
	findings []Finding
}

// acrossObjects also apply to plain manifests, and ofCharts need a chart.
var (
	acrossObjects = []func(*releasePass){checkDuplicateObjects, checkReferences, checkSelectors}
	ofCharts      = []func(*releasePass){
		checkHooks, checkGeneratedNames, checkLeaks, checkSwallowedErrors, checkFragileBlocks, checkRetypedValues,
		checkMisspeltKeys, checkUnreadValues, checkUnstableOutput, checkVersionInImmutable,
	}
)

// add records findings that lie in a document.
func (p *releasePass) add(document int, findings ...Finding) {
	for _, f := range findings {
		f.Document, f.InDocument = document, true
		p.findings = append(p.findings, f)
	}
}

func keyOf(o *manifest.Object, cluster schema.Cluster) objectKey {
	return objectKey{o, cluster.API, cluster.Kind(o.Type())}
}

func (c *Checker) passOf(o *manifest.Object, cluster schema.Cluster) *objectPass {
	key := keyOf(o, cluster)
	return c.passes.Get(key, func() *objectPass { return checkObject(o, cluster, key.kind) })
}

func (p *releasePass) objectPass(o *manifest.Object) *objectPass {
	if p.known[o] == nil {
		if p.known == nil {
			p.known = make(map[*manifest.Object]*objectPass, len(p.objects))
		}
		p.known[o] = p.passOf(o, p.Cluster)
	}
	return p.known[o]
}

// Anticipate does the part of Check that needs only one document.
func (c *Checker) Anticipate(cluster schema.Cluster, d release.Document) {
	for _, o := range d.Objects {
		c.passOf(o, cluster)
	}
}

func (p *releasePass) eachObject(visit func(document int, o *manifest.Object)) {
	for i, d := range p.Documents {
		for _, o := range d.Objects {
			visit(i, o)
		}
	}
}

// Check returns a case's findings, and the kinds that had no schema.
func (c *Checker) Check(in Input) (findings []Finding, notValidated []string) {
	p := &releasePass{Checker: c, Input: in, objects: release.Objects(in.Documents)}
	// The first case of a chart has the most new objects, and the other workers would wait for each in turn.
	const worthCores = 8
	if fresh := slices.DeleteFunc(slices.Clone(p.objects), func(o *manifest.Object) bool {
		return c.passes.Has(keyOf(o, in.Cluster))
	}); len(fresh) >= worthCores {
		memo.Warm(fresh, func(o *manifest.Object) { c.passOf(o, in.Cluster) })
	}
	for i, d := range in.Documents {
		if d.Err != nil {
			p.add(i, brokenDocument(d, in.Cluster))
			continue
		}
		before := len(p.findings)
		for _, o := range d.Objects {
			pass := p.objectPass(o)
			if in.Applied {
				p.add(i, c.applied.Get(pass, pass.underApply)...)
			} else {
				p.add(i, pass.findings...)
			}
			if !pass.validated {
				notValidated = append(notValidated, o.Type())
			}
		}
		if d.Refusal != "" && !markFatal(p.findings[before:], d.Refusal) {
			p.add(i, refusedDocument(d))
		}
	}
	// With a document missing, the objects around it would all look wrong.
	if !slices.ContainsFunc(in.Documents, release.Document.Broken) {
		checks := []func(*releasePass){checkPlainLeaks}
		if in.Release != nil {
			checks = ofCharts
		}
		for _, check := range slices.Concat(acrossObjects, checks) {
			check(p)
		}
	}
	return append(p.findings, CheckValues(in.Release)...), notValidated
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

// mostProblems bounds the work on one object, which grows with their square.
const mostProblems = 2000

func checkObject(o *manifest.Object, cluster schema.Cluster, kind *schema.Kind) *objectPass {
	p := &objectPass{Object: o, cluster: cluster, kind: kind, schema: kind.Schema()}
	p.texts, p.outline = sync.OnceValue(func() []text { return textsOf(o) }), sync.OnceValue(p.findOutline)
	p.problems, p.validated = kind.Check(o.Data)
	if len(p.problems) > mostProblems {
		first := p.problems[0].Path
		p.report(InvalidValue, first, fmt.Sprintf("is the first of %d faults against the schema", len(p.problems)), "There are too many to list.").Rejected = true
		return p
	}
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
	p.problems = slices.DeleteFunc(p.problems, func(problem schema.Problem) bool { return problem.Path.HasPrefix(path) })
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
