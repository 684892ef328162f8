package lint_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/kube/dryrun"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/testchart"
)

var library schema.Library

func clusterOf(minor int) schema.Cluster {
	return schema.Cluster{API: testchart.Must(library.API(schema.MinorVersion(minor)))}
}

func pathOf(text string) fieldpath.Path { return testchart.Must(fieldpath.Parse(text)) }

func inputOf(documents ...release.Document) *lint.Input {
	return &lint.Input{Cluster: clusterOf(schema.NewestMinor), Namespace: "own", Documents: documents}
}

func parse(text string) release.Document {
	return release.Plain("a.yaml", &source.File{Path: "a.yaml", Text: text})[0]
}

func configMap(name string) release.Document {
	return parse("{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}}")
}

// reporting returns a rule with a finding at each of some paths of every object. A "!" makes it a rejection.
func reporting(id string, paths ...string) *lint.Rule {
	return &lint.Rule{ID: id, Severity: result.Error, Object: func(p *lint.ObjectPass) {
		for _, path := range paths {
			path, rejected := strings.CutSuffix(path, "!")
			p.Report(pathOf(path), "is wrong", "").Rejected = rejected
		}
	}}
}

// hiding returns a rule that alone speaks of the object with a name.
func hiding(name string) *lint.Rule {
	return &lint.Rule{ID: "hiding", Object: func(p *lint.ObjectPass) {
		if p.Name == name {
			p.Report(pathOf("kind"), "is wrong", "")
			p.HideOtherRules()
		}
	}}
}

// spell gives "rule:document:path" for each finding.
func spell(findings []lint.Finding) (spelt []string) {
	for _, f := range findings {
		spelt = append(spelt, fmt.Sprintf("%s:%d:%s", f.Rule.ID, f.At.Document, f.At.Path))
	}
	return spelt
}

func TestARuleRunsOnlyOnACaseWithAllThatItNeeds(t *testing.T) {
	var list []*lint.Rule
	for id, needs := range map[string]lint.Needs{
		"any": 0, "documents": lint.NeedsDocuments, "objects": lint.NeedsObjects, "chart": lint.NeedsChart, "render": lint.NeedsRender,
		"failure": lint.NeedsFailure, "base": lint.NeedsBase, "helm3": lint.NeedsHelm3,
	} {
		list = append(list, &lint.Rule{ID: id, Needs: needs, Release: func(p *lint.Pass) { p.Report(lint.Finding{}) }})
	}
	chart, failure, broken := &release.Release{}, errors.New("failed"), []release.Document{configMap("a"), parse("a: [")}
	for _, row := range []struct {
		name string
		in   *lint.Input
		want string
	}{
		{"plain manifests", &lint.Input{}, "any documents objects"},
		{"a chart that renders", &lint.Input{Release: chart}, "any chart documents objects render"},
		{"a document does not parse", &lint.Input{Release: chart, Documents: broken}, "any chart documents"},
		{"a template fails", &lint.Input{Release: chart, Err: failure}, "any chart failure"},
		{"the chart does not load", &lint.Input{Err: failure}, "any failure"},
		{"a diff", &lint.Input{Base: &lint.Input{}}, "any base documents objects"},
		{"a comparison with Helm 3", &lint.Input{Helm3: &lint.Input{}}, "any documents helm3 objects"},
	} {
		t.Run(row.name, func(t *testing.T) {
			row.in.Cluster = clusterOf(schema.NewestMinor)
			var ran []string
			for _, f := range lint.Check(t.Context(), row.in, list...) {
				ran = append(ran, f.Rule.ID)
			}
			if slices.Sort(ran); strings.Join(ran, " ") != row.want {
				t.Errorf("got %s, want %s", ran, row.want)
			}
		})
	}
}

