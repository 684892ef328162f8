// Chartrig tests Helm charts without a cluster.
package main

import (
	"os"

	"github.com/chartrig/chartrig/harness/cli"
)

func main() { os.Exit(cli.Main()) }
