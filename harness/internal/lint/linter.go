package lint

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/kube/dryrun"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/parallel"
)

// A Linter runs a list of rules. It checks an object that many cases share only once, and is safe for concurrent use.
type Linter struct {
	objectRules, releaseRules []*Rule
	workers                   *parallel.Pool
	objects                   memo.Cache[objectKey, *Object]
	facts                     memo.Cache[any, any]
	checked                   atomic.Int64 // counts the cases
}

// An objectKey holds all that the findings of a rule's Object function may depend on.
type objectKey struct {
	object  *manifest.Object
	api     *schema.API
	kind    *schema.Kind
	applied bool
}

// New returns a linter with empty caches. The order of the rules changes no finding.
func New(rules []*Rule, workers *parallel.Pool) *Linter {
	l := &Linter{workers: workers}
	for _, rule := range rules {
		if rule.Object != nil {
			l.objectRules = append(l.objectRules, rule)
		}
		if rule.Release != nil {
			l.releaseRules = append(l.releaseRules, rule)
		}
	}
	return l
}

// Check runs a few rules on one case, with no cache.
func Check(ctx context.Context, in *Input, rules ...*Rule) []Finding {
	return New(rules, nil).Check(ctx, in)
}

// Check returns a case's findings. They have yet to go through Place.
func (l *Linter) Check(ctx context.Context, in *Input) []Finding {
	if in.Err == nil {
		l.Prewarm(ctx, in)
	}
	p := l.newPass(ctx, in)
	var findings []Finding
	for _, o := range p.Objects() {
		refusal := in.Documents[o.DocumentIndex].Refusal
		for _, f := range o.findings {
			f.At.InDocument = true
			f.At.Document = o.DocumentIndex
			// Helm reads a few fields itself, and stops at a wrong one before the server sees it.
			f.Fatal = f.Fatal || refusal != "" && f.Rejected && strings.HasPrefix(f.At.Path.String(), refusal)
			findings = append(findings, f)
		}
	}
	return applyPrecedence(append(findings, l.checkRelease(p)...))
}

// checkRelease returns the findings in the order of the rules. Every other case runs those backwards, so that the first
// cases compute different shared facts side by side, and do not wait for each in turn.
func (l *Linter) checkRelease(p *Pass) []Finding {
	rules := slices.All(l.releaseRules)
	if l.checked.Add(1)%2 == 0 {
		rules = slices.Backward(l.releaseRules)
	}
	reported := make([][]*Finding, len(l.releaseRules))
	for i, rule := range rules {
		if p.Has(rule.Needs) {
			p.rule, p.reported = rule, nil
			rule.Release(p)
			reported[i] = p.reported
		}
	}
	return dereference(slices.Concat(reported...))
}

// NotValidated lists the "apiVersion/Kind" of each object that neither a schema nor a server has judged.
func (l *Linter) NotValidated(in *Input) (kinds []string) {
	judged := map[string]bool{}
	for _, o := range l.caseObjects(in) {
		if answer, asked := in.Answers[o.Object.Object]; asked && answer.Err == nil {
			judged[o.Type()] = answer.Verdict != dryrun.Unserved
		}
		if !o.isValidated() {
			kinds = append(kinds, o.Type())
		}
	}
	return slices.DeleteFunc(kinds, func(kind string) bool { return judged[kind] })
}

// NotValidated is that of the pass's linter, for its case.
func (p *Pass) NotValidated() []string { return p.linter.NotValidated(p.Input) }

// Prewarm runs the Object functions on the case's new objects, with the help of any idle workers.
func (l *Linter) Prewarm(ctx context.Context, in *Input) {
	isKnown := func(o *manifest.Object) bool { return l.objects.Has(keyOf(o, in)) }
	parallel.Prewarm(ctx, l.workers, slices.DeleteFunc(release.Objects(in.Documents), isKnown), func(o *manifest.Object) {
		if !isKnown(o) {
			l.object(o, in)
		}
	})
}

func (l *Linter) newPass(ctx context.Context, in *Input) *Pass {
	return &Pass{Input: in, Context: ctx, linter: l, objects: sync.OnceValue(func() []CaseObject { return l.caseObjects(in) })}
}

func (l *Linter) caseObjects(in *Input) (objects []CaseObject) {
	if in.Err != nil {
		return nil
	}
	for i, d := range in.Documents {
		for _, o := range d.Objects {
			objects = append(objects, CaseObject{l.object(o, in), i})
		}
	}
	return objects
}

func keyOf(o *manifest.Object, in *Input) objectKey {
	return objectKey{o, in.Cluster.API, in.Cluster.Kind(o.Type()), in.Applied}
}

func (l *Linter) object(parsed *manifest.Object, in *Input) *Object {
	key := keyOf(parsed, in)
	return l.objects.Get(key, func() *Object {
		o := &Object{Object: parsed, Cluster: in.Cluster, APIKind: key.kind, Schema: key.kind.Schema(), Applied: in.Applied}
		o.findings = l.checkObject(o)
		return o
	})
}

func (l *Linter) checkObject(o *Object) []Finding {
	var findings []Finding
	for _, rule := range l.objectRules {
		p := &ObjectPass{Object: o, rule: rule}
		rule.Object(p)
		if p.only {
			return dereference(p.reported)
		}
		findings = append(findings, dereference(p.reported)...)
	}
	// Rules walk maps, whose order is random.
	slices.SortStableFunc(findings, func(a, b Finding) int { return strings.Compare(a.At.Path.String(), b.At.Path.String()) })
	return findings
}

func dereference(reported []*Finding) []Finding {
	findings := make([]Finding, len(reported))
	for i, f := range reported {
		findings[i] = *f
	}
	return findings
}

// applyPrecedence drops each finding that is covered by one of a rule that it yields to.
func applyPrecedence(findings []Finding) (kept []Finding) {
	byRule := map[*Rule][]*Finding{}
	for i := range findings {
		byRule[findings[i].Rule] = append(byRule[findings[i].Rule], &findings[i])
	}
	for _, f := range findings {
		covers := func(other *Finding) bool { return other.covers(&f) }
		if !slices.ContainsFunc(f.Rule.Yields, func(rule *Rule) bool { return slices.ContainsFunc(byRule[rule], covers) }) {
			kept = append(kept, f)
		}
	}
	return kept
}
