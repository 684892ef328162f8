// Package hook lets package charttest call functions of package harness that are not exported.
package hook

import (
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
)

// RunOptions converts a harness.Options. Package harness sets it when it is initialized. The parameter
// cannot have its real type, since that would be an import cycle.
var RunOptions func(options any) run.Options

// PublicResult converts a result to a *harness.Result, and is set in the same way.
var PublicResult func(r *result.Result) any
