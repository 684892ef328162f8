package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/chartrig/chartrig/harness/internal/deadline"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/kube/dryrun"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// judges are what a session holds objects against.
type judges struct {
	catalog *schema.Catalog
	server  *dryrun.Client // nil unless the user names one
	// silence is the server's first failure to answer, after which nothing more is sent.
	silence atomic.Pointer[error]
}

type question struct {
	object    *manifest.Object
	namespace string
	applied   bool
}

// openJudges checks the options that say what objects are held against. Its error is one of usage.
func (s *Session) openJudges() error {
	_, err := s.namedCRDs(s.options.CRDs)
	if err != nil {
		return err
	}
	if s.catalog, err = schema.OpenCatalog(s.options.SchemaLocations); err != nil {
		return fmt.Errorf("--schema-location: %w", err)
	}
	switch {
	case s.options.Server != "":
		if s.server, err = dryrun.Connect(context.Background(), s.options.Server, s.options.KubeContext); err != nil {
			return fmt.Errorf("--server: %w", err)
		}
	case s.options.KubeContext != "":
		return errors.New("--kube-context needs --server")
	}
	return nil
}

// judge returns the findings of one render, and the kinds that had no schema.
func (s *Session) judge(ctx context.Context, in rules.Input) (findings []rules.Finding, notValidated []string) {
	findings, notValidated = s.applyRules(ctx, in)
	findings = append(findings, rules.CheckCatalog(in)...)
	if s.server == nil {
		return findings, notValidated
	}
	refusals, judged := rules.AskServer(in, findings, func(o *manifest.Object) (dryrun.Answer, error) {
		return s.ask(ctx, question{o, in.Namespace, in.Applied})
	})
	return append(findings, refusals...), slices.DeleteFunc(notValidated, func(kind string) bool { return judged[kind] })
}

var rulesTooSlow = deadline.Exceeded{What: "applying the rules", Limit: deadline.Stage}

func (s *Session) applyRules(ctx context.Context, in rules.Input) ([]rules.Finding, []string) {
	type verdict struct {
		findings     []rules.Finding
		notValidated []string
	}
	limit := rulesTooSlow
	if in.Release == nil { // plain manifests may be a whole cluster's
		limit.Limit = time.Hour
	}
	v, err := deadline.Run(ctx, limit, func(context.Context) (v verdict, _ error) {
		v.findings, v.notValidated = s.caches().checker.Check(in)
		return v, nil
	})
	if err != nil {
		return []rules.Finding{rules.Failure(rules.LoadError, err)}, nil
	}
	return v.findings, v.notValidated
}

// ask sends an object that many cases share only once.
func (s *Session) ask(ctx context.Context, q question) (dryrun.Answer, error) {
	return s.caches().answers.Try(q, func() (dryrun.Answer, error) {
		if first := s.silence.Load(); first != nil {
			return dryrun.Answer{}, *first
		}
		try := s.server.Try
		if q.applied {
			try = s.server.Apply
		}
		answer, err := try(ctx, q.object, q.namespace)
		if errors.Is(err, dryrun.ErrUnreachable) {
			s.silence.CompareAndSwap(nil, &err)
			return answer, *s.silence.Load()
		}
		return answer, err
	})
}

func (s *Session) cluster(c *suite.Case) (schema.Cluster, error) {
	api, err := s.caches().library.API(c.KubeVersion)
	if err != nil {
		return schema.Cluster{}, err
	}
	named, err := s.namedCRDs(c.CRDs)
	return schema.Cluster{API: api, Catalog: s.catalog}.With(release.Objects(named)), err
}
