package testrun

import (
	"context"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/lint/suppress"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// An extent says what a finished run could have found. Only within it is an ignore unused, or a finding gone.
type extent struct {
	runner *run.Runner
	plan   *run.Plan
	ran    ranCases
	// plain says that the run finds all that a run with no flags does, and flags is the digest of those that it has.
	plain bool
	flags string
	// isOwn is false of another shard's entries. Each shard answers for its own, and merge joins that.
	isOwn func(suite.Entry) bool

	paths       memo.Map[string, string]
	absent      memo.Map[*suite.ChartUnderTest, []*suite.Case]
	unvalidated memo.Map[*suite.Case, []objectWithoutSchema]
	ofTests     memo.Map[*suite.Test, []run.Finding]
}

func (s *Session) newExtent(r *result.Result) *extent {
	options := s.runner.Options
	if options.Capabilities == "cluster" && !slices.ContainsFunc(suite.Installations(s.Plan.Entries), func(c *suite.Case) bool { return c.AskedForHelmCapabilities }) {
		options.Capabilities = "" // the flag says what holds anyway
	}
	offline := options
	offline.Server = "" // a server only adds findings
	own := map[[2]string]bool{}
	for _, c := range r.Cases {
		own[[2]string{c.Chart, c.ID}] = true
	}
	return &extent{
		runner: s.runner, plan: s.Plan, ran: s.ran, plain: judgingOptions(offline) == "", flags: suppress.Digest(judgingOptions(options)),
		isOwn: func(entry suite.Entry) bool {
			return r.Shard == nil || own[[2]string{filepath.ToSlash(entry.Installation().Chart), entry.ID()}]
		},
	}
}

// neutralOptions change no finding of a case that runs. Every other option is taken to, so a new one is safe.
var neutralOptions = []string{
	"Paths", "Update", "Verify", "NoVerify", "Run", "Snapshots", "SnapshotLayout", "FailOn", "Baseline", "WriteBaseline", "ShowSecrets",
	"Rules", "Workers", "NoCache", "KubeContext", "Stdin",
}

// judgingOptions spells the options that make a run differ from the plain one.
func judgingOptions(o run.Options) (text string) {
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

// hasFamily reports whether the run has every config that matters, of those for a case's chart.
func (e *extent) hasFamily(c *suite.Case, matters func(*suite.Case) bool) bool {
	absent, err := e.absent.Try(c.ChartUnderTest, func() ([]*suite.Case, error) {
		family, err := e.plan.Family(c.ChartUnderTest)
		family = slices.CompactFunc(family, func(a, b *suite.Case) bool { return a.ChartUnderTest == b.ChartUnderTest })
		return slices.DeleteFunc(family, func(other *suite.Case) bool { return e.plan.Includes(other.ChartUnderTest) }), err
	})
	return err == nil && !slices.ContainsFunc(absent, matters)
}

// ranRule reports whether a rule was applied to entries that all ran.
func (e *extent) ranRule(id string, entries []suite.Entry) bool {
	cases := suite.Only[*suite.Case](entries)
	if len(cases) == 0 || slices.ContainsFunc(suite.Installations(entries), func(c *suite.Case) bool { return c.Policy.Severities[id] == suppress.Off }) {
		return false
	}
	if lint.IsCustomID(id) {
		return slices.ContainsFunc(e.runner.Options.Rules, func(rule *lint.Rule) bool { return rule.ID == id })
	}
	switch rule, err := rules.Find(id); {
	case err != nil: // a baseline may name a rule that is gone
		return true
	case rule.Needs&lint.NeedsBase != 0 || rule == rules.SuiteUnjudged: // these are for other commands
		return false
	case rule == rules.MissingSchema:
		return slices.ContainsFunc(cases, (*suite.Case).RequiresSchemas)
	case rule.Needs&lint.NeedsHelm3 != 0:
		return slices.ContainsFunc(cases, func(c *suite.Case) bool { return c.BothHelms && c.Helm() == 4 })
	}
	return true
}

// ranRules is for an ignore, which does not say what run it was written for. One that names no rule stands
// for those of every command, and what only a server refuses is an invalid-value.
func (e *extent) ranRules(ids []string, entries []suite.Entry) bool {
	return len(ids) > 0 && !slices.ContainsFunc(ids, func(id string) bool {
		return !e.ranRule(id, entries) || id == rules.InvalidValue.ID && e.runner.Options.Server == ""
	})
}

// hadSchemas reports whether some rules had the schemas that they need, for the objects that concerns accepts
// by their chart's folder name and their id.
func (e *extent) hadSchemas(ctx context.Context, ids []string, entries []suite.Entry, concerns func(folder, object string) bool) bool {
	usesSchema := func(id string) bool {
		rule, err := rules.Find(id)
		return err == nil && rule.UsesSchema
	}
	return !slices.ContainsFunc(ids, usesSchema) || !slices.ContainsFunc(suite.Only[*suite.Case](entries), func(c *suite.Case) bool {
		return e.isOwn(c) && slices.ContainsFunc(e.withoutSchema(ctx, c), func(o objectWithoutSchema) bool { return concerns(c.Folder, o.id) })
	})
}

// An objectWithoutSchema has none that the user gave. A presumed CRD does not count, since an ignore may be for the real one.
type objectWithoutSchema struct {
	id         string
	isPresumed bool
}

func (e *extent) withoutSchema(ctx context.Context, c *suite.Case) []objectWithoutSchema {
	return e.unvalidated.Get(c, func() (objects []objectWithoutSchema) {
		in := e.runner.Render(ctx, run.Case{Case: c, Scope: run.Installable})
		if in.Err != nil {
			return nil // it is meant not to render
		}
		e.runner.AddSharedCRDs(ctx, in)
		for _, o := range release.Objects(in.Documents) {
			if kind := in.Cluster.Kind(o.Type()); kind.Schema() == nil || kind.IsPresumed() {
				objects = append(objects, objectWithoutSchema{o.ID(), kind.IsPresumed()})
			}
		}
		return objects
	})
}

func (e *extent) findingsOfTest(ctx context.Context, test *suite.Test) []run.Finding {
	return e.ofTests.Get(test, func() []run.Finding {
		o := e.runner.NewOutcome(test)
		defer o.RecoverPanic() // `unittest --rules` is the one to report it
		in := e.runner.Render(ctx, run.Case{Case: o.Case})
		if in.Err != nil {
			return nil
		}
		return o.Place(ctx, in, e.runner.CheckOffline(ctx, in))
	})
}

// couldFind reports whether the run would have had an entry's findings, if its chart's cases still had them.
func (e *extent) couldFind(ctx context.Context, known suppress.Known, entry suppress.Entry, found bool, entries []suite.Entry) bool {
	if entry.Flags != e.flags || !e.ranRule(known.Rule, entries) {
		return false
	}
	if found {
		return true
	}
	if !known.Format1 {
		return !e.mayNeedSharedCRD(ctx, known, entries)
	}
	// Format 1 does not say whether a server or a schema from a flag had a part in the finding.
	ids := []string{known.Rule}
	return e.ranRules(ids, entries) && e.hadSchemas(ctx, ids, entries, func(_, object string) bool { return object == known.Object })
}

// mayNeedSharedCRD is true of a finding that a run with more charts may have, since one of them has the object's CRD.
func (e *extent) mayNeedSharedCRD(ctx context.Context, known suppress.Known, entries []suite.Entry) bool {
	if rule, err := rules.Find(known.Rule); err != nil || !rule.UsesSchema || strings.HasPrefix(known.Path, "metadata") {
		return false
	}
	return slices.ContainsFunc(suite.Only[*suite.Case](entries), func(c *suite.Case) bool {
		return e.isOwn(c) && slices.Contains(e.withoutSchema(ctx, c), objectWithoutSchema{id: known.Object})
	})
}
