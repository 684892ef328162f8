package packaging_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// dryRunAsPlugin checks which of two clusters hears of a dry run, given the flags that Helm keeps for itself.
func dryRunAsPlugin(t *testing.T, helm string) {
	var production, staging atomic.Int32
	serve := func(requests *atomic.Int32) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			requests.Add(1)
			http.Error(w, "no", http.StatusForbidden)
		}))
		t.Cleanup(server.Close)
		return server.URL
	}
	folder, productionURL, stagingURL := charts(t), serve(&production), serve(&staging)
	must(t, os.WriteFile(filepath.Join(folder, "kubeconfig"), fmt.Appendf(nil, `{apiVersion: v1, kind: Config, current-context: production,
  clusters: [{name: production, cluster: {server: %q}}, {name: staging, cluster: {server: %q}}],
  contexts: [{name: production, context: {cluster: production}}, {name: staging, context: {cluster: staging}}]}`, productionURL, stagingURL), 0o600))

	for _, row := range []struct {
		flags, says         string
		production, staging int32
	}{
		{"", "not Helm's --kubeconfig", 1, 0},
		{"--kube-context staging", stagingURL, 0, 1},
		{"--kubeconfig kubeconfig --kube-context=staging", stagingURL, 0, 1},
		{"--kube-context absent", "absent", 0, 0},
		{"--kube-apiserver " + stagingURL, "Helm's --kube-apiserver", 0, 0},
		{"--kube-token word", "Helm's --kube-token", 0, 0},
		{"--kube-as-user reader", "Helm's --kube-as-user", 0, 0},
		{"--kube-as-group readers", "Helm's --kube-as-group", 0, 0},
		{"--kube-ca-file kubeconfig", "Helm's --kube-ca-file", 0, 0},
		{"--kube-tls-server-name localhost", "Helm's --kube-tls-server-name", 0, 0},
		{"--kube-insecure-skip-tls-verify=true", "Helm's --kube-insecure-skip-tls-verify", 0, 0},
	} {
		process := exec.CommandContext(t.Context(), helm, strings.Fields("chartrig check app --server kubeconfig "+row.flags)...)
		process.Dir = folder
		output, err := process.CombinedOutput()
		toProduction, toStaging := production.Swap(0), staging.Swap(0)
		if err == nil || !strings.Contains(string(output), row.says) || toProduction != row.production || toStaging != row.staging {
			t.Errorf("%q gives %v, with %d requests to production and %d to staging:\n%s", row.flags, err, toProduction, toStaging, output)
		}
	}
}
