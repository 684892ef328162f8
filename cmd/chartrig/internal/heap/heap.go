// Package heap keeps the collector from running while the libraries initialise, which leaves little garbage. It imports
// almost nothing, so Go initialises it before most of them.
package heap

import (
	"os"
	"runtime/debug"
)

// startPercent holds until the command sets its own.
const startPercent = 1000

func init() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(startPercent)
	}
}
