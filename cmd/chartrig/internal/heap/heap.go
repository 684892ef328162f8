// Package heap prepares the heap for a short run that leaves much garbage. It imports almost nothing, so Go initialises it
// before most libraries. A user who sets GOGC gets none of this.
package heap

import (
	"os"
	"runtime/debug"
)

// startPercent keeps the collector from running while the libraries initialise. It holds until the command sets its own.
const startPercent = 1000

// ballast counts as live for the collector, which so does not run again and again while the heap is small. It is never
// touched, and takes no memory.
var ballast []byte //nolint:unused // it is there only to be held

func init() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(startPercent)
		ballast = make([]byte, 24<<20)
		useHugePages()
	}
}
