// Chartrig tests Helm charts without a cluster.
package main

import (
	"os"
	"runtime/debug"

	_ "github.com/chartrig/chartrig/cmd/chartrig/internal/heap"
	"github.com/chartrig/chartrig/harness/cli"
)

func main() {
	// The collector is lazy for speed's sake, and this makes it work harder before memory gets large.
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(800 << 20)
	}
	os.Exit(cli.Main())
}
