package sdk

import "helm.sh/helm/v3/pkg/release"

// Both versions store a release as JSON of the same shape. Helm 4 adds the time at which each file was changed.
type (
	// A Record is one revision of a release. Its JSON has no subcharts.
	Record = release.Release
	// RecordInfo holds a record's status and notes.
	RecordInfo = release.Info
	// A Hook is a document that a record keeps apart from its manifest.
	Hook = release.Hook
)
