// Package hook lets package charttest call a function of package harness that is not exported.
package hook

import "github.com/chartrig/chartrig/harness/internal/run"

// RunOptions converts a harness.Options. Package harness sets it when it is initialized. The parameter
// cannot have its real type, since that would be an import cycle.
var RunOptions func(options any) run.Options
