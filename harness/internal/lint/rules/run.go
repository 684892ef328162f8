package rules

import (
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// The rules about a run. They have no check, since the command that meets such a fault reports it.
var (
	EngineMismatch = &lint.Rule{
		ID: "engine-mismatch", Severity: result.Error, Fatal: true,
		Summary: "Helm's own engine renders the case differently",
		Doc:     "Only --verify looks for this, which update does by default. It is a bug in chartrig, so no snapshot is written from that render.",
	}
	SnapshotError = &lint.Rule{
		ID: "snapshot-error", Severity: result.Error, Fatal: true,
		Summary: "A snapshot cannot be read or written, or would be packaged with the chart",
		Doc:     "chartrig never overwrites a file that lacks its header, has a newer format or belongs to another config. Snapshots inside a chart need a line in .helmignore, or Helm stores them in every release.",
	}
	UnusedIgnore = &lint.Rule{
		ID: "unused-ignore", Severity: result.Warning,
		Summary: "An ignore matches no finding",
		Doc:     "It would hide the next real fault at that place. Only a run of all of a chart's cases can tell. An outdated entry of a baseline is a note.",
		Example: example("unused-ignore"),
	}
	UnusedMask = &lint.Rule{
		ID: "unused-mask", Severity: result.Warning,
		Summary: "A mask, a kind or a template under snapshotContent matches nothing",
		Doc:     "It is misspelt or outdated, so the snapshots hold more or less than was meant. Only a run of all of a config's cases can tell.",
	}
	BaseUnusable = &lint.Rule{
		ID: "base-unusable", Severity: result.Error,
		Summary: "The base of a diff cannot be rendered",
		Doc: "Where chartrig cannot load the base or its config, as with a subchart, a submodule's commit or a schema missing, the upgrade is not judged, so the case fails. " +
			"It is a note when Helm itself would refuse the base, since nobody can have installed that. " +
			"Another note names each input that Git does not hold, and that both sides therefore share.",
		Needs: lint.NeedsBase,
	}
)

// The rules of `chartrig explore`, which compares several renders.
var (
	LeftoverObject = &lint.Rule{
		ID: "leftover-object", Severity: result.Warning,
		Summary: "A component is switched off, and one of its objects is still installed",
		Doc:     "Only explore looks for this. The object has the name of the workload that the switch removes, and nothing that remains refers to it.",
	}
	MissingCompanion = &lint.Rule{
		ID: "missing-companion", Severity: result.Note,
		Summary: "A setting breaks the release unless another value is filled in too",
		Doc:     "explore has filled that value in, and the fault went away. The chart can ask for the value with required.",
	}
	ConflictingSettings = &lint.Rule{
		ID: "conflicting-settings", Severity: result.Note,
		Summary: "Two settings contradict each other, and the chart accepts them",
		Doc:     "An Ingress that is switched on while its Service is off is an example. The chart can refuse the pair with fail.",
	}
	ExternalObject = &lint.Rule{
		ID: "external-object", Severity: result.Note,
		Summary: "A switch removes an object that the release still refers to",
		Doc:     "serviceAccount.create=false is an example. The user is then meant to bring the object.",
	}
	OldestKubernetes = &lint.Rule{
		ID: "oldest-kubernetes", Severity: result.Note,
		Summary: "The chart needs a newer Kubernetes than it declares",
		Doc:     "explore names the oldest version on which its broadest cases install. Put that in the kubeVersion of Chart.yaml.",
	}
	Unexplored = &lint.Rule{
		ID: "unexplored", Severity: result.Note,
		Summary: "A search has left a part of the chart unchecked",
		Doc: "A template wrote nothing under any values that were tried, or the budget ended first. Add a case that reaches the template, or raise --budget. " +
			"Under `chartrig diff` it names the changed lines that neither a case nor the search has reached.",
	}
)

// The rules about helm-unittest suites themselves, which are reported while their tests run.
var (
	SuiteError = &lint.Rule{
		ID: "suite-error", Severity: result.Error, Fatal: true,
		Summary: "A suite or one of its tests cannot be read or run",
		Doc:     "The test fails, as it does under helm-unittest.",
	}
	SuiteTypo = &lint.Rule{
		ID: "suite-typo", Severity: result.Note,
		Summary: "A suite has a key or a parameter that helm-unittest passes over",
		Doc:     "The test then checks less than it seems to. With --strict it fails.",
	}
	SuiteIdle = &lint.Rule{
		ID: "suite-idle", Severity: result.Note,
		Summary: "An assertion can never fail",
		Doc:     "It selects no document, for example, so it passes whatever the chart does. With --strict it fails.",
	}
	SuiteUnjudged = &lint.Rule{
		ID: "suite-unjudged", Severity: result.Note,
		Summary: "The rules could not be applied to a test",
		Doc:     "With --rules each test's values are rendered as a real installation, and this test's did not render that way.",
	}
)
