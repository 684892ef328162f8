package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

func TestKilledRunLeavesNoOlderReport(t *testing.T) {
	report := filepath.Join(t.TempDir(), "report.json")
	if err := os.WriteFile(report, []byte(`{"version": 1, "status": "passed", "summary": {}}`), 0o666); err != nil {
		t.Fatal(err)
	}
	// It waits for its input until it is killed, so the report must be gone by then.
	command := exec.CommandContext(t.Context(), "chartrig", "validate", "-", "--report", "json="+report)
	if _, err := command.StdinPipe(); err != nil {
		t.Fatal(err)
	}
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	_, err := os.Stat(report)
	for giveUp := time.Now().Add(time.Minute); err == nil && time.Now().Before(giveUp); _, err = os.Stat(report) {
		time.Sleep(10 * time.Millisecond)
	}
	_ = command.Process.Kill() // Wait tells whether it had ended by itself
	if failure := command.Wait(); failure == nil || err == nil {
		t.Errorf("the run ends with %v, and looking for the report gives %v", failure, err)
	}
}
