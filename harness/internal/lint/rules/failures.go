package rules

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/deadline"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// The rules for a case that gives no objects to judge.
var (
	LoadError = &lint.Rule{
		ID: "load-error", Severity: result.Error, Fatal: true,
		Summary: "The chart, a dependency or a values file cannot be used",
		Doc: "Helm stops before it runs any template. This covers a broken Chart.yaml or values file, a values.schema.json that cannot be used, a missing dependency, a library chart and a kubeVersion that rules the target out. " +
			"It is also reported for a broken schema in --schema-location, and for a dry run under --server that gives no verdict.",
		Example: example("load-error"),
		Release: checkLoadErrors,
	}
	ValuesSchema = &lint.Rule{
		ID: "values-schema", Severity: result.Error, Fatal: true,
		Summary: "The values break a values.schema.json",
		Doc: "Helm checks the merged values against the schema of the chart and of each enabled subchart, and installs nothing if they fail. " +
			"The case's other findings are reported too, as far as they remain when the refused values are left out.",
		Example: example("values-schema"),
		Needs:   lint.NeedsFailure,
		Release: checkValuesSchema,
	}
	TemplateError = &lint.Rule{
		ID: "template-error", Severity: result.Error, Fatal: true,
		Summary: "A template does not parse or fails while it runs",
		Doc:     "The finding names the innermost cause. The include and tpl calls that led there are its related places.",
		Example: example("template-error"),
		Needs:   lint.NeedsFailure,
		Release: checkTemplateError,
		Repair:  repairTemplateError,
	}
	TemplateRefusal = &lint.Rule{
		ID: "template-refusal", Severity: result.Error, Fatal: true,
		Summary: "The chart stops itself with fail or required",
		Doc:     "The chart is doing its job, but the case has no output. A case that tests such a guard lists this rule under expect.",
		Example: example("template-refusal"),
		Needs:   lint.NeedsFailure,
		Release: checkTemplateRefusal,
	}
)

// FromError applies only those rules, to the failure of a load or a render. It gives at least one finding. The
// release is nil if there is none yet.
func FromError(ctx context.Context, err error, rel *release.Release) []lint.Finding {
	return lint.Check(ctx, &lint.Input{Err: err, Release: rel}, LoadError, ValuesSchema, TemplateError, TemplateRefusal)
}

// Failure makes a finding of an error, at its place if it has one.
func Failure(rule *lint.Rule, err error) lint.Finding {
	if placed, ok := errors.AsType[*source.Error](err); ok {
		return lint.Finding{Rule: rule, At: lint.Target{Place: placed.At}, Message: placed.Message}
	}
	if bug, ok := errors.AsType[*deadline.Panic](err); ok {
		return lint.Finding{Rule: rule, Message: "chartrig itself failed on this case: " + bug.Error(), Hint: "--verbose shows where.", Stack: bug.Stack}
	}
	return lint.Finding{Rule: rule, Message: err.Error()}
}

func checkLoadErrors(p *lint.Pass) {
	_, inTemplate := errors.AsType[*engine.Error](p.Err)
	_, inSchema := errors.AsType[release.Violations](p.Err)
	if p.Err != nil && !inTemplate && !inSchema {
		explainByHelm3(p, p.Report(Failure(nil, p.Err)))
	}
	if broken, ok := errors.AsType[*release.BrokenSchemas](p.Err); ok {
		for _, err := range broken.Faults[1:] {
			p.Report(Failure(nil, err))
		}
	}
	// These faults have no place in a document. Its index only says whose case fails.
	for _, o := range p.Objects() {
		if _, err := p.Cluster.Lookup(o.Type()); err != nil {
			p.Report(lint.Finding{At: lint.Target{Document: o.DocumentIndex}, Message: err.Error()})
		}
	}
	for _, o := range p.Objects() {
		if err := p.Answers[o.Object.Object].Err; err != nil {
			p.Report(lint.Finding{At: lint.Target{Document: o.DocumentIndex}, Message: "the dry run gave no verdict: " + err.Error()})
		}
	}
}

