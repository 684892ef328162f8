package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/chartrig/chartrig/harness/internal/git"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/snapshot/diff"
	"github.com/chartrig/chartrig/harness/internal/suite"
	"github.com/chartrig/chartrig/harness/internal/upgrade"
)

// A Comparison says what Diff compares the working tree with.
type Comparison struct {
	Ref string
	// Subcharts gives the paths of dependencies for the ref alone.
	Subcharts map[string]string
}

// Diff renders every case at a Git ref and in the working tree, and judges the upgrade from one to the other.
func Diff(ctx context.Context, options Options, steering Steering, with Comparison) (*result.Result, error) {
	s, planned, err := Steer(ctx, options, steering)
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "chartrig-base-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	b, err := s.openBase(ctx, with, scratch)
	if err != nil {
		return nil, err
	}
	// Each outcome has the case that is listed here, which diffCase adjusts.
	var all []*suite.Case
	copies, earlier, spellings := map[*suite.Case]*suite.Case{}, map[*suite.Case]baseCase{}, map[string]string{}
	for _, c := range installations(planned) {
		copies[c] = new(*c)
		all = append(all, copies[c])
		earlier[copies[c]] = b.counterpart(c)
		if then := earlier[copies[c]]; then.Case != nil {
			spellings[then.Chart] = c.Chart
		}
	}
	// The shards are those of `list`, which tells a job what to fetch. The last also has the cases that are gone.
	var own []*suite.Case
	for _, c := range installations(steering.Shard.Of(planned)) {
		own = append(own, copies[c])
	}
	present := all
	remaining := len(own)
	for _, gone := range b.unmatched() {
		named := b.inWorkingTree(gone, spellings)
		all = append(all, named)
		earlier[named] = baseCase{Case: gone}
		if steering.Shard.Index == steering.Shard.Count {
			own = append(own, named)
		}
	}
	shard, err := s.identifyDiff(all, present, b)
	if err != nil {
		return nil, err
	}
	for _, c := range own {
		earlier[c] = b.complete(ctx, earlier[c], c.Chart)
	}
	outcomes := make([]*outcome, len(own))
	if err := s.each(ctx, len(own), func(i int) {
		if i < remaining {
			outcomes[i] = s.diffCase(ctx, own[i], earlier[own[i]], b)
		} else {
			outcomes[i] = s.removedCase(ctx, own[i], earlier[own[i]], b)
		}
	}); err != nil {
		return nil, err
	}
	r, err := s.conclude(ctx, outcomes)
	if err != nil {
		return nil, err
	}
	r.Base, r.Shard = with.Ref, shard
	if shard != nil {
		s.describeShard(shard, all, own)
	}
	if len(all) == 0 {
		r.Errors, r.Status = append(r.Errors, s.whyNoCase()), result.Failed
	}
	s.failUnfollowed(r)
	if b.planErr != nil && len(b.unplanned) == 0 && s.leads() {
		r.Findings = append(r.Findings, publish("", rules.Finding{
			Rule: rules.BaseUnusable, Severity: result.Note,
			Message: fmt.Sprintf("some cases and their values at %s are unknown: %s", b.Ref, b.describe(b.planErr)),
		}))
	}
	arrange(r)
	return r, nil
}

// identifyDiff is identify, with the base among the inputs.
func (s *Session) identifyDiff(all, present []*suite.Case, b *base) (*result.Shard, error) {
	shard, err := s.identify(all, present, false)
	if shard == nil {
		return nil, err
	}
	shard.Flags["--base"] = b.Commit
	for name, path := range b.Subcharts {
		var texts []string
		for _, file := range (suite.Input{Role: suite.ChartRole, Path: path}).Resolve().Files {
			if !file.Unloaded {
				texts = append(texts, file.Name, digestFile(file))
			}
		}
		shard.Flags["--base-dependency "+name] = digestOf(texts...)
	}
	return shard, nil
}

// installations leaves out the tests of suites. The rest see their real version, since a bump of it can be
// what an upgrade trips over.
func installations(cases []*suite.Case) []*suite.Case {
	var kept []*suite.Case
	for _, c := range cases {
		if c.Test == nil {
			c.PinVersion = false
			kept = append(kept, c)
		}
	}
	return kept
}

func parsed(documents []release.Document) []*manifest.Document {
	var all []*manifest.Document
	for _, d := range documents {
		if d.Data != nil {
			all = append(all, d.Document)
		}
	}
	return all
}

