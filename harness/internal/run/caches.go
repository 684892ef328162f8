package run

import (
	"github.com/chartrig/chartrig/harness/internal/assert"
	"github.com/chartrig/chartrig/harness/internal/chart"
	"github.com/chartrig/chartrig/harness/internal/dryrun"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/rules"
	"github.com/chartrig/chartrig/harness/internal/secret"
	"github.com/chartrig/chartrig/harness/internal/snapshot"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
	"github.com/chartrig/chartrig/harness/internal/unittest"
	"github.com/chartrig/chartrig/harness/internal/validate"
	"github.com/chartrig/chartrig/harness/internal/values"
)

// caches hold all the work that cases share. A loaded chart leads to the caches of its renders.
type caches struct {
	charts      memo.Map[string, *chart.Chart]
	crdFiles    memo.Cache[*source.File, []chart.Document]
	ahead       memo.Map[*suite.Subject, struct{}]
	library     validate.Library
	checker     rules.Checker
	answers     memo.Cache[question, dryrun.Answer]
	codec       snapshot.Codec
	credentials memo.Cache[*values.Layer, []secret.Credential]
	runner      unittest.Runner
	contents    memo.Cache[*manifest.Document, *assert.Content]
}

// caches is the only way to shared work. Under NoCache each call gets empty ones.
func (s *Session) caches() *caches {
	if s.options.NoCache {
		return &caches{runner: unittest.Runner{SkipSchema: s.unit.SkipSchema}}
	}
	return &s.shared
}