func checkValuesSchema(p *lint.Pass) {
	violations, _ := errors.AsType[release.Violations](p.Err)
	if broken, ok := errors.AsType[*release.BrokenSchemas](p.Err); ok {
		violations = broken.Violations
	}
	for i, v := range violations {
		f := p.Report(lint.Finding{At: lint.Target{Path: v.Path, Place: v.Schema.Whole()}, Message: fmt.Sprintf("%s: %s", v.Path, v.Message)})
		if len(v.Path) == 0 {
			f.Message = "the values: " + v.Message
		} else if at, _ := p.Release.Locate(v.Path, 0); at.File != nil {
			f.At.Place = at
		}
		f.Relate(v.Schema.Whole(), "the schema")
		if len(v.Path) > 0 && !v.Path.Last().IsIndex {
			f.Relate(mentionsInChart.Of(p, p.Release.Chart).placeOf(v.Path), "a template reads it here")
		}
		if i == 0 {
			explainByHelm3(p, f)
		}
	}
}

func checkTemplateRefusal(p *lint.Pass) {
	if failure, ok := errors.AsType[*engine.Error](p.Err); ok && failure.Deliberate {
		reportTemplateFailure(p, failure, lint.Finding{Message: strings.TrimSpace(failure.Message)})
	}
}

const scopeHint = "Inside range and with, the dot is the item and not the chart. Start from $ there, and hand $ to helpers."

var templateHints = []struct {
	message *regexp.Regexp
	hint    string
}{
	{regexp.MustCompile(`^(nil pointer evaluating|can't evaluate field \w+ in type).*\b(Values|Release|Chart|Capabilities|Files|Template)\b`),
		scopeHint},
	{regexp.MustCompile(`^function "(mustTo(Yaml|Toml|Duration)|duration([A-Z]\w+s|RoundTo|TruncateTo))" not defined`),
		"Helm 4 adds functions of such names. Pass --helm 4, or list helmVersions in the config."},
	{regexp.MustCompile(`^nil pointer evaluating`),
		"A key on the way there is not set. Give it a default in values.yaml, or test it first with if or with."},
	{regexp.MustCompile(`^wrong type for value; expected [^;]+; got interface \{\}|^invalid value; expected`),
		"The value is not set. Give it a default, or test it first with if or with."},
	{regexp.MustCompile(`^wrong type for value; expected string; got (?:map|\[\])`),
		"Convert the value with toYaml or toJson."},
	{regexp.MustCompile(`^wrong type for value; expected string; got float64`),
		"Numbers in a values file are floats, and large ones print with an exponent. Convert a whole one with int64 | toString, or quote it in the values."},
	{regexp.MustCompile(`^wrong type for value; expected string`),
		"Convert the value with toString."},
	{regexp.MustCompile(`^wrong number of args`),
		"A function's last argument may also come through a pipe. Inside with, the value is the dot."},
	{regexp.MustCompile(`incompatible types for comparison`),
		"Numbers in a values file are floats, and those of --set are integers. Convert both sides with int or toString."},
}

var builtInBelowDot = regexp.MustCompile(`^\.(Values|Release|Chart|Capabilities|Files|Template)\b`)

// These match the errors that no value can be the cause of: by the engine's message, and by the expression that is
// out of scope.
var (
	wrongCall   = regexp.MustCompile(`^(?:wrong number of args|no template named|undefined variable)`)
	alwaysThere = regexp.MustCompile(`^\$?\.(?:Values|Release|Chart|Capabilities)\b`)
)

func checkTemplateError(p *lint.Pass) {
	failure, ok := errors.AsType[*engine.Error](p.Err)
	if !ok || failure.Deliberate {
		return
	}
	f := lint.Finding{Message: failure.Message}
	for _, known := range templateHints {
		if known.message.MatchString(failure.Message) && f.Hint == "" {
			f.Hint = known.hint
		}
	}
	if failure.OutOfScope && builtInBelowDot.MatchString(failure.Expression) {
		f.Hint = scopeHint
	}
	f.Cause.TemplateLogic = wrongCall.MatchString(failure.Message)
	if !strings.Contains(failure.Message, failure.Expression) {
		f.Message += " at " + shorten(failure.Expression)
		f.Cause.TemplateLogic = f.Cause.TemplateLogic || (f.Hint == scopeHint || failure.OutOfScope) && alwaysThere.MatchString(failure.Expression)
	}
	reportTemplateFailure(p, failure, f)
}

func reportTemplateFailure(p *lint.Pass, failure *engine.Error, f lint.Finding) {
	const mostCallers = 12
	f.At.Place = failure.At
	if len(failure.Value) > 0 {
		at, _ := p.Release.Locate(failure.Value, 0)
		f.Relate(at, "%s is the text given to tpl", failure.Value)
	}
	for _, caller := range failure.Callers[:min(len(failure.Callers), mostCallers)] {
		f.Relate(caller, "called from here")
	}
	explainByHelm3(p, p.Report(f))
}