func (s *Session) diffCase(ctx context.Context, c *suite.Case, earlier baseCase, b *base) (o *outcome) {
	o = s.newOutcome(c)
	defer o.survive()
	before, baseErr := b.render(ctx, s, earlier)
	_, refused := errors.AsType[refusal](baseErr)
	// Defaults that used to render, or may have, must go on doing so.
	o.Optional = c.Optional && before.Rendered == nil && (baseErr == nil || refused)
	after := s.produce(ctx, o)
	s.learnOldSecrets(o, earlier.Case, before)
	if after.Rendered != nil && after.Rendered.Broken() {
		findings, _ := s.caches().checker.Check(after)
		o.addFrom(ctx, after, slices.DeleteFunc(findings, func(f rules.Finding) bool { return !f.IsFatal() && c.Expect == nil })...)
	}
	if o.broken {
		o.skipped = o.skipped || len(o.findings) == 0 // it is meant not to render
		return o
	}
	// The rules for one render do not run, so what the case expects of them cannot be met.
	expected := slices.ContainsFunc(o.Expect, func(e suite.Expectation) bool { return e.Rule == rules.StaleDependency.ID })
	o.Expect = nil
	if !expected {
		o.add(rules.CheckDependencies(after.Release)...)
	}
	if earlier.unplanned != nil {
		o.add(rules.Finding{
			Rule: rules.BaseUnusable, Message: fmt.Sprintf("the case's values at %s are unknown: %s", b.Ref, b.describe(earlier.unplanned)),
			Hint: "The old chart is compared under the present values, so a change of the values alone goes unseen.",
		})
	}
	if refused {
		o.skipped = true
		o.add(b.unusable(baseErr))
		return o
	}
	if baseErr != nil {
		o.add(b.unknown(baseErr))
		return o
	}
	for _, path := range earlier.present {
		o.add(rules.Finding{
			Rule: rules.BaseUnusable, Severity: result.Note,
			Message: fmt.Sprintf("%s is not in Git at %s, so both sides use it as it is now", filepath.ToSlash(path), b.Ref),
		})
	}
	if before.Rendered != nil {
		o.addFrom(ctx, after, withoutRecreated(ctx, c, after, upgrade.Check(before, after))...)
	}
	o.addChanges(ctx, after, diff.Documents(parsed(before.Documents), parsed(after.Documents)))
	for _, object := range release.Objects(after.Documents) {
		if after.Cluster.Kind(object.Type()) == nil {
			o.notValidated = append(o.notValidated, object.Type())
		}
	}
	return o
}

func (b *base) unusable(cause error) rules.Finding {
	return rules.Finding{Rule: rules.BaseUnusable, Severity: result.Note, Message: fmt.Sprintf("the case does not render at %s: %s", b.Ref, b.describe(cause))}
}

// unknown is the finding for a base that Helm may well have installed.
func (b *base) unknown(cause error) rules.Finding {
	f := rules.Finding{Rule: rules.BaseUnusable, Fatal: true, Message: fmt.Sprintf("at %s, %s", b.Ref, b.describe(cause))}
	f.Hint = "Nothing is known about the upgrade."
	if _, absent := errors.AsType[git.Submodule](cause); absent {
		f.Hint = "Fetch that commit in the submodule."
	} else if _, absent := errors.AsType[git.SubchartError](cause); absent {
		f.Hint = "Fetch that version, and name it with --base-dependency NAME=PATH."
	}
	return f
}

// withoutRecreated drops the refusals of objects whose name holds the revision, the time or a random
// part. The two renders agree on such a name, and two real releases do not.
func withoutRecreated(ctx context.Context, c *suite.Case, in rules.Input, findings []rules.Finding) []rules.Finding {
	refusal := func(f rules.Finding) bool { return f.Rule == rules.ImmutableField }
	if !slices.ContainsFunc(findings, refusal) {
		return findings
	}
	next := in.Rendered.Target
	next.TestOverrides = &release.TestOverrides{Revision: 2, KubeMajor: "1", KubeMinor: strconv.Itoa(c.KubeVersion.Minor)}
	var later []*release.Rendered
	if revised, err := in.Release.Render(ctx, next); err == nil {
		later = append(later, revised)
	}
	if upgrades, err := in.Rendered.Upgrades(ctx); err == nil {
		later = append(later, upgrades.First, cmp.Or(upgrades.Second, upgrades.First))
	}
	return slices.DeleteFunc(findings, func(f rules.Finding) bool {
		return refusal(f) && slices.ContainsFunc(later, func(rendered *release.Rendered) bool {
			return !slices.ContainsFunc(release.Objects(rendered.Documents), func(o *manifest.Object) bool { return o.ID() == f.Object.ID() })
		})
	})
}

// removedCase shows a case that only the base has. Nobody upgrades to it, so there is no verdict.
func (s *Session) removedCase(ctx context.Context, named *suite.Case, gone baseCase, b *base) (o *outcome) {
	o = s.newOutcome(named)
	defer o.survive()
	before, err := b.render(ctx, s, gone)
	if err != nil {
		o.skipped = true
		o.add(b.unusable(err))
	}
	s.learnSecrets(ctx, o, before)
	o.addChanges(ctx, rules.Input{}, diff.Documents(parsed(before.Documents), nil))
	return o
}
