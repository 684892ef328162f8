package dryrun_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/chartrig/chartrig/harness/internal/check"
	"github.com/chartrig/chartrig/harness/internal/kube/dryrun"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
)

type reply struct {
	code int
	body string
}

func refusal(code int, reason, message, details string) reply {
	return reply{code, fmt.Sprintf(`{"kind": "Status", "reason": %q, "message": %q, "details": {%s}}`, reason, message, details)}
}

func write(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// serve answers "METHOD PATH" from a table, and fails the test on any request that could store something.
func serve(t *testing.T, replies map[string]reply) (server *httptest.Server, kubeconfig string) {
	t.Helper()
	server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if query := r.URL.Query(); r.Method != http.MethodGet && (query.Get("dryRun") != "All" || query.Get("fieldValidation") != "Strict") {
			t.Errorf("%s %s is no strict dry run", r.Method, r.URL)
		}
		answer, known := replies[r.Method+" "+r.URL.Path]
		switch {
		case known:
		case r.URL.Path == "/api/v1":
			answer = reply{http.StatusOK, `{"resources": [{"name": "pods/status", "kind": "Pod"}, {"name": "pods", "kind": "Pod", "namespaced": true},
				{"name": "serviceaccounts", "kind": "ServiceAccount", "namespaced": true}]}`}
		case r.Method == http.MethodGet:
			answer.code = http.StatusNotFound
		default:
			t.Errorf("unexpected: %s %s", r.Method, r.URL)
			answer.code = http.StatusTeapot
		}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(answer.code)
		_, _ = io.WriteString(w, answer.body)
	}))
	t.Cleanup(server.Close)
	return server, write(t, "kubeconfig", fmt.Sprintf(
		"current-context: a\ncontexts: [{name: a, context: {cluster: a}}]\nclusters: [{name: a, cluster: {server: %q}}]\n", server.URL))
}

const (
	create = "POST /api/v1/namespaces/apps/pods"
	pod    = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\n  labels: {a.b/c: d}\nspec:\n  containers:\n    - name: a\n      image: a\n"
)

var (
	created = reply{http.StatusCreated, "{}"}
	exists  = refusal(http.StatusConflict, "AlreadyExists", "it exists", "")
	invalid = refusal(http.StatusUnprocessableEntity, "Invalid", "", `"causes": [{"field": "spec.containers[0].image", "message": "no"}]`)
)

func TestTry(t *testing.T) {
	for _, test := range []struct {
		name, manifest string
		replies        map[string]reply
		verdict        dryrun.Verdict
		path, err      string
	}{
		{name: "accepted", replies: map[string]reply{create: created}},
		{name: "invalid", replies: map[string]reply{create: invalid}, verdict: dryrun.Invalid, path: "spec.containers[0].image"},
		{
			name: "an unknown field with dots", verdict: dryrun.Invalid, path: `metadata.labels["a.b/c"]`,
			replies: map[string]reply{create: refusal(http.StatusBadRequest, "BadRequest", `strict decoding error: unknown field "metadata.labels.a.b/c"`, "")},
		},
		{name: "denied", replies: map[string]reply{create: refusal(http.StatusForbidden, "Forbidden", "a policy says no", "")}, verdict: dryrun.Denied},
		{name: "no rights", replies: map[string]reply{create: refusal(http.StatusForbidden, "Forbidden", "User cannot create resource", "")}, err: "answers 403"},
		{name: "a failing webhook", replies: map[string]reply{create: refusal(http.StatusInternalServerError, "", "failed calling webhook", "")}, err: "failed calling webhook"},
		{name: "a redirect is not followed", replies: map[string]reply{create: {code: http.StatusTemporaryRedirect}}, err: "answers 307"},
		{name: "a namespace that is not there yet", replies: map[string]reply{
			create: refusal(http.StatusNotFound, "NotFound", "not found", `"kind": "namespaces"`), "POST /api/v1/namespaces/default/pods": created,
		}},
		{
			name: "a live object is patched", verdict: dryrun.Invalid, path: "spec.containers[0].image",
			replies: map[string]reply{create: exists, "PATCH /api/v1/namespaces/apps/pods/a": invalid},
		},
		{
			name: "a live hook is replaced", replies: map[string]reply{create: exists},
			manifest: "{apiVersion: v1, kind: Pod, metadata: {name: a, annotations: {helm.sh/hook: test}}}",
		},
		{name: "a name is no path", manifest: "{apiVersion: v1, kind: Pod, metadata: {name: a/proxy}}", replies: map[string]reply{create: exists}, err: "answers 409"},
		{name: "a namespace is no path", manifest: "{apiVersion: v1, kind: Pod, metadata: {namespace: a/pods/b}}", verdict: dryrun.Invalid, path: "metadata.namespace"},
		{name: "an unknown kind", manifest: "{apiVersion: example.com/v1, kind: Widget}", verdict: dryrun.Unserved, path: "apiVersion"},
	} {
		t.Run(test.name, func(t *testing.T) {
			_, kubeconfig := serve(t, test.replies)
			client, err := dryrun.Connect(t.Context(), kubeconfig, "")
			if err != nil {
				t.Fatal(err)
			}
			if test.manifest == "" {
				test.manifest = pod
			}
			answer, err := client.Try(t.Context(), manifest.Parse(test.manifest).Objects[0], "apps")
			if (err != nil) != (test.err != "") || err != nil && !strings.Contains(err.Error(), test.err) {
				t.Fatalf("got the error %v, want %q", err, test.err)
			}
			if answer.Verdict != test.verdict || answer.Verdict != dryrun.Accepted && answer.Causes[0].Path.String() != test.path {
				t.Errorf("got %+v", answer)
			}
		})
	}
}

