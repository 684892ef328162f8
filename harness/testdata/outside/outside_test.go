// Package outside tests a chart that lies outside the module, in the way that $CALLER names.
package outside

import (
	"context"
	"os"
	"testing"

	"github.com/chartrig/chartrig/harness"
	"github.com/chartrig/chartrig/harness/cli"
)

func passes() bool {
	r, err := harness.Run(context.Background(), harness.Options{Paths: []string{os.Getenv("CHART")}})
	return err == nil && r.Status == harness.Passed
}

func TestMain(m *testing.M) {
	if os.Getenv("CALLER") == "TestMain" && !passes() {
		os.Exit(1)
	}
	m.Run()
}

func TestChart(t *testing.T) {
	switch os.Getenv("CALLER") {
	case "Run":
		if !passes() {
			t.Fail()
		}
	case "Main":
		os.Args = []string{"chartrig", "test", os.Getenv("CHART")}
		if cli.Main() != 0 {
			t.Fail()
		}
	}
}
