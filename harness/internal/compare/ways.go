package compare

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/explore"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// with returns a start that has some settings on both sides.
func (start comparison) with(settings []explore.Setting) *comparison {
	start.now = explore.Trial{Start: start.now, Settings: settings}.Case()
	start.now.Optional = false
	start.then.Case = explore.Trial{Start: start.then.Case, Settings: settings}.Case()
	return &start
}

// addWay records the findings that a way's settings add to those of a start, each with the settings that it needs.
func (s *lineSearch) addWay(ctx context.Context, start *comparison, way explore.Way) {
	if _, isKnown := s.known[start]; !isKnown {
		s.known[start] = s.judge(ctx, start.with(nil)).Findings
	}
	o := s.judge(ctx, start.with(way.Settings))
	for _, f := range o.Findings {
		isSame := func(other run.Finding) bool { return hasSameCause(f.Finding, other.Finding) }
		isOfValues := f.At.Object == nil && f.Level() != result.Error || f.Rule == rules.TemplateRefusal && o.Broken ||
			way.IsDoubtful && f.Rule.Needs&lint.NeedsBase == 0
		if f.Level() == result.Note || isOfValues || slices.ContainsFunc(s.known[start], isSame) || slices.ContainsFunc(s.outcome.Findings, isSame) {
			continue
		}
		needed := fewest(way.Settings, func(fewer []explore.Setting) bool {
			return slices.ContainsFunc(s.judge(ctx, start.with(fewer)).Findings, isSame)
		})
		if o.Broken || !s.hasNewSetting(ctx, start, needed) || s.isOfInstallation(ctx, start.with(needed).now, f.Finding) {
			s.outcome.Secrets.AddMask(o.Secrets)
			if s.hasOldValues && f.Rule.Needs&lint.NeedsBase == 0 {
				f = s.asOldValues(f)
			}
			s.add(f, start, needed)
		}
	}
}

// addRefusal finds a chart that now refuses switches which were enough at the base. A way has the values that the new
// chart asks for, so they are left out here.
func (s *lineSearch) addRefusal(ctx context.Context, start *comparison, way explore.Way) {
	refusalWith := func(settings []explore.Setting) (f run.Finding, isRefused bool) {
		each := start.with(settings)
		in := s.runner.Render(ctx, run.Case{Case: each.now, Scope: run.Installable})
		if failure, inTemplate := errors.AsType[*engine.Error](in.Err); !inTemplate || !failure.Deliberate {
			return f, false
		}
		_, err := s.render(ctx, each.then)
		return run.Finding{Finding: rules.FromError(ctx, in.Err, in.Release)[0]}, err == nil
	}
	switches := slices.DeleteFunc(slices.Clone(way.Settings), func(each explore.Setting) bool { return each.Value != true && each.Value != false })
	f, isRefused := refusalWith(switches)
	if _, isOfStart := refusalWith(nil); !isRefused || isOfStart {
		return
	}
	needed := fewest(switches, func(fewer []explore.Setting) bool {
		other, stays := refusalWith(fewer)
		return stays && other.Message == f.Message
	})
	if !s.hasNewSetting(ctx, start, needed) {
		s.add(s.asOldValues(f), start, needed)
	}
}

func (s *lineSearch) add(f run.Finding, start *comparison, needed []explore.Setting) {
	if slices.ContainsFunc(s.outcome.Findings, func(other run.Finding) bool { return hasSameCause(f.Finding, other.Finding) }) {
		return
	}
	for _, setting := range needed {
		f.When = append(f.When, setting.String())
	}
	f.Hint = strings.TrimSpace(fmt.Sprintf("%s\nNo case reaches this. It takes %s, on top of %s.", f.Hint, strings.Join(f.When, ", "), start.now.ID()))
	s.outcome.Findings = append(s.outcome.Findings, f)
}

// hasNewSetting reports whether the base does not know one of some values. No installed release has that value, so it
// is the user who would make the change, and not the chart.
func (s *lineSearch) hasNewSetting(ctx context.Context, start *comparison, settings []explore.Setting) bool {
	installed, err := s.render(ctx, start.with(settings).then)
	return err == nil && slices.ContainsFunc(settings, func(setting explore.Setting) bool {
		_, isDeclared := setting.Path.Get(installed.Release.Chart.Defaults())
		return setting.Input == explore.Value && !isDeclared && !installed.Rendered.HasEffect(ctx, setting.Path)
	})
}

// isOfInstallation reports whether a new installation of a case has a fault too.
func (s *lineSearch) isOfInstallation(ctx context.Context, c *suite.Case, f lint.Finding) bool {
	return slices.ContainsFunc(s.runner.CheckOffline(ctx, s.runner.Render(ctx, run.Case{Case: c})), func(other lint.Finding) bool {
		return other.Level() == result.Error && other.At.Path.Equal(f.At.Path)
	})
}

// fewest takes ever smaller runs out of some settings, for as long as a fault stays and up to a number of tries.
func fewest(settings []explore.Setting, stays func([]explore.Setting) bool) []explore.Setting {
	triesLeft := 24
	for size := (len(settings) + 1) / 2; size > 0 && len(settings) > 1; size /= 2 {
		for start := 0; start < len(settings) && triesLeft > 0; triesLeft-- {
			if fewer := slices.Concat(settings[:start], settings[min(start+size, len(settings)):]); len(fewer) > 0 && stays(fewer) {
				settings = fewer
			} else {
				start += size
			}
		}
	}
	return settings
}
