package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// DiscardedValue is for a setting that a template reads, and then does not use.
var DiscardedValue = &lint.Rule{
	ID: "discarded-value", Severity: result.Warning,
	Summary: "A value is set and read, and then thrown away",
	Doc: "default, coalesce, or, merge, if and with all take false and 0 for \"not set\". A merge that runs the wrong way round, or a fallback behind a value that has a default, " +
		"lets the chart's own value win over the user's. To be sure of that, the case is rendered again without the setting, and must come out the same. " +
		"A skipped false is a note where leaving it out may mean the same.",
	Example: example("discarded-value"),
	Needs:   lint.NeedsRender,
	Release: checkDiscardedValues,
	Confirm: confirmDiscardedValues,
	Repair:  repairDefault,
}

// checkDiscardedValues makes a candidate of each thing that a file has discarded, and that looks like a setting.
func checkDiscardedValues(p *lint.Pass) {
	for _, output := range p.Rendered.Outputs {
		reported := map[string]bool{}
		for _, d := range output.Discards {
			if !isHiddenNotes(output.Template.Name) && mayBeLostSetting(p, d) && !reported[discardIdentity(d)] {
				reported[discardIdentity(d)] = true
				p.Report(lint.Finding{Tentative: true, At: lint.Target{Template: output.Template.Name}, Identity: discardIdentity(d)})
			}
		}
	}
}

// discardIdentity is all that an untraced render knows of a discard.
func discardIdentity(d engine.Discard) string {
	return fmt.Sprint(d.Kind, d.Function, d.Key, d.Field, d.Data)
}

// changedKeys lists the keys of the settings that differ from their defaults, by the engine.Summary of their data.
var changedKeys = lint.NewCaseFact(func(p *lint.Pass) map[string][]string {
	keys := map[string][]string{}
	for _, s := range settings.Of(p) {
		if !s.repeatsDefault(p.Release) {
			keys[engine.Summary(s.data)] = append(keys[engine.Summary(s.data)], s.path.Last().Key)
		}
	}
	return keys
})

func mayBeLostSetting(p *lint.Pass, d engine.Discard) bool {
	if d.Kind == engine.Skipped && slices.Contains(sameWhenAbsent, d.Field) {
		return false
	}
	keys := changedKeys.Of(p)[d.Data]
	return isOverruledSwitch(d) || len(keys) > 0 && (d.Key == "" || slices.Contains(keys, d.Key))
}

// isOverruledSwitch is true of false | default true, which is a fault even where the false is the chart's own.
func isOverruledSwitch(d engine.Discard) bool {
	return d.Kind == engine.TakenForEmpty && d.ByConstant && d.Data == "false"
}

// These are fields of Kubernetes that hold a boolean or a number. In the first list, absence means something else
// than false or 0.
var (
	otherWhenAbsent = strings.Fields(`replicas revisionHistoryLimit terminationGracePeriodSeconds tolerationSeconds maxSurge maxUnavailable
		backoffLimit parallelism ttlSecondsAfterFinished startingDeadlineSeconds successfulJobsHistoryLimit failedJobsHistoryLimit
		runAsUser runAsGroup fsGroup allowPrivilegeEscalation automountServiceAccountToken enableServiceLinks hostUsers allocateLoadBalancerNodePorts`)
	sameWhenAbsent = strings.Fields(`hostNetwork hostPID hostIPC shareProcessNamespace privileged readOnly readOnlyRootFilesystem optional immutable
		publishNotReadyAddresses suspend paused honorLabels insecureSkipVerify insecureSkipTLSVerify nodePort hostPort healthCheckNodePort port containerPort targetPort
		minAvailable minReadySeconds initialDelaySeconds activeDeadlineSeconds partition priority sampleLimit averageUtilization`)
)

