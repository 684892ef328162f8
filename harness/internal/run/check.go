package run

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/chartrig/chartrig/harness/internal/deadline"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/kube/dryrun"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/memo"
)

// Check applies the rules to a render or to plain manifests, with the help of the server if the user names one.
// It returns the findings, which are not placed yet, and the kinds that nothing could validate.
func (r *Runner) Check(ctx context.Context, in *lint.Input) (findings []lint.Finding, notValidated []string) {
	if r.validators.server != nil {
		in.Answers = map[*manifest.Object]lint.Answer{}
		for _, o := range release.Objects(in.Documents) {
			key := dryRunKey{o, in.Namespace, in.Applied}
			answer, err := r.caches().answers.Try(key, func() (dryrun.Answer, error) { return r.validators.dryRun(ctx, key) })
			in.Answers[o] = lint.Answer{Answer: answer, Err: err}
		}
	}
	return r.applyRules(ctx, in)
}

// CheckOffline is Check without the server.
func (r *Runner) CheckOffline(ctx context.Context, in *lint.Input) []lint.Finding {
	findings, _ := r.applyRules(ctx, in)
	return findings
}

func (r *Runner) applyRules(ctx context.Context, in *lint.Input) ([]lint.Finding, []string) {
	type checked struct {
		findings     []lint.Finding
		notValidated []string
	}
	limit := deadline.Exceeded{What: "applying the rules", Limit: deadline.Stage}
	if in.Release == nil { // plain manifests may be a whole cluster's
		limit.Limit = time.Hour
	}
	r.AddSharedCRDs(ctx, in)
	linter := r.caches().linter
	done, err := deadline.Run(ctx, limit, func(ctx context.Context) (checked, error) {
		return checked{linter.Check(ctx, in), linter.NotValidated(in)}, nil
	})
	if err != nil {
		return []lint.Finding{rules.Failure(rules.LoadError, err)}, nil
	}
	return rules.Doubted(ctx, linter, in, done.findings), done.notValidated
}

// validators are what objects are held against, beside the embedded schemas and the CRDs.
type validators struct {
	catalogs   memo.Map[string, *schema.Catalog] // by their locations
	sharedCRDs *sharedCRDs                       // nil unless ShareCRDs was called
	server     *dryrun.Client                    // nil unless the user names one
	// unreachable is the server's first failure to answer, after which nothing more is sent.
	unreachable atomic.Pointer[error]
}

// open checks the options that name them. Its error is one of usage.
func (v *validators) open(ctx context.Context, options Options) (err error) {
	if _, err = v.catalog(options.SchemaLocations); err != nil {
		return fmt.Errorf("--schema-location: %w", err)
	}
	switch {
	case options.Server != "":
		if v.server, err = dryrun.Connect(ctx, options.Server, options.KubeContext); err != nil {
			return fmt.Errorf("--server: %w", err)
		}
	case options.KubeContext != "":
		return errors.New("--kube-context needs --server")
	}
	return nil
}

func (v *validators) catalog(locations []string) (*schema.Catalog, error) {
	return v.catalogs.Try(strings.Join(locations, "\x00"), func() (*schema.Catalog, error) { return schema.OpenCatalog(locations) })
}

// A dryRunKey is all that the server is sent, so an object that many cases share goes only once.
type dryRunKey struct {
	object    *manifest.Object
	namespace string
	applied   bool
}

func (v *validators) dryRun(ctx context.Context, key dryRunKey) (dryrun.Answer, error) {
	if first := v.unreachable.Load(); first != nil {
		return dryrun.Answer{}, *first
	}
	send := v.server.Try
	if key.applied {
		send = v.server.Apply
	}
	answer, err := send(ctx, key.object, key.namespace)
	if errors.Is(err, dryrun.ErrUnreachable) {
		v.unreachable.CompareAndSwap(nil, &err)
		return answer, *v.unreachable.Load()
	}
	return answer, err
}
