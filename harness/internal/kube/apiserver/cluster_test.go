package apiserver_test

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/kube/dryrun"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/internal/testserver"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// connect installs a CRD, and returns a client that sees its kind.
func connect(t *testing.T, s *testserver.Server, crd *manifest.Object) *dryrun.Client {
	t.Helper()
	group := "/apis/" + crd.Text("spec", "group") + "/v1"
	if !s.Await(http.MethodPost, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", must(json.Marshal(crd.Data))) ||
		!s.Await(http.MethodGet, group, nil) || !s.Await(http.MethodGet, group+"/"+crd.Text("spec", "names", "plural"), nil) {
		t.Fatalf("the server does not take %s", crd)
	}
	return must(dryrun.Connect(t.Context(), s.Kubeconfig, ""))
}