func confirmDiscardedValues(p *lint.TracedPass, candidate lint.Finding) bool {
	output := outputNamed(p.Pass, candidate.At.Template)
	if !traceOutputs(p, candidate.Rule, output) {
		return false
	}
	reported := map[string]bool{}
	for _, d := range output.Discards {
		key := fmt.Sprint(d.At, d.Value)
		if reported[key] || len(d.Value) == 0 || discardIdentity(d) != candidate.Identity || !mayBeLostSetting(p.Pass, d) {
			continue
		}
		if f, isFault := judgeDiscard(p.Pass, d); isFault {
			reported[key] = true
			f.At.Place = d.At
			f.Cause = lint.Cause{Value: f.At.Path, TemplateLogic: d.ByConstant}
			relateSetting(p.Pass, &f, d.Value)
			if len(d.Winner) > 0 {
				relateSetting(p.Pass, &f, d.Winner)
			}
			p.Report(f)
		}
	}
	return false
}

// effects remembers, by path, whether each setting changes the output.
var effects = lint.NewCaseFact(func(*lint.Pass) *memo.Map[string, bool] { return &memo.Map[string, bool]{} })

func judgeDiscard(p *lint.Pass, d engine.Discard) (f lint.Finding, isFault bool) {
	s, isSupplied := suppliedAt(p.Release, d.Value)
	if !isSupplied {
		s = setting{d.Value, p.Release.Value(d.Value)}
	}
	isChange := isSupplied && !s.path.Last().IsIndex && !s.repeatsDefault(p.Release)
	// The lineage of a function's result names one of its arguments, which is then not what was discarded.
	if s.data == nil || engine.Summary(s.data) != d.Data || !isChange && !isOverruledSwitch(d) {
		return f, false
	}
	f.At.Path = s.path
	switch d.Kind {
	case engine.TakenForEmpty:
		f.Message = fmt.Sprintf("%s is %s, which %s takes for not set and replaces", s.path, d.Data, d.Function)
		f.Hint = "Put the default in values.yaml and print the value as it is, or test with kindIs \"invalid\"."
	case engine.Skipped:
		f.Message = fmt.Sprintf("%s is %s, which %s takes for not set, so it is never written", s.path, d.Data, d.Function)
		f.Hint = "What reads the output then uses its own default. Test with not (kindIs \"invalid\" …), or always write the value."
		// A switch that is on by default is mostly one that the program has off by default.
		if standard, _ := defaultOf(p.Release, s.path); !slices.Contains(otherWhenAbsent, d.Field) && standard == true {
			f.Severity = result.Note
		}
	case engine.Outranked:
		if winner, isSupplied := suppliedAt(p.Release, d.Winner); isSupplied && !winner.repeatsDefault(p.Release) ||
			effects.Of(p).Get(s.path.String(), func() bool { return p.Rendered.HasEffect(p.Context, s.path) }) {
			return f, false
		}
		f.Message = fmt.Sprintf("%s is set, but %s prefers %s, so it has no effect", s.path, d.Function, describeWinner(d))
		f.Hint = outrankedHint(d)
	}
	return f, true
}

func describeWinner(d engine.Discard) string {
	if len(d.Winner) == 0 {
		return "the template's own value"
	}
	return "the default of " + d.Winner.String()
}

func outrankedHint(d engine.Discard) string {
	switch {
	case strings.HasSuffix(d.Function, "Overwrite"):
		return "The last argument wins. Put the user's map last."
	case strings.HasSuffix(d.Function, "erge") && (d.Data == "false" || d.Data == "0"):
		return "merge takes false and 0 for not set. Use mergeOverwrite, with the user's map last."
	case strings.HasSuffix(d.Function, "erge"):
		return "The first argument wins. Put the user's map first."
	case len(d.Winner) > 0:
		return fmt.Sprintf("Check the order of the arguments, or leave %s empty in values.yaml.", d.Winner)
	}
	return "Check the order. default takes one fallback and then one value, and coalesce takes its fallback last."
}
