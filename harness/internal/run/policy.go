package run

import (
	"github.com/chartrig/chartrig/harness/internal/rules"
)

// ledger holds what a session has learned about ignores and baselines.
type ledger struct{}

func (s *Session) customFindings(in rules.Input) []rules.Finding {
	var findings []rules.Finding
	for _, rule := range s.options.Rules {
		findings = append(findings, rules.RunCustom(rule, in)...)
	}
	return findings
}
