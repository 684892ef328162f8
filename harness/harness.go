// Package harness runs chartrig from Go. For `go test`, see package charttest.
//
// Later releases add fields and never remove one, so write struct literals with field names.
package harness

import (
	"context"

	"github.com/chartrig/chartrig/harness/internal/testcache"
	"github.com/chartrig/chartrig/harness/internal/testrun"
)

// Run does what `chartrig test` does, or with Options.Update what `chartrig update` does.
//
// A failing chart is no error: it gives a Result whose Status is Failed. The error is for an option, a
// path or a config that cannot be used, and for the end of the context.
//
// A test that calls Run is never cached by `go test`, whose cache could hide a changed chart.
func Run(ctx context.Context, options Options) (*Result, error) {
	if err := testcache.Disable(); err != nil {
		return nil, err
	}
	r, err := testrun.Test(ctx, options.internal(), testrun.Options{})
	return publicResult(r), err
}
