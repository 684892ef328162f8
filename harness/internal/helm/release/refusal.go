package release

import (
	"errors"
	"path/filepath"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// HelmRefusesRelease reports whether Helm would also stop where Builder.Release or Release.Render did. In doubt
// it says no.
func HelmRefusesRelease(err error) bool {
	if failure, inTemplate := errors.AsType[*engine.Error](err); inTemplate {
		return !failure.Limit
	}
	if _, invalid := errors.AsType[Violations](err); invalid {
		return true
	}
	fault, placed := errors.AsType[*source.Error](err)
	if !placed || fault.Limit {
		return false
	}
	if fault.At.File != nil && filepath.Base(fault.At.File.Path) == chart.SchemaFile {
		return strings.HasPrefix(fault.Message, "invalid JSON") // Helm can fetch references, and has no limits
	}
	return true
}
