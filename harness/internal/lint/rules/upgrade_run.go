package rules

import (
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// The rules that `chartrig diff` applies itself, since they rest on several renders or on other findings.
var (
	TemplateRefusesUpgrade = &lint.Rule{
		ID: "template-refuses-upgrade", Severity: result.Warning,
		Summary: "The chart installs, and its templates stop at every upgrade",
		Doc: "Both the base and the new chart fail even an upgrade to themselves, so the change is not the cause. Often the chart wants a password that it has generated. " +
			"It is also reported for a template that fails on an object from lookup, where a real cluster may fill in what it lacks. Only `chartrig diff` reports it.",
		Needs: lint.NeedsBase,
	}
	OldValues = &lint.Rule{
		ID: "old-values", Severity: result.Warning,
		Summary: "The values that a case had at the base no longer work",
		Doc:     "Users upgrade with the values that they have. A change that mends the case's values along with the chart hides that theirs break. Only `chartrig diff` reports it.",
		Needs:   lint.NeedsBase,
	}
	VersionBump = &lint.Rule{
		ID: "version-bump", Severity: result.Note,
		Summary: "The chart's version does not fit the change",
		Doc: "A change that breaks an upgrade or a user's values calls for a new major version, or for a new minor one before 1.0.0. " +
			"Any other change of the output calls for some higher version. Only `chartrig diff` reports it.",
		Needs: lint.NeedsBase,
	}
)
