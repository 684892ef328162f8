package charttest_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness"
	"github.com/chartrig/chartrig/harness/charttest"
)

// The project's own cases, with the snapshots that the command wrote.
func TestReproductions(t *testing.T) { charttest.Run(t, "../../cases") }

func TestQueries(t *testing.T) {
	objects := charttest.Render(t, "../../charts-under-test/kafka-fixed", harness.Options{
		ReleaseName: "bus", Set: []string{"external.enabled=true,external.nodePorts={30001}"},
	})
	if count := len(objects.All("Service")); count != 3 {
		t.Errorf("got %d Services, want 3", count)
	}
	if port := objects.One("Service", "bus-kafka-0-external").Get("spec.ports[0].nodePort"); port != 30001 {
		t.Errorf("the first broker has the node port %#v", port)
	}
	if objects.One("Service", "bus-kafka-1-external").Has("spec.ports[0].nodePort") {
		t.Error("the second broker has a node port")
	}
	var set struct{ Spec struct{ Replicas int } }
	if objects.One("StatefulSet", "").Decode(&set); set.Spec.Replicas != 2 {
		t.Errorf("got %d replicas, want 2", set.Spec.Replicas)
	}
}

// This drives the real go command, on a test whose chart lies outside the module, where its cache is blind.
func TestUnderGoTest(t *testing.T) {
	if testing.Short() {
		t.Skip("builds a test binary")
	}
	folder := t.TempDir()
	chart := filepath.Join(folder, "kafka")
	if err := os.CopyFS(chart, os.DirFS("../../charts-under-test/kafka-fixed")); err != nil {
		t.Fatal(err)
	}
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(chart, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	goTest := func(passes bool, want string, args ...string) {
		t.Helper()
		command := exec.CommandContext(t.Context(), "go", append([]string{"test", "-vet=off", "./testdata/outside"}, args...)...)
		command.Env = append(os.Environ(), "CHART="+chart)
		out, err := command.CombinedOutput()
		if (err == nil) != passes || !strings.Contains(string(out), want) {
			t.Fatalf("go test %v: %v, want it to pass (%v) and to say %q:\n%s", args, err, passes, want, out)
		}
	}
	write("chartrig.yaml", "cases: [{name: one, set: {brokers: 1}}, {name: old}]")
	goTest(true, "Created 1 snapshot: kafka/one", "-v", "-update")
	goTest(true, "ok")
	if r, err := harness.Run(t.Context(), harness.Options{Paths: []string{chart}}); err != nil || r.Summary.Passed != 3 {
		t.Fatalf("the command disagrees: %v, %+v", err, r)
	}

	write("values.yaml", "brokers: 5\nexternal: {}")
	write("chartrig.yaml", "cases: [{name: one, set: {brokers: 1}}]")
	goTest(false, "+ 5")
	goTest(true, "ok", "-run", "Chart/kafka/one", "-update")
	goTest(false, "old.yaml is an orphan", "-run", "Chart")

	// In the compact layout, go test -update writes what the command does.
	write("chartrig.yaml", "{snapshotLayout: compact, cases: [{name: one, set: {brokers: 1}}]}")
	goTest(true, "ok", "-update")
	r, err := harness.Run(t.Context(), harness.Options{Paths: []string{chart}, Update: true})
	if err != nil || len(r.Snapshots) > 0 || r.Cases[1].SnapshotState != harness.SnapshotMatches {
		t.Fatalf("the command disagrees: %v, %+v", err, r)
	}
	write("values.yaml", "brokers: 4\nexternal: {}")
	goTest(false, "+ 4")
	goTest(true, "ok", "-run", "Chart/kafka/defaults", "-update")
	goTest(true, "ok")
}
