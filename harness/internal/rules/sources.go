package rules

import "github.com/chartrig/chartrig/harness/internal/result"

// checkAbsentSources notes the subcharts that stale-dependency has nothing to compare with.
func checkAbsentSources(p *releasePass) {
	for _, m := range p.Release.Chart.Uncompared() {
		p.findings = append(p.findings, Finding{Rule: StaleDependency, Severity: result.Note, At: m.At, Message: m.Message, Hint: m.Hint})
	}
}
