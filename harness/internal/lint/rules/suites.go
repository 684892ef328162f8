package rules

import "github.com/chartrig/chartrig/harness/internal/result"

// The rules about helm-unittest suites themselves.
var (
	SuiteError = &Rule{
		ID: "suite-error", Severity: result.Error, Fatal: true, NoExample: true,
		Summary: "A suite or one of its tests cannot be read or run",
		Doc:     "The test fails, as it does under helm-unittest.",
	}
	SuiteTypo = &Rule{
		ID: "suite-typo", Severity: result.Note, NoExample: true,
		Summary: "A suite has a key or a parameter that helm-unittest passes over",
		Doc:     "The test then checks less than it seems to. With --strict it fails.",
	}
	SuiteIdle = &Rule{
		ID: "suite-idle", Severity: result.Note, NoExample: true,
		Summary: "An assertion can never fail",
		Doc:     "It selects no document, for example, so it passes whatever the chart does. With --strict it fails.",
	}
	SuiteUnjudged = &Rule{
		ID: "suite-unjudged", Severity: result.Note, NoExample: true,
		Summary: "The rules could not be applied to a test",
		Doc:     "With --rules each test's values are rendered as a real installation, and this test's did not render that way.",
	}

	suiteRules = []*Rule{SuiteError, SuiteTypo, SuiteIdle, SuiteUnjudged}
)
