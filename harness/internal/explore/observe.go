package explore

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// An observation is what came of a trial.
type observation struct {
	// input has the objects, unless the trial is broken.
	input    *lint.Input
	coverage *engine.Coverage
	// refusal is the message with which the chart or its schema turned the values down.
	refusal string
	// broken says that there are no objects, through a refusal or a fault.
	broken bool
	// findings are those that may be the chart's fault. They are not placed yet.
	findings []lint.Finding
	// faults holds them by their faultKey: true for an error or a warning, and false for a note or a mere candidate.
	faults       map[string]bool
	notValidated []string
}

func (e *explorer) caseOf(trial Trial) *suite.Case {
	c := *e.base
	var assignments []values.Assignment
	for _, setting := range trial.Settings {
		assignments = append(assignments, values.Assignment{Path: setting.Path, Value: setting.Value})
	}
	c.Overrides.Layers = append(slices.Clip(c.Overrides.Layers), values.Assigned(nil, assignments))
	if trial.KubeMinor != 0 {
		c.KubeVersion = schema.MinorVersion(trial.KubeMinor)
	}
	return &c
}

// observeAndCount is observe for the search, whose renders count towards the chart's coverage.
func (e *explorer) observeAndCount(ctx context.Context, trial Trial) *observation {
	reached := &engine.Coverage{}
	seen := e.observe(ctx, trial, func(rel *release.Release, own *engine.Coverage) {
		reached = own
		e.tally.Add(rel, own)
	})
	seen.coverage = reached
	return seen
}

func (e *explorer) observe(ctx context.Context, trial Trial, sink release.CoverageSink) (seen *observation) {
	seen = &observation{input: &lint.Input{}, faults: map[string]bool{}, broken: true}
	c := e.caseOf(trial)
	defer e.runner.NewOutcome(c).RecoverPanic() // the trial then counts as broken
	in := e.runner.Render(ctx, run.Case{Case: c, Coverage: sink})
	var findings []lint.Finding
	if in.Err == nil {
		findings, seen.notValidated = e.runner.Check(ctx, in)
		seen.input = in
		seen.broken = in.Rendered.Broken()
	} else {
		findings = rules.FromError(ctx, in.Err, in.Release)
		switch rule := findings[0].Rule; {
		case rule == rules.TemplateRefusal || rule == rules.ValuesSchema:
			for _, f := range findings {
				seen.refusal += f.Message + "\n"
			}
			return seen
		case rule == rules.LoadError && trial.KubeMinor != 0:
			return seen // the chart rules this version out
		}
		findings = append(findings, lint.Check(ctx, in, rules.StaleDependency)...)
	}
	for _, f := range findings {
		if !trial.isInProbe(f) && (f.Rule != rules.UnreadValue || len(trial.Settings) == 0) {
			seen.faults[faultKey(f, in.Documents)] = f.Level() != result.Note && !f.Tentative
			seen.findings = append(seen.findings, f)
		}
	}
	return seen
}

var digits = regexp.MustCompile(`\d+`)

// faultKey is the same for one fault under different values, without the cost of its template line.
func faultKey(f lint.Finding, documents []release.Document) string {
	if !f.At.InDocument {
		return fmt.Sprint(f.Rule.ID, f.Level(), placeOf(f), f.At.Path)
	}
	what := ""
	if f.At.Object != nil {
		what = f.At.Object.Kind
	} else if !f.Fatal {
		what = f.Message
	}
	return fmt.Sprint(f.Rule.ID, f.Level(), documents[f.At.Document].Output.Template.Name, what, digits.ReplaceAllString(f.At.Path.String(), ""))
}

func placeOf(f lint.Finding) string {
	if f.At.Place.File == nil {
		return f.Message
	}
	return fmt.Sprint(f.At.Place.File.Path, f.At.Place.Offset)
}

// probeTarget returns the schema of the place where the probe for a path ended up, or nil.
func (o *observation) probeTarget(s Setting) (found *schema.Schema, field string) {
	mark := probeMark(s.Path)
	for _, d := range o.input.Documents {
		if !strings.Contains(d.File.Text, mark) {
			continue
		}
		for _, object := range d.Objects {
			var best fieldpath.Path
			fieldpath.Walk(object.Data, func(path fieldpath.Path, value any) bool {
				if value == mark && (best == nil || path.String() < best.String()) {
					best = slices.Clone(path)
				}
				return true
			})
			if isCollection(s.Value) && best != nil {
				// An entry that is printed by itself, as a name is, says nothing of the type of the whole.
				if !best.Last().IsIndex && best.Last().Key != mark {
					continue
				}
				best = best.Parent()
			}
			if own := o.input.Cluster.Kind(object.Type()).Schema().At(best); best != nil && own != nil {
				return own, best.Last().Key
			}
		}
	}
	return nil, ""
}
