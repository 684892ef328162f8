package apiserver_test

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/kube/apiserver"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/source"
)

func parse(text string) []release.Document {
	return release.Plain("test.yaml", &source.File{Text: text})
}

func objectsIn(t testing.TB, path string) []*manifest.Object {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return release.Objects(parse(string(text)))
}

// newCluster is a version of Kubernetes with the CRD of Widget installed.
func newCluster(t testing.TB, minor int) schema.Cluster {
	t.Helper()
	api, err := new(schema.Library).API(schema.MinorVersion(minor))
	if err != nil {
		t.Fatal(err)
	}
	return schema.Cluster{API: api}.With(objectsIn(t, "testdata/widgets.yaml"))
}

// rejections are the findings by which chartrig says that the server refuses a manifest.
func rejections(cluster schema.Cluster, text string) []lint.Finding {
	return rejectionsBy(cluster, text, false)
}

// rejectionsBy are those of a creation, or of server-side apply.
func rejectionsBy(cluster schema.Cluster, text string, applied bool) []lint.Finding {
	var rejected []lint.Finding
	findings := lint.Check(context.Background(), &lint.Input{Cluster: cluster, Documents: parse(text), Namespace: "default", Applied: applied}, rules.All()...)
	for _, f := range findings {
		if f.Rejected && !f.Tentative {
			rejected = append(rejected, f)
		}
	}
	return rejected
}

func messages(findings []lint.Finding) []string {
	var texts []string
	for _, f := range findings {
		texts = append(texts, f.Message)
	}
	return texts
}

// knows reports whether a version has an object's kind and all of its fields.
func knows(cluster schema.Cluster, o *manifest.Object) bool {
	kind := cluster.Kind(o.Type())
	problems, known := kind.Check(o.Data)
	return known && kind.Served && !slices.ContainsFunc(problems, func(p schema.Problem) bool { return p.Fault == schema.UnknownField })
}

func seedsFor(t testing.TB, cluster schema.Cluster) []*manifest.Object {
	return slices.DeleteFunc(objectsIn(t, "testdata/seeds.yaml"), func(seed *manifest.Object) bool { return !knows(cluster, seed) })
}

// The manifests are model-written, and the verdicts are those of kube-apiserver 1.34.3.
func TestRecordedVerdicts(t *testing.T) {
	cluster := newCluster(t, 34)
	for line := range bytes.Lines(must(os.ReadFile("testdata/verdicts.jsonl"))) {
		var recorded struct {
			ID, Manifest string
			Accepted     bool
		}
		if err := json.Unmarshal(line, &recorded); err != nil {
			t.Fatal(err)
		}
		if found := rejections(cluster, recorded.Manifest); recorded.Accepted != (len(found) == 0) {
			t.Errorf("%s: accepted is %t, but the findings are %q", recorded.ID, recorded.Accepted, messages(found))
		}
	}
}

func TestAValueOfAnyTypeIsSafe(t *testing.T) {
	cluster := newCluster(t, schema.NewestMinor)
	for _, seed := range seedsFor(t, cluster) {
		kind := cluster.Kind(seed.Type())
		if found := apiserver.Check(seed, kind, cluster.Version); len(found) > 0 {
			t.Errorf("the seed %s is refused: %v", seed, found)
		}
		fieldpath.Walk(seed.Data, func(path fieldpath.Path, _ any) bool {
			for _, value := range []any{nil, "", "TZ=", true, json.Number("1e999999999"), []any{nil, []any{}}, map[string]any{"": nil}} {
				if changed := *seed; len(path) > 0 {
					changed.Data = replace(seed.Data, path, value).(map[string]any)
					for _, problem := range apiserver.Check(&changed, kind, cluster.Version) {
						if problem.Statement == "" || strings.Contains(problem.Statement, "%!") {
							t.Errorf("%s with %s = %v gives %q", seed, path, value, problem.Statement)
						}
					}
				}
			}
			return true
		})
	}
}

func TestWording(t *testing.T) {
	for _, test := range []struct {
		name, manifest, message, hint string
		minor                         int
		rejected                      bool
	}{
		{
			"a near miss gets a suggestion", pod("volumeMounts: [{name: confg, mountPath: /a}]", "volumes: [{name: config}]"),
			`spec.containers[0].volumeMounts[0].name is "confg" but there is no volume of that name in Pod a`, "Did you mean config?", 34, true,
		},
		{
			"a default is called one", object("batch/v1", "Job", "name: a", "spec: {template: {spec: {containers: [{name: a, image: a}]}}}"),
			`spec.template.spec.restartPolicy is "Always" by default but must be OnFailure or Never in Job a`, "", 34, true,
		},
		{
			"a Secret's value stays out", object("v1", "Secret", "name: a", "data: {password: hunter2!}"),
			"data.password is a string but must be base64 in Secret a", "", 34, true,
		},
		{
			"a stored template is an error but no rejection", workload("StatefulSet", "a", "ports: [{containerPort: 0}]", "", ""),
			"spec.template.spec.containers[0].ports[0].containerPort is 0 but must be between 1 and 65535 in StatefulSet a", "refuses each pod", 30, false,
		},
		{
			"a kind without a schema still has metadata", object("example.org/v1", "Thing", "name: a, labels: {version: 1+2}", "spec: {}"),
			`metadata.labels.version is "1+2" but must be a label value in Thing a`, "at most 63", 34, true,
		},
		{
			"an expression's fault is the hint", validatingPolicy("a", "variables: [{name: a, expression: objct.spec}]"),
			"spec.variables[0].expression does not compile in ValidatingAdmissionPolicy a", "undeclared reference to 'objct'", 34, true,
		},
		{
			"a trust bundle's text stays out", trustBundle("a", "", caCertificate+leafCertificate),
			"spec.trustBundle has a PEM block, number 2, that is not the certificate of a CA in ClusterTrustBundle a", "", 37, true,
		},
		{
			"a rule speaks with its own message", widget("timeout: 1ms"),
			"spec.timeout is refused (timeout must be at least 1s) in Widget a", "", 34, true,
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			found := lint.Check(t.Context(), &lint.Input{Cluster: newCluster(t, test.minor), Documents: parse(test.manifest)}, rules.All()...)
			if len(found) != 1 || found[0].Message != test.message || !strings.Contains(found[0].Hint, test.hint) || found[0].Rejected != test.rejected {
				t.Errorf("got %q in %+v", messages(found), found)
			}
		})
	}
}

func BenchmarkCheck(b *testing.B) {
	cluster := newCluster(b, schema.NewestMinor)
	seeds := seedsFor(b, cluster)
	deployment := seeds[slices.IndexFunc(seeds, func(o *manifest.Object) bool { return o.Kind == "Deployment" })]
	kind := cluster.Kind(deployment.Type())
	b.Run("schema", func(b *testing.B) {
		for b.Loop() {
			kind.Check(deployment.Data)
		}
	})
	b.Run("tables", func(b *testing.B) {
		for b.Loop() {
			apiserver.Check(deployment, kind, cluster.Version)
		}
	})
}
