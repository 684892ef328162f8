package run

import (
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/memo"
)

// Loads are the loaded charts and Kubernetes schemas. Their keys hold every option that they depend on, so runners
// with different options may share them for as long as the charts' files stay the same. The zero value is empty.
type Loads struct {
	builders memo.Map[string, *release.Builder]
	library  schema.Library
}

// ShareLoads makes the runner use and fill loads that outlive it. No case may have started.
func (r *Runner) ShareLoads(loads *Loads) { r.shared.Loads = loads }

// DropCharts frees the loaded charts, and keeps the other caches. No case may be running.
func (r *Runner) DropCharts() { r.shared.builders = memo.Map[string, *release.Builder]{} }
