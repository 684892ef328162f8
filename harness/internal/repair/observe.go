package repair

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/assert/helmunittest"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/redact"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/snapshot"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// A state is the charts with some edited texts, and what is known of the cases there.
type state struct {
	// texts go by the real paths of their files.
	texts    map[string]string
	observed memo.Map[*suite.Case, *observation]
	rendered memo.Map[*suite.Case, string]
}

// An observation is what came of one case in one state.
type observation struct {
	// faults has the notes too.
	faults   []*Fault
	isBroken bool
	// data is a digest of the output, or "" if the templates have not all run. Parses is false if one cannot be read.
	data   string
	parses bool
	// failedChecks counts the assertions and the expectations that do not hold.
	failedChecks int
	supplied     map[string]any
}

// failsEarlier reports whether a case no longer gets as far as it did.
func (o *observation) failsEarlier(before *observation) bool {
	return before.parses && !o.parses || before.data != "" && o.data == ""
}

// A Fault is a finding of one case.
type Fault struct {
	result.Finding
	placed  lint.Finding
	in      *suite.Case
	secrets *redact.Mask
	// path is the real path of its file, and template names the file whose output has it, if any does.
	path, template string
}

// Key tells a fault from the others of its chart, also after other lines have moved.
func (f *Fault) Key() string {
	return fmt.Sprint(f.Rule, f.path, f.placed.At.Place.LineText(), f.occurrence(), f.Column)
}

// Case is the one that has the fault.
func (f *Fault) Case() *suite.Case { return f.in }

// occurrence counts the earlier lines that read like the fault's.
func (f *Fault) occurrence() int {
	at := f.placed.At.Place
	return strings.Count(at.File.Text[:at.LineStart().Offset], at.LineText())
}

func (f *Fault) isSerious() bool { return f.Severity != result.Note }

func (f *Fault) summary() string {
	message, _, _ := strings.Cut(f.Message, "\n")
	return message + " [" + f.Rule + "]"
}

// caseIn returns a case that reads its chart as Helm does, with the edited texts of the files that it loads.
func (p *Prover) caseIn(s *state, c *suite.Case) *suite.Case {
	edited := asItIs(c)
	for path, text := range s.texts {
		if p.filesOf(c)[path].folder != "" {
			edited.Overlay[path] = text
		}
	}
	return edited
}

func asItIs(c *suite.Case) *suite.Case {
	plain := *c
	plain.ChartUnderTest, plain.Overlay = new(*c.ChartUnderTest), map[string]string{}
	plain.Use = suite.AsItIs
	return &plain
}

func (p *Prover) observeAll(ctx context.Context, s *state, cases []*suite.Case) []*observation {
	all := slices.Repeat([]*observation{{}}, len(cases))
	_ = p.runner.Workers.Each(ctx, len(cases), func(i int) { all[i] = p.observe(ctx, s, cases[i]) }) // Prove looks at the context
	return all
}

func (p *Prover) observe(ctx context.Context, s *state, c *suite.Case) *observation {
	return s.observed.Get(c, func() *observation {
		if p.rendersLeft.Add(-1) < 0 {
			return &observation{}
		}
		outcome, in := p.runner.Evaluate(ctx, run.Case{Case: p.caseIn(s, c), WantsFixes: true, Stored: &helmunittest.Snapshots{DryRun: true}})
		o := &observation{isBroken: outcome.Broken, failedChecks: p.verdicts.FailedChecks(ctx, outcome)}
		if in != nil {
			failure, inTemplate := errors.AsType[*engine.Error](in.Err)
			o.data, o.parses = p.digestOf(in), in.Err == nil || inTemplate && failure.Template != ""
			if in.Release != nil {
				o.supplied = in.Release.Supplied
			}
		}
		for _, f := range outcome.Findings {
			published, isOn := p.verdicts.Judge(ctx, outcome, f)
			if !isOn {
				continue
			}
			fault := &Fault{Finding: published, placed: f.Finding, in: c, secrets: outcome.Secrets}
			if file := f.At.Place.File; file != nil {
				fault.path = p.realPaths.Get(file.Path, func() string { return source.RealPath(file.Path) })
			}
			if f.At.InDocument && in != nil && f.At.Document < len(in.Documents) {
				fault.template = in.Documents[f.At.Document].Output.Template.Name
			}
			o.faults = append(o.faults, fault)
		}
		return o
	})
}

// renderAll returns the digest of each case's data, without judging it.
func (p *Prover) renderAll(ctx context.Context, s *state, cases []*suite.Case) []string {
	digests := make([]string, len(cases))
	_ = p.runner.Workers.Each(ctx, len(cases), func(i int) { // Prove looks at the context
		digests[i] = s.rendered.Get(cases[i], func() string {
			defer p.runner.NewOutcome(cases[i]).RecoverPanic()
			return p.digestOf(p.runner.Render(ctx, run.Case{Case: p.caseIn(s, cases[i]), Scope: run.Installable}))
		})
	})
	return digests
}

// digestOf is the same for two renders with the same objects and the same notes, however their text is laid out.
func (p *Prover) digestOf(in *lint.Input) string {
	if in.Err != nil || in.Rendered == nil {
		return ""
	}
	var entries []snapshot.Entry
	var texts []string
	for _, d := range in.Rendered.Documents {
		if d.Err != nil {
			texts = append(texts, d.File.Text)
		} else {
			entries = append(entries, snapshot.Entry{Document: d.Document})
		}
	}
	for _, output := range in.Rendered.Outputs {
		if strings.HasSuffix(output.Template.Name, "NOTES.txt") {
			texts = append(texts, strings.Join(strings.Fields(output.Text), " "))
		}
	}
	return suite.DigestOf(append(texts, p.runner.Codec().New("", entries).Text())...)
}
