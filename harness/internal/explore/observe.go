package explore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/explore/sample"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/lint/suppress"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// An observation is what came of a trial. It keeps no render, so that many fit in memory.
type observation struct {
	trial  Trial
	faults []fault
	// refusal is set if the chart or its schema turned the values down.
	refusal *refusal
	// isRendered says that all templates have run, although their text may not parse.
	isRendered bool
	// objects holds the kind and the name of each.
	objects      []lint.ObjectName
	notValidated []string
	// cost is its part of the budget.
	cost int
}

// A fault is a finding that is not placed yet. That would cost more than the render.
type fault struct {
	// key is the same for one fault under different values.
	key   string
	rule  *lint.Rule
	level result.Severity
	// template is the file whose run has it, if that is known.
	template *source.File
	// at is the place of one that lies in no document.
	at      source.Place
	isFatal bool
	// isTentative says that placing it mostly withdraws it.
	isTentative bool
	// holdsSetting says that the faulty field holds nothing but what the trial has set.
	holdsSetting bool
}

// A refusal is a call of fail or required, or the verdict of a values schema.
type refusal struct {
	message    string
	at         source.Place
	violations release.Violations
}

func (o *observation) has(key string) bool {
	return o != nil && slices.ContainsFunc(o.faults, func(f fault) bool { return f.key == key })
}

// A rendering is a trial's render with its findings.
type rendering struct {
	*observation
	*lint.Input
	// findings go with the faults, by index.
	findings []lint.Finding
	reached  *engine.Coverage
}

func (s *chartUnderTest) render(ctx context.Context, t Trial) (r rendering) {
	r = rendering{observation: &observation{trial: t, cost: 1}, Input: &lint.Input{}, reached: &engine.Coverage{}}
	c := t.Case()
	bugs := s.runner.NewOutcome(c)
	defer func() {
		for _, bug := range bugs.Findings {
			r.findings = append(r.findings, bug.Finding)
		}
		r.findings = slices.DeleteFunc(r.findings, func(f lint.Finding) bool { return c.Policy.Severity(&f) == suppress.Off })
		for _, f := range r.findings {
			r.faults = append(r.faults, faultOf(f, r.Input, t))
		}
	}()
	defer bugs.RecoverPanic()
	keep := func(_ *release.Release, reached *engine.Coverage) {
		if r.reached.Ran == nil { // rules may render again
			r.reached = reached
		}
	}
	r.Input = s.runner.Render(ctx, run.Case{Case: c, Coverage: keep, SkipConditions: true})
	if r.Err != nil {
		r.findings = append(rules.FromError(ctx, r.Err, r.Release), lint.Check(ctx, r.Input, rules.StaleDependency)...)
		r.refusal = refusalIn(r.Err)
		return r
	}
	r.findings, r.notValidated = s.runner.Check(ctx, r.Input)
	r.cost, r.isRendered = costOf(r.Rendered), true
	for _, o := range release.Objects(r.Rendered.Documents) {
		r.objects = append(r.objects, lint.ObjectName{Kind: o.Kind, Name: o.Name})
	}
	return r
}

// costOf lets the render of a large chart count as several. It is the same on every machine.
func costOf(rendered *release.Rendered) int {
	const stepsOfOne, outputOfOne, bytesOfOne = 8000, 400_000, 20_000_000
	cost := float64(rendered.Steps)/stepsOfOne + float64(rendered.Bytes)/bytesOfOne
	for _, d := range rendered.Documents {
		if d.Kind != "CustomResourceDefinition" { // which seldom changes, so that its checks are shared
			cost += float64(len(d.File.Text)) / outputOfOne
		}
	}
	return max(int(cost), 1)
}

func refusalIn(err error) *refusal {
	if failure, ok := errors.AsType[*engine.Error](err); ok && failure.Deliberate {
		return &refusal{message: failure.Message, at: failure.At}
	}
	if violations, ok := errors.AsType[release.Violations](err); ok {
		return &refusal{message: violations.Error(), violations: violations}
	}
	return nil
}

func faultOf(f lint.Finding, in *lint.Input, t Trial) fault {
	found := fault{rule: f.Rule, level: t.Start.Policy.Severity(&f), isFatal: f.IsFatal(), isTentative: f.Tentative, template: f.At.Place.File, at: f.At.Place}
	if !f.At.InDocument {
		what := f.Message
		if f.At.Place.File != nil {
			what = fmt.Sprint(f.At.Place.File.Path, f.At.Place.Offset)
		}
		found.key = fmt.Sprint(f.Rule.ID, f.Level(), what, f.At.Path, f.At.Template, f.Identity)
		if failure, ok := errors.AsType[*engine.Error](in.Err); ok && len(failure.Callers) > 0 && f.Rule != rules.StaleDependency {
			found.template = failure.Callers[len(failure.Callers)-1].File
			found.key += fmt.Sprint(found.template.Path, failure.Callers[len(failure.Callers)-1].Offset)
		}
		return found
	}
	found.template = in.Documents[f.At.Document].Output.Template.File
	found.key = fmt.Sprint(f.Rule.ID, f.Level(), found.template.Path)
	if o := f.At.Object; o != nil {
		found.key += o.Kind + stablePath(o.Data, f.At.Path, in)
		data, _ := f.At.Path.Get(o.Data)
		found.holdsSetting = !sample.IsEmpty(data) && t.has(func(s Setting) bool { return s.isMadeUp() && strings.Contains(s.spelt, sample.JSON(data)) })
	} else if !f.Fatal {
		found.key += f.Message
	}
	return found
}

// stablePath spells a path with the names of list items in place of their indexes, since other settings move those.
// It leaves out the names and keys that depend on the trial.
func stablePath(data any, path fieldpath.Path, in *lint.Input) string {
	const releaseStart = 12 // trunc may cut the rest
	release := in.Target.Name[:min(len(in.Target.Name), releaseStart)]
	var spelt strings.Builder
	for _, step := range path {
		data, _ = step.Into(data)
		name := step.Key
		if step.IsIndex {
			name = manifest.Text(data, "name")
		}
		if !sample.HasMark(name) && !strings.Contains(name, release) {
			spelt.WriteString(name)
		}
		spelt.WriteByte('/')
	}
	return spelt.String()
}