func TestAnObjectIsCheckedOnceForAllCasesThatShareIt(t *testing.T) {
	shared := configMap("shared")
	for _, row := range []struct {
		name   string
		second func(*lint.Input)
		calls  int
		want   []string
	}{
		{"the same object", func(*lint.Input) {}, 1, []string{"r:0:data"}},
		{"in another namespace", func(in *lint.Input) { in.Namespace = "other" }, 1, []string{"r:0:data"}},
		{"behind another document", func(in *lint.Input) { in.Documents = []release.Document{parse("# empty"), shared} }, 1, []string{"r:1:data"}},
		{"beside a new object", func(in *lint.Input) { in.Documents = append(in.Documents, configMap("new")) }, 2, []string{"r:0:data", "r:1:data"}},
		{"on another Kubernetes", func(in *lint.Input) { in.Cluster = clusterOf(schema.OldestMinor) }, 2, []string{"r:0:data"}},
		{"under server-side apply", func(in *lint.Input) { in.Applied = true }, 2, []string{"r:0:data"}},
		{"in a case that fails to render", func(in *lint.Input) { in.Err = errors.New("failed") }, 1, nil},
	} {
		t.Run(row.name, func(t *testing.T) {
			calls := 0
			linter := lint.New([]*lint.Rule{{ID: "r", Object: func(p *lint.ObjectPass) {
				calls++
				p.Report(pathOf("data"), "is wrong", "")
			}}}, nil)
			first := linter.Check(t.Context(), inputOf(shared))
			if len(first) != 1 || first[0].Message != "data is wrong in ConfigMap shared" {
				t.Fatalf("got %+v", first)
			}
			first[0].At.Path = nil // a caller owns its findings
			in := inputOf(shared)
			row.second(in)
			if got := spell(linter.Check(t.Context(), in)); calls != row.calls || !slices.Equal(got, row.want) {
				t.Errorf("%d calls give %q, want %d and %q", calls, got, row.calls, row.want)
			}
		})
	}
}

func TestYields(t *testing.T) {
	inValues := func(path string) *lint.Rule {
		return &lint.Rule{Release: func(p *lint.Pass) {
			f := p.Report(lint.Finding{Rejected: true})
			if path != "" {
				f.At.Path = pathOf(path)
			}
		}}
	}
	inObject := func(index int) *lint.Rule {
		return &lint.Rule{Release: func(p *lint.Pass) { p.ReportField(p.Objects()[index], pathOf("a"), "is wrong", "").Rejected = true }}
	}
	for _, row := range []struct {
		name         string
		strong, weak *lint.Rule
		stays        bool
	}{
		{"a rejection of the same field", reporting("", "a!"), reporting("", "a"), false},
		{"of a field above", reporting("", "a!"), reporting("", "a[0].b"), false},
		{"of a field below", reporting("", "a.b!"), reporting("", "a"), true},
		{"of a field with a shorter name", reporting("", "a!"), reporting("", "ab"), true},
		{"a finding that is no rejection", reporting("", "a"), reporting("", "a"), true},
		{"a rejection by a rule for the whole case", inObject(0), inObject(0), false},
		{"of another object", inObject(0), inObject(1), true},
		{"the same value", inValues("a"), inValues("a"), false},
		{"a value above", inValues("a"), inValues("a.b"), true},
		{"two findings with no path", inValues(""), inValues(""), true},
		{"a value and a field of one name", inValues("a"), reporting("", "a"), true},
	} {
		t.Run(row.name, func(t *testing.T) {
			has := func(rule *lint.Rule) bool {
				findings := lint.Check(t.Context(), inputOf(configMap("a"), configMap("b")), row.weak, row.strong)
				return slices.ContainsFunc(findings, func(f lint.Finding) bool { return f.Rule == rule })
			}
			if !has(row.weak) {
				t.Error("a rule that yields to none loses its finding")
			}
			row.weak.Yields = []*lint.Rule{row.strong}
			if has(row.weak) != row.stays || !has(row.strong) {
				t.Errorf("the yielding finding stays: %t, and the other: %t", has(row.weak), has(row.strong))
			}
		})
	}
}

