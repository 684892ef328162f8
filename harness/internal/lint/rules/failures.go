package rules

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/deadline"

	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// The rules for a case that gives no objects to judge.
var (
	LoadError = &Rule{
		ID: "load-error", Severity: result.Error, Fatal: true,
		Summary: "The chart, a dependency or a values file cannot be used",
		Doc: "Helm stops before it runs any template. This covers a broken Chart.yaml or values file, a missing dependency, a library chart and a kubeVersion that rules the target out. " +
			"It is also reported for a broken schema in --schema-location, and for a dry run under --server that gives no verdict.",
	}
	ValuesSchema = &Rule{
		ID: "values-schema", Severity: result.Error, Fatal: true,
		Summary: "The values break a values.schema.json",
		Doc:     "Helm checks the merged values against the schema of the chart and of each enabled subchart, and installs nothing if they fail.",
	}
	TemplateError = &Rule{
		ID: "template-error", Severity: result.Error, Fatal: true,
		Summary: "A template does not parse or fails while it runs",
		Doc:     "The finding names the innermost cause. The include and tpl calls that led there are its related places.",
	}
	TemplateRefusal = &Rule{
		ID: "template-refusal", Severity: result.Error, Fatal: true,
		Summary: "The chart stops itself with fail or required",
		Doc:     "The chart is doing its job, but the case has no output. A case that tests such a guard lists this rule under expect.",
	}
	EngineMismatch = &Rule{
		ID: "engine-mismatch", Severity: result.Error, Fatal: true, NoExample: true,
		Summary: "Helm's own engine renders the case differently",
		Doc:     "Only --verify looks for this, which update does by default. It is a bug in chartrig, so no snapshot is written from that render.",
	}
	SnapshotError = &Rule{
		ID: "snapshot-error", Severity: result.Error, Fatal: true, NoExample: true,
		Summary: "A snapshot cannot be read or written, or would be packaged with the chart",
		Doc:     "chartrig never overwrites a file that lacks its header, has a newer format or belongs to another config. Snapshots inside a chart need a line in .helmignore, or Helm stores them in every release.",
	}
)

// FromError words the failure of a load or a render. The release is nil if there is none yet.
func FromError(err error, rel *release.Release) []Finding {
	if failure, ok := errors.AsType[*engine.Error](err); ok {
		return []Finding{templateFailure(failure, rel)}
	}
	if violations, ok := errors.AsType[release.Violations](err); ok {
		var findings []Finding
		for _, v := range violations {
			f := Finding{Rule: ValuesSchema, Path: v.Path, Message: fmt.Sprintf("%s: %s", v.Path, v.Message)}
			if f.At, _ = rel.Locate(v.Path, 0); len(v.Path) == 0 {
				f.At, f.Message = v.Schema.Whole(), "the values: "+v.Message
			} else if f.At.File == nil {
				f.At = v.Schema.Whole()
			}
			f.relate(v.Schema.Whole(), "the schema")
			findings = append(findings, f)
		}
		return findings
	}
	return []Finding{Failure(LoadError, err)}
}

// Failure makes a finding of an error, at its place if it has one.
func Failure(rule *Rule, err error) Finding {
	if placed, ok := errors.AsType[*source.Error](err); ok {
		return Finding{Rule: rule, At: placed.At, Message: placed.Message}
	}
	if bug, ok := errors.AsType[*deadline.Panic](err); ok {
		return Finding{Rule: rule, Message: "chartrig itself failed on this case: " + bug.Error(), Hint: "--verbose shows where.", Stack: bug.Stack}
	}
	return Finding{Rule: rule, Message: err.Error()}
}

var templateHints = []struct {
	message *regexp.Regexp
	hint    string
}{
	{regexp.MustCompile(`^(nil pointer evaluating|can't evaluate field \w+ in type).*\b(Values|Release|Chart|Capabilities|Files|Template)\b`),
		"Inside range and with, the dot is the item and not the chart. Start from $ there, and hand $ to helpers."},
	{regexp.MustCompile(`^function "(mustTo(Yaml|Toml|Duration)|duration([A-Z]\w+s|RoundTo|TruncateTo))" not defined`),
		"Helm 4 adds functions of such names. Pass --helm 4, or list helmVersions in the config."},
	{regexp.MustCompile(`^nil pointer evaluating`),
		"A key on the way there is not set. Give it a default in values.yaml, or test it first with if or with."},
	{regexp.MustCompile(`^wrong type for value; expected string`),
		"Convert the value with toString or toYaml, or give it a default."},
	{regexp.MustCompile(`^wrong number of args`),
		"A function's last argument may also come through a pipe. Inside with, the value is the dot."},
	{regexp.MustCompile(`incompatible types for comparison`),
		"Numbers in a values file are floats, and those of --set are integers. Convert both sides with int or toString."},
}

var builtInBelowDot = regexp.MustCompile(`^\.(Values|Release|Chart|Capabilities|Files|Template)\b`)

func templateFailure(failure *engine.Error, rel *release.Release) Finding {
	f := Finding{Rule: TemplateError, At: failure.At, Message: failure.Message}
	if failure.Deliberate {
		f.Rule, f.Message = TemplateRefusal, strings.TrimSpace(failure.Message)
	} else {
		for _, known := range templateHints {
			if known.message.MatchString(failure.Message) && f.Hint == "" {
				f.Hint = known.hint
			}
		}
		if failure.OutOfScope && builtInBelowDot.MatchString(failure.Expression) {
			f.Hint = templateHints[0].hint
		}
		if !strings.Contains(f.Message, failure.Expression) {
			f.Message += " at " + shorten(failure.Expression)
		}
	}
	if len(failure.Value) > 0 {
		at, _ := rel.Locate(failure.Value, 0)
		f.relate(at, "%s is the text given to tpl", failure.Value)
	}
	for _, caller := range failure.Callers[:min(len(failure.Callers), 12)] {
		f.relate(caller, "called from here")
	}
	return f
}

// shorten cuts a user's text down to part of a line.
func shorten(text string) string {
	const longest = 80
	if runes := []rune(text); len(runes) > longest {
		return string(runes[:longest-1]) + "…"
	}
	return text
}

// UnusedIgnore is for an ignore that has outlived its finding.
var UnusedIgnore = &Rule{
	ID: "unused-ignore", Severity: result.Warning,
	Summary: "An ignore matches no finding",
	Doc:     "It would hide the next real fault at that place. Only a run of all of a chart's cases can tell. An outdated entry of a baseline is a note.",
}
