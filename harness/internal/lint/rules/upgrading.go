package rules

import "github.com/chartrig/chartrig/harness/internal/result"

// The rules of `chartrig diff`, which hold a chart against an earlier state of itself.
var (
	ImmutableField = &Rule{
		ID: "immutable-field", Severity: result.Error, NoExample: true,
		Summary: "An upgrade changes a field that cannot be changed",
		Doc: "The API server refuses the change, so helm upgrade fails part way. The server's defaults and the units of quantities are " +
			"taken into account. Hooks, and objects that get a new name in every release, are left alone. Only `chartrig diff` reports it.",
	}
	StorageDropped = &Rule{
		ID: "storage-dropped", Severity: result.Warning, NoExample: true,
		Summary: "An upgrade renames or drops a claim or a StatefulSet",
		Doc:     "Helm deletes the old object, and what takes its place starts with empty volumes. Only `chartrig diff` reports it.",
	}
	ValueRemoved = &Rule{
		ID: "value-removed", Severity: result.Warning, NoExample: true,
		Summary: "A key of values.yaml went away",
		Doc:     "Whoever sets it loses the setting without a word. A key that templates still read is left alone. Only `chartrig diff` reports it.",
	}
	CRDNarrowed = &Rule{
		ID: "crd-narrowed", Severity: result.Warning, NoExample: true,
		Summary: "A CRD lost a version, a field or an enum value",
		Doc: "Resources that exist lose data, or can no longer be updated. A field that became required or changed its type counts too. " +
			"A new optional field or enum value is compatible. Only `chartrig diff` reports it.",
	}
	BaseUnusable = &Rule{
		ID: "base-unusable", Severity: result.Error, NoExample: true,
		Summary: "The base of a diff cannot be rendered",
		Doc: "Where chartrig cannot load the base or its config, as with a subchart, a submodule's commit or a schema missing, the upgrade is not judged, so the case fails. " +
			"It is a note when Helm itself would refuse the base, since nobody can have installed that. " +
			"Another note names each input that Git does not hold, and that both sides therefore share.",
	}
)
