// Package run takes one case through the pipeline: load, render, rules and assertions. Runner.Evaluate is the place
// to start reading. Each command's workflow is a package over this one, and package verdict turns outcomes into a result.
package run

import (
	"context"
	"fmt"
	"regexp"
	"sync/atomic"

	"github.com/chartrig/chartrig/harness/internal/assert"
	"github.com/chartrig/chartrig/harness/internal/assert/helmunittest"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/kube/dryrun"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/parallel"
	"github.com/chartrig/chartrig/harness/internal/redact"
	"github.com/chartrig/chartrig/harness/internal/snapshot"
	"github.com/chartrig/chartrig/harness/internal/snapshot/content"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// A Runner evaluates cases, and holds what they share. It is safe for concurrent use.
type Runner struct {
	Options Options
	// Flags are the options that lie over every config's settings.
	Flags suite.Settings
	// Workers bounds all the parallel work of the run.
	Workers *parallel.Pool

	filter     *regexp.Regexp
	rules      []*lint.Rule
	validators validators
	// namedCRDs is no cache, since the standard input can be read only once.
	namedCRDs memo.Map[string, []release.Document]
	// neighborhoods is none either, since under --no-cache each release would render all others.
	neighborhoods memo.Map[*suite.Case, *neighborhood]
	shared        *caches
}

// New checks the options. Its error is one of usage.
func New(ctx context.Context, options Options) (*Runner, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	r := &Runner{Options: options, Workers: parallel.NewPool(options.Workers), rules: append(rules.All(), options.Rules...)}
	r.ClearCaches()
	var err error
	if r.filter, err = regexp.Compile(options.Run); err != nil {
		return nil, fmt.Errorf("--run: %w", err)
	}
	if r.Flags, err = options.settings(); err != nil {
		return nil, options.hideInUsageError(err)
	}
	if _, err := r.NamedCRDs(options.CRDs); err != nil {
		return nil, err
	}
	return r, r.validators.open(ctx, options)
}

// Picks reports whether --run takes an id.
func (r *Runner) Picks(id string) bool { return r.filter.MatchString(id) }

// caches hold all the work that cases share. A chart's builder holds the caches of its renders.
type caches struct {
	*Loads
	begun       memo.Cache[string, bool]                    // the loads that prewarm has started
	arrivals    memo.Cache[*release.Builder, *atomic.Int64] // counts the renders of each chart
	crdFiles    memo.Cache[*source.File, []release.Document]
	crdTexts    memo.Cache[[2]string, []release.Document]
	commented   memo.Cache[*chart.Chart, bool] // whether a chart has ignores in its files
	linter      *lint.Linter
	answers     memo.Cache[dryRunKey, dryrun.Answer]
	codec       snapshot.Codec
	filter      content.Filter
	credentials memo.Cache[*values.Layer, []redact.Credential]
	contents    memo.Cache[*manifest.Document, *assert.Content]
	testOutputs helmunittest.Cache
}

func (r *Runner) newCaches() *caches {
	return &caches{Loads: &Loads{}, linter: lint.New(r.rules, r.Workers)}
}

// caches is the only way to shared work. Under --no-cache each call gets empty ones.
func (r *Runner) caches() *caches {
	if r.Options.NoCache {
		return r.newCaches()
	}
	return r.shared
}

// ClearCaches frees all that earlier cases have left. No case may be running.
func (r *Runner) ClearCaches() { r.shared = r.newCaches() }

// Codec writes and parses snapshots.
func (r *Runner) Codec() *snapshot.Codec { return &r.caches().codec }

// Filter decides what snapshots hold.
func (r *Runner) Filter() *content.Filter { return &r.caches().filter }
