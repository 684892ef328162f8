package outside

import (
	"os"
	"testing"

	"github.com/chartrig/chartrig/harness/charttest"
)

func TestChart(t *testing.T) { charttest.Run(t, os.Getenv("CHART")) }
