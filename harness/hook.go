package harness

import (
	"github.com/chartrig/chartrig/harness/internal/hook"
	"github.com/chartrig/chartrig/harness/internal/result"
)

func init() {
	hook.PublicResult = func(r *result.Result) any { return publicResult(r) }
}
