package run

import (
	"github.com/chartrig/chartrig/harness/internal/assert"
	"github.com/chartrig/chartrig/harness/internal/assert/helmunittest"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/kube/dryrun"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/redact"
	"github.com/chartrig/chartrig/harness/internal/snapshot"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// caches hold all the work that cases share. A loaded chart leads to the caches of its renders.
type caches struct {
	charts      memo.Map[string, *release.Builder]
	crdFiles    memo.Cache[*source.File, []release.Document]
	ahead       memo.Map[*suite.ChartUnderTest, struct{}]
	library     schema.Library
	checker     rules.Checker
	answers     memo.Cache[question, dryrun.Answer]
	codec       snapshot.Codec
	credentials memo.Cache[*values.Layer, []redact.Credential]
	runner      helmunittest.Runner
	contents    memo.Cache[*manifest.Document, *assert.Content]
}

// caches is the only way to shared work. Under NoCache each call gets empty ones.
func (s *Session) caches() *caches {
	if s.options.NoCache {
		return &caches{runner: helmunittest.Runner{SkipSchema: s.unit.SkipSchema, Coverage: s.shared.runner.Coverage}}
	}
	return &s.shared
}
