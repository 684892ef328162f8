package sdk

import (
	"io"

	"helm.sh/helm/v3/pkg/ignore"
)

// IgnoreFile names the file that keeps others out of a chart. Both versions of Helm read it alike.
const IgnoreFile = ignore.HelmIgnore

// IgnoreRules are those of an IgnoreFile.
type IgnoreRules = ignore.Rules

// ParseIgnore reads the text of an IgnoreFile. It adds none of Helm's default rules.
func ParseIgnore(text io.Reader) (*IgnoreRules, error) { return ignore.Parse(text) }

// NoIgnoreRules are those of a chart without an IgnoreFile.
func NoIgnoreRules() *IgnoreRules { return ignore.Empty() }