// The messages are those of kube-apiserver 1.34.3.
func TestApply(t *testing.T) {
	const apply, prefix = "PATCH /api/v1/namespaces/apps/pods/a", "failed to create typed patch object (apps/a; /v1, Kind=Pod): "
	unmerged := func(message string) map[string]reply {
		return map[string]reply{apply: refusal(http.StatusInternalServerError, "", prefix+message, "")}
	}
	for _, test := range []struct {
		name, manifest string
		replies        map[string]reply
		want           []string
	}{
		{"accepted", pod, map[string]reply{apply: created}, nil},
		{"invalid", pod, map[string]reply{apply: invalid}, []string{"error 9 invalid-value"}},
		{"a list by its keys", pod + "    - name: b\n      image: b\n      env: []\n", unmerged(`.spec.containers[name="b"].env: duplicate entries for key [name="A"]`), []string{"error 12 duplicate-entry"}},
		{
			"several causes", pod, unmerged("errors:\n  .spec.containers[name=\"a\"].image: expected string\n  .metadata.labels.a.b/c: field not declared in schema"),
			[]string{"error 5 unknown-field", "error 9 invalid-value"},
		},
		{
			"a known fault is reported once", pod + "      env: [{name: A}, {name: A}]\n",
			unmerged(`.spec.containers[name="a"].env: duplicate entries for key [name="A"]`), []string{"error 10 duplicate-entry"},
		},
		{"a live hook is replaced", strings.Replace(pod, "labels: {a.b/c: d}", "annotations: {helm.sh/hook: test}", 1), map[string]reply{apply: invalid, create: exists}, nil},
		{"a name is no path", strings.Replace(pod, "name: a", "name: a/proxy", 1), nil, []string{"error 4 invalid-value"}},
		{
			"a value that does not decode", pod + "      resources: {limits: {cpu: much}}\n",
			map[string]reply{apply: refusal(http.StatusInternalServerError, "", "failed to convert new object (apps/a; /v1, Kind=Pod) to proper version", "")}, []string{"error 10 invalid-value"},
		},
		{"another failure is no verdict", pod, map[string]reply{apply: refusal(http.StatusInternalServerError, "", "failed calling webhook", "")}, []string{"error 0 load-error"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			_, kubeconfig := serve(t, test.replies)
			r, err := check.Manifests(t.Context(), run.Options{Paths: []string{write(t, "a.yaml", test.manifest)}, Namespace: "apps", Server: kubeconfig, Helm: 4})
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, f := range r.Findings {
				got = append(got, fmt.Sprintf("%s %d %s", f.Severity, f.Line, f.Rule))
			}
			if diff := cmp.Diff(test.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestOnlyTheNamedKubeconfigCounts(t *testing.T) {
	server, working := serve(t, nil)
	t.Setenv("KUBECONFIG", working)
	t.Setenv("KUBERNETES_MASTER", server.URL)
	for name, path := range map[string]string{"empty": write(t, "empty", ""), "missing": filepath.Join(t.TempDir(), "missing")} {
		if _, err := dryrun.Connect(t.Context(), path, ""); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("the %s file gives %v", name, err)
		}
	}
	if _, err := dryrun.Connect(t.Context(), working, "other"); err == nil {
		t.Error("an unknown context is accepted")
	}
	server.Close()
	if _, err := check.Manifests(t.Context(), run.Options{Server: working}); !errors.Is(err, dryrun.ErrUnreachable) {
		t.Errorf("a closed server gives %v", err)
	}
}

func TestFindings(t *testing.T) {
	const account = "---\n{apiVersion: v1, kind: ServiceAccount, metadata: {name: own}}\n"
	noAccount := refusal(http.StatusForbidden, "Forbidden", `serviceaccount "own" not found`, "")
	for _, test := range []struct {
		name, manifest string
		reply          reply
		want           []string
	}{
		{"a refusal is at its line", pod, invalid, []string{"error 9: the server refuses Pod a: spec.containers[0].image: no"}},
		{"a known fault is reported once", strings.Replace(pod, "image: a", `image: ""`, 1), invalid, []string{"error 9: spec.containers[0].image is required but empty in Pod a"}},
		{"an account that the release brings", pod + account, noAccount, []string{"note 1: the server cannot judge Pod a until ServiceAccount own is installed"}},
		{"an account that nothing brings", pod, noAccount, []string{`error 1: the server refuses Pod a: serviceaccount "own" not found`}},
		{"no verdict is no pass", pod, reply{code: http.StatusServiceUnavailable}, []string{"error 0: the dry run gave no verdict: the server at URL answers 503: Service Unavailable"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			server, kubeconfig := serve(t, map[string]reply{create: test.reply, "POST /api/v1/namespaces/apps/serviceaccounts": created})
			r, err := check.Manifests(t.Context(), run.Options{Paths: []string{write(t, "a.yaml", test.manifest)}, Namespace: "apps", Server: kubeconfig})
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, f := range r.Findings {
				got = append(got, fmt.Sprintf("%s %d: %s", f.Severity, f.Line, strings.ReplaceAll(f.Message, server.URL, "URL")))
			}
			if diff := cmp.Diff(test.want, got); diff != "" || (r.Status == result.Failed) != strings.HasPrefix(test.want[0], "error") {
				t.Errorf("%s\n%s", r.Status, diff)
			}
		})
	}
}