func TestTheOrderOfRulesChangesNoFinding(t *testing.T) {
	strong, weak := reporting("strong", "z!", "b!"), reporting("weak", "b.c", "a")
	weak.Yields = []*lint.Rule{strong}
	whole := &lint.Rule{ID: "whole", Release: func(p *lint.Pass) {
		for _, o := range p.Objects() {
			for _, path := range o.RejectedPaths() {
				p.ReportField(o, path, "is rejected", "")
			}
		}
	}}
	// The second object is hidden from the other rules, and the first is not.
	want := []string{"weak:0:a", "strong:0:b", "strong:0:z", "hiding:1:kind", "whole:0:b", "whole:0:z"}
	var permute func(chosen, left []*lint.Rule)
	permute = func(chosen, left []*lint.Rule) {
		for i, rule := range left {
			permute(append(chosen, rule), slices.Delete(slices.Clone(left), i, i+1))
		}
		if len(left) > 0 {
			return
		}
		if got := spell(lint.Check(t.Context(), inputOf(configMap("a"), configMap("odd")), chosen...)); !slices.Equal(got, want) {
			t.Errorf("%s, %s, %s, %s: got %q, want %q", chosen[0].ID, chosen[1].ID, chosen[2].ID, chosen[3].ID, got, want)
		}
	}
	permute(nil, []*lint.Rule{strong, weak, hiding("odd"), whole})
}

func TestARejectionIsFatalWhereHelmStopsFirst(t *testing.T) {
	document := configMap("a")
	document.Refusal = "metadata.annotations"
	for _, row := range []struct {
		name, path string
		want       bool
	}{
		{"within the part that Helm reads", "metadata.annotations.a!", true},
		{"no rejection there", "metadata.annotations.a", false},
		{"elsewhere", "data.a!", false},
	} {
		t.Run(row.name, func(t *testing.T) {
			if f := lint.Check(t.Context(), inputOf(document), reporting("r", row.path))[0]; f.IsFatal() != row.want {
				t.Errorf("fatal is %t", f.IsFatal())
			}
		})
	}
}

func TestFactsAreComputedOnce(t *testing.T) {
	var computed, got []string
	note := func(what string) string {
		computed = append(computed, what)
		return what
	}
	ofObject := lint.NewObjectFact(func(o *lint.Object) string { return note("object " + o.Name) })
	ofCase := lint.NewCaseFact(func(p *lint.Pass) string { return note("case " + p.Namespace) })
	ofKey := lint.NewSharedFact(func(key int) string { return note(fmt.Sprint("key ", key)) })
	twin := lint.NewSharedFact(func(key int) string { return note(fmt.Sprint("twin ", key)) })
	newRule := func() *lint.Rule {
		return &lint.Rule{
			Object: func(p *lint.ObjectPass) { ofObject.Of(p.Object) },
			Release: func(p *lint.Pass) {
				last := p.Objects()[len(p.Objects())-1]
				got = []string{ofObject.Of(last.Object), ofCase.Of(p), ofKey.Of(p, 1), ofKey.Of(p, len(p.Documents)), twin.Of(p, 1)}
			},
			Confirm: func(p *lint.TracedPass, _ lint.Finding) bool { return ofCase.Of(p.Pass) != "" },
		}
	}
	rule, shared := newRule(), configMap("a")
	linter := lint.New([]*lint.Rule{rule, newRule()}, nil)
	second := inputOf(shared, configMap("b"))
	second.Namespace = "second"
	for _, in := range []*lint.Input{inputOf(shared), second} {
		linter.Check(t.Context(), in)
		testchart.Must(linter.Place(t.Context(), in, lint.Finding{Rule: rule, Tentative: true}))
	}
	if want := []string{"object b", "case second", "key 1", "key 2", "twin 1"}; !slices.Equal(got, want) {
		t.Errorf("the second case sees %q, want %q", got, want)
	}
	slices.Sort(computed)
	if want := []string{"case own", "case second", "key 1", "key 2", "object a", "object b", "twin 1"}; !slices.Equal(computed, want) {
		t.Errorf("computed %q, want %q", computed, want)
	}
}

