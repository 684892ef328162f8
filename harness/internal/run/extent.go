package run

import (
	"context"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/lint/suppress"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// An extent says what a finished run could have found. Only within it is an ignore unused, or a finding gone.
type extent struct {
	*Session
	// plain says that the run finds all that a run with no flags does, and flags is the digest of those that it has.
	plain bool
	flags string
	// own is nil, or holds a shard's cases by chart and id. Each shard answers for its own, and merge joins that.
	own map[[2]string]bool

	paths       memo.Map[string, string]
	absent      memo.Map[*suite.ChartUnderTest, []*suite.Case]
	unvalidated memo.Map[*suite.Case, []string]
	ofTests     memo.Map[*suite.Case, []rules.Finding]
}

func (s *Session) extentOf(r *result.Result) *extent {
	offline := s.options
	offline.Server = "" // a server only adds findings
	e := &extent{Session: s, plain: judgingOptions(offline) == "", flags: suppress.Digest(judgingOptions(s.options))}
	if r.Shard != nil {
		e.own = map[[2]string]bool{}
		for _, c := range r.Cases {
			e.own[[2]string{c.Chart, c.ID}] = true
		}
	}
	return e
}

// neutralOptions change no finding of a case that runs. Every other option is taken to, so a new one is safe.
var neutralOptions = []string{
	"Paths", "Update", "Verify", "NoVerify", "Run", "Snapshots", "FailOn", "Baseline", "WriteBaseline", "ShowSecrets",
	"Rules", "Workers", "NoCache", "KubeContext", "Stdin",
}

// judgingOptions spells the options that make a run differ from the plain one.
func judgingOptions(o Options) (text string) {
	if o.Capabilities == "cluster" {
		o.Capabilities = ""
	}
	if o.Server != "" {
		o.Server = "any" // its path differs between machines
	}
	for field, value := range reflect.ValueOf(o).Fields() {
		isEmpty := value.IsZero() || (value.Kind() == reflect.Map || value.Kind() == reflect.Slice) && value.Len() == 0
		if !isEmpty && !slices.Contains(neutralOptions, field.Name) {
			text += fmt.Sprintln(field.Name, value)
		}
	}
	return text
}

// absolute keeps "" as it is.
func (e *extent) absolute(path string) string {
	if path == "" {
		return ""
	}
	return e.paths.Get(path, func() string { return source.Absolute(path) })
}

func (e *extent) isOwn(c *suite.Case) bool {
	return e.own == nil || e.own[[2]string{filepath.ToSlash(c.Chart), c.ID()}]
}

// ranAll reports whether each case ran, and gave its objects unless it is meant not to.
func (e *extent) ranAll(cases []*suite.Case) bool {
	return !slices.ContainsFunc(cases, func(c *suite.Case) bool {
		_, ran := e.unwanted[c]
		return !ran || e.unjudged[c.ChartUnderTest]
	})
}

// hasFamily reports whether the run has every config that matters, of those for a case's chart.
func (e *extent) hasFamily(c *suite.Case, matters func(*suite.Case) bool) bool {
	absent, err := e.absent.Try(c.ChartUnderTest, func() ([]*suite.Case, error) {
		family, err := e.plan.Family(c.ChartUnderTest)
		family = slices.CompactFunc(family, func(a, b *suite.Case) bool { return a.ChartUnderTest == b.ChartUnderTest })
		return slices.DeleteFunc(family, func(other *suite.Case) bool { return e.plan.Includes(other.ChartUnderTest) }), err
	})
	return err == nil && !slices.ContainsFunc(absent, matters)
}

var (
	// otherCommands holds the rules that `test` never applies.
	otherCommands = []*rules.Rule{rules.ImmutableField, rules.StorageDropped, rules.ValueRemoved, rules.CRDNarrowed, rules.BaseUnusable, rules.SuiteUnjudged}
	// needSchemas holds those that pass over an object whose kind has no schema.
	needSchemas = []*rules.Rule{rules.UnknownField, rules.WrongType, rules.MissingField, rules.InvalidValue, rules.DuplicateEntry}
)

func hasRule(list []*rules.Rule, id string) bool {
	return slices.ContainsFunc(list, func(rule *rules.Rule) bool { return rule.ID == id })
}

// ranRule reports whether a rule was applied to cases that all ran.
func (e *extent) ranRule(id string, cases []*suite.Case) bool {
	installed := func(c *suite.Case) bool { return c.Test == nil }
	switch {
	case hasRule(otherCommands, id) || !slices.ContainsFunc(cases, installed):
		return false
	case slices.ContainsFunc(cases, func(c *suite.Case) bool { return c.Policy.Severities[id] == suppress.Off }):
		return false
	case rules.IsCustomID(id):
		return slices.ContainsFunc(e.options.Rules, func(rule rules.Custom) bool { return rule.ID == id })
	case id == rules.HelmDifference.ID:
		return slices.ContainsFunc(cases, func(c *suite.Case) bool { return c.BothHelms && c.Helm() == 4 })
	}
	return true
}

// ranRules is for an ignore, which does not say what run it was written for. One that names no rule stands
// for those of every command, and what only a server refuses is an invalid-value.
func (e *extent) ranRules(ids []string, cases []*suite.Case) bool {
	return len(ids) > 0 && !slices.ContainsFunc(ids, func(id string) bool {
		return !e.ranRule(id, cases) || id == rules.InvalidValue.ID && e.options.Server == ""
	})
}

// hadSchemas reports whether some rules had the schemas that they need, for the objects that concerns accepts
// by their chart's folder name and their id.
func (e *extent) hadSchemas(ids []string, cases []*suite.Case, concerns func(folder, object string) bool) bool {
	if !slices.ContainsFunc(ids, func(id string) bool { return hasRule(needSchemas, id) }) {
		return true
	}
	return !slices.ContainsFunc(cases, func(c *suite.Case) bool {
		return c.Test == nil && e.isOwn(c) && slices.ContainsFunc(e.withoutSchema(c), func(object string) bool { return concerns(c.Folder, object) })
	})
}

func (e *extent) withoutSchema(c *suite.Case) []string {
	return e.unvalidated.Get(c, func() (ids []string) {
		in, _, err := e.render(context.Background(), c)
		if err != nil {
			return nil // it is meant not to render
		}
		for _, o := range release.Objects(in.Documents) {
			if in.Cluster.Kind(o.Type()).Schema() == nil {
				ids = append(ids, o.ID())
			}
		}
		return ids
	})
}

// testsNeed reports whether `unittest --rules` has a finding for a comment. Under `test` no rule sees the
// values of a suite's tests.
func (e *extent) testsNeed(comment *suppress.Comment, cases []*suite.Case) bool {
	return slices.ContainsFunc(cases, func(c *suite.Case) bool {
		return c.Test != nil && c.Test.Err == nil && e.isOwn(c) && slices.ContainsFunc(e.findingsOfTest(c), func(f rules.Finding) bool {
			return slices.ContainsFunc(placesOf(&f), func(at source.Place) bool {
				return slices.ContainsFunc(e.commentsIn(at.File), func(found *suppress.Comment) bool {
					return found.Covers(f.Rule.ID, at) && keyOfComment(found) == keyOfComment(comment)
				})
			})
		})
	})
}

func (e *extent) findingsOfTest(c *suite.Case) []rules.Finding {
	return e.ofTests.Get(c, func() (placed []rules.Finding) {
		defer func() { _ = recover() }() // `unittest --rules` is the one to report it
		in, _, err := e.render(context.Background(), c)
		if err != nil {
			return nil
		}
		findings, _ := e.applyRules(context.Background(), in)
		for _, f := range findings {
			placed = append(placed, rules.Place(context.Background(), f, in)...)
		}
		return placed
	})
}
