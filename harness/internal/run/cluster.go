package run

import (
	"context"

	"github.com/chartrig/chartrig/harness/internal/chart"
	"github.com/chartrig/chartrig/harness/internal/rules"
	"github.com/chartrig/chartrig/harness/internal/suite"
	"github.com/chartrig/chartrig/harness/internal/validate"
)

// judges are what a session holds objects against.
type judges struct {
	library validate.Library
	checker rules.Checker
}

// openJudges checks the options that say what objects are held against. Its error is one of usage.
func (s *Session) openJudges() error {
	_, err := s.namedCRDs(s.options.CRDs)
	return err
}

// judge returns the findings of one render, and the kinds that had no schema.
func (s *Session) judge(_ context.Context, in rules.Input) (findings []rules.Finding, notValidated []string) {
	return s.checker.Check(in)
}

func (s *Session) cluster(c *suite.Case) (validate.Cluster, error) {
	api, err := s.library.API(c.KubeVersion)
	if err != nil {
		return validate.Cluster{}, err
	}
	named, err := s.namedCRDs(c.CRDs)
	return validate.Cluster{API: api}.With(chart.Objects(named)), err
}
