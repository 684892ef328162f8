// Package release turns a chart, values and a target into documents, in the order of installation.
package release

import (
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/parallel"
)

// The types of a release.
type (
	Release       = chart.Release
	Target        = chart.Target
	Rendered      = chart.Rendered
	Document      = chart.Document
	Head          = chart.Head
	Fixture       = chart.Fixture
	Upgrades      = chart.Upgrades
	Field         = chart.Field
	Cause         = chart.Cause
	PrintOptions  = chart.PrintOptions
	Selection     = chart.Selection
	Violation     = chart.Violation
	Violations    = chart.Violations
	Defaults      = chart.Defaults
	TestOverrides = chart.TestOverrides
	CoverageSink  = chart.CoverageSink
)

// Their functions.
var (
	Plain              = chart.Plain
	Objects            = chart.Objects
	Matches            = chart.Matches
	BelowRoot          = chart.BelowRoot
	HookNames          = chart.HookNames
	UnknownHook        = chart.UnknownHook
	AsServed           = chart.AsServed
	HelmAPIVersions    = chart.HelmAPIVersions
	CheckReleaseName   = chart.CheckReleaseName
	HelmRefusesRelease = chart.HelmRefusesRelease
)

// Options say how a chart's releases share work.
type Options struct {
	// NoCache takes no shortcut in merging values, and runs every call of a template.
	NoCache bool
	Workers *parallel.Pool
}

// A Builder makes the releases of one chart, and holds the work that they share. It is safe for concurrent use.
type Builder struct {
	Chart *chart.Chart
}

// NewBuilder returns a builder with empty caches.
func NewBuilder(loaded *chart.Chart, options Options) *Builder {
	loaded.SetNoCache(options.NoCache)
	return &Builder{loaded}
}

// Release applies conditions, tags, aliases and import-values.
func (b *Builder) Release(overrides values.Overrides) (*Release, error) {
	return b.Chart.Release(overrides)
}

// ClearCaches drops what earlier renders have left for later ones.
func (b *Builder) ClearCaches() { b.Chart.ClearCaches() }
