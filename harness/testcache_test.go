package harness_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness"
)

// This drives the real go command, on a test whose chart lies outside the module, where its cache is blind.
func TestGoTestSeesAChangedChart(t *testing.T) {
	if testing.Short() {
		t.Skip("builds a test binary")
	}
	for _, caller := range []string{"Run", "Main", "TestMain"} {
		t.Run(caller, func(t *testing.T) {
			chart := filepath.Join(t.TempDir(), "redis")
			if err := os.CopyFS(chart, os.DirFS("../charts-under-test/redis-fixed")); err != nil {
				t.Fatal(err)
			}
			if _, err := harness.Run(t.Context(), harness.Options{Paths: []string{chart}, Update: true}); err != nil {
				t.Fatal(err)
			}
			goTest := func() (string, error) {
				command := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "./testdata/outside")
				command.Env = append(os.Environ(), "CHART="+chart, "CALLER="+caller)
				output, err := command.CombinedOutput()
				return string(output), err
			}
			if output, err := goTest(); err != nil {
				t.Fatalf("%v:\n%s", err, output)
			}
			if err := os.WriteFile(filepath.Join(chart, "templates/broken.yaml"), []byte("{{"), 0o666); err != nil {
				t.Fatal(err)
			}
			if output, err := goTest(); err == nil || !strings.Contains(output, "FAIL") {
				t.Errorf("the broken chart gives %v:\n%s", err, output)
			}
		})
	}
}
