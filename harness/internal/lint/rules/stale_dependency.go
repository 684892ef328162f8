package rules

import (
	"fmt"

	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// StaleDependency is for a subchart that renders in place of the declared one.
var StaleDependency = &lint.Rule{
	ID: "stale-dependency", Severity: result.Error,
	Summary: "A subchart is not the one that Chart.yaml or Chart.lock declares",
	Doc: "Helm renders whatever is in charts/, so the chart that is tested is not the one that a fresh build gives. " +
		"Each subchart must meet its declared range and its lock entry, the lock must meet the range, and no other version may be left over. " +
		"Two copies of one version must agree, since Helm picks one by chance. " +
		"A copy of a file:// source must hold what `helm package` would write. Line endings, lock files and .helmignore are not compared, " +
		"nor are chartrig's configs, baselines and snapshots, nor charts inside the source that have a file:// dependency. " +
		"A copy whose source is absent gets a note, which every report shows. " +
		"So does a dependency of a file:// source that `chartrig fetch` has not downloaded. " +
		"Subcharts that are folders have their own dependencies checked too. A subchart named with --dependency is left alone.",
	Example: example("stale-dependency"),
	Needs:   lint.NeedsChart,
	Release: checkDependencies,
}

// checkDependencies looks at every subchart, enabled or not.
func checkDependencies(p *lint.Pass) {
	for _, mismatch := range p.Release.Chart.Mismatches() {
		f := p.Report(lint.Finding{At: lint.Target{Place: mismatch.At}, Message: mismatch.Message, Hint: mismatch.Hint, Identity: fmt.Sprintf("%q", mismatch.Facts)})
		if mismatch.Unchecked {
			f.Severity = result.Note
		}
		f.Relate(mismatch.Locked, "it is locked here")
	}
}