func TestNotValidated(t *testing.T) {
	const widget = "{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}}"
	for _, row := range []struct {
		name     string
		document release.Document
		rejected []string
		answer   *lint.Answer
		listed   bool
	}{
		{name: "a built-in kind", document: configMap("a")},
		{name: "a kind with no schema", document: parse(widget), listed: true},
		{name: "its apiVersion is refused", document: parse(widget), rejected: []string{"apiVersion!"}},
		{name: "only its name is refused", document: parse(widget), rejected: []string{"metadata.name!"}, listed: true},
		{name: "a server has judged it", document: parse(widget), answer: &lint.Answer{Answer: dryrun.Answer{Verdict: dryrun.Accepted}}},
		{name: "the server does not serve it", document: parse(widget), answer: &lint.Answer{Answer: dryrun.Answer{Verdict: dryrun.Unserved}}, listed: true},
		{name: "the server did not answer", document: parse(widget), answer: &lint.Answer{Err: errors.New("down")}, listed: true},
	} {
		t.Run(row.name, func(t *testing.T) {
			in := inputOf(row.document)
			if row.answer != nil {
				in.Answers = map[*manifest.Object]lint.Answer{row.document.Objects[0]: *row.answer}
			}
			got := lint.New([]*lint.Rule{reporting("r", row.rejected...)}, nil).NotValidated(in)
			if (len(got) > 0) != row.listed || row.listed && got[0] != "example.com/v1/Widget" {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestNamespaceOf(t *testing.T) {
	for _, row := range []struct{ name, object, want string }{
		{"the release's", "{apiVersion: v1, kind: Pod}", "own"},
		{"the object's", "{apiVersion: v1, kind: Pod, metadata: {namespace: other}}", "other"},
		{"a kind that has none", "{apiVersion: v1, kind: Node, metadata: {namespace: other}}", ""},
		{"an unknown kind", "{apiVersion: example.com/v1, kind: Widget}", "own"},
	} {
		t.Run(row.name, func(t *testing.T) {
			if got := inputOf().NamespaceOf(parse(row.object).Objects[0]); got != row.want {
				t.Errorf("got %q, want %q", got, row.want)
			}
		})
	}
}

func TestValidateCustom(t *testing.T) {
	valid := func(id string) *lint.Rule { return reporting(id) }
	for _, row := range []struct {
		name string
		list []*lint.Rule
		want string
	}{
		{"none", nil, ""},
		{"one of each kind", []*lint.Rule{valid("example.com/team/a_b-c"), {ID: "acme/b", Severity: result.Note, Release: func(*lint.Pass) {}}}, ""},
		{"no slash", []*lint.Rule{valid("indent")}, `"indent" has none`},
		{"no prefix", []*lint.Rule{valid("/a")}, "needs a prefix and a slash"},
		{"no name", []*lint.Rule{valid("acme/")}, "needs a prefix and a slash"},
		{"a space, which would end the id in an ignore", []*lint.Rule{valid("acme/a b")}, `"acme/a b"`},
		{"one id twice", []*lint.Rule{valid("acme/a"), valid("acme/b"), valid("acme/a")}, `two rules have the id "acme/a"`},
		{"no function", []*lint.Rule{{ID: "acme/a", Severity: result.Error}}, "acme/a has no Check function"},
		{"an unknown severity", []*lint.Rule{{ID: "acme/a", Severity: "off", Release: func(*lint.Pass) {}}}, `unknown severity "off"`},
	} {
		t.Run(row.name, func(t *testing.T) { testchart.WantError(t, lint.ValidateCustom(row.list), row.want) })
	}
}
