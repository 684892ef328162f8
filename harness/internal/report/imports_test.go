package report_test

import (
	"regexp"
	"testing"

	"github.com/chartrig/chartrig/internal/tooltest"
)

func TestReportNeedsNeitherHelmNorKubernetes(t *testing.T) {
	forbidden := regexp.MustCompile(`(?m)^(?:helm\.sh|k8s\.io)/.*`)
	if found := forbidden.FindString(tooltest.Run(t, ".", "go", "list", "-deps", ".")); found != "" {
		t.Errorf("the package depends on %s", found)
	}
}
