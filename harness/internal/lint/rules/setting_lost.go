package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// SettingLost is for a user's own value that an upgrade leaves without effect.
var SettingLost = &lint.Rule{
	ID: "setting-lost", Severity: result.Warning,
	Summary: "A value that you set had an effect at the base, and has none now",
	Doc: "The case's present values are tried on the old chart and on the new one. What the chart's own values.yaml sets for a subchart " +
		"counts too, and so does a key that a subchart has dropped while its parent still reads it. " +
		"It is only a note if the likely new name is set as well. Only `chartrig diff` reports it.",
	Needs:   lint.NeedsBase | lint.NeedsChart,
	Release: checkLostSettings,
}

// A reading says how a render has treated a key of the user's values.
type reading int

const (
	notRead reading = iota
	readByKey
	// mayBeRead is for a key in a list, or in a map that was taken as a whole.
	mayBeRead
)

func readingOf(rendered *release.Rendered, path fieldpath.Path) reading {
	reads := rendered.Reads[path.Parent().String()]
	if reads == nil {
		return mayBeRead
	}
	if _, isRead := reads.Keys[path.Last().Key]; isRead {
		return readByKey
	}
	if reads.Whole {
		return mayBeRead
	}
	return notRead
}

func checkLostSettings(p *lint.Pass) {
	own := values.Parsed(nil, p.Release.SetForSubcharts())
	set, err := values.Overrides{Layers: []*values.Layer{own, values.Parsed(nil, p.Release.Supplied)}}.Merge()
	if err != nil || len(set) == 0 {
		return
	}
	leftToParent := settingsLeftToParent(p, set)
	if len(leftToParent) == 0 && p.Rendered != nil && len(unusedSettings(p, p.Release.Chart, p.Rendered, set)) == 0 {
		return
	}
	before, after := tryOnBoth(p, set)
	if before == nil || after == nil {
		return
	}
	unusedBefore := unusedSettings(p, p.Base.Release.Chart, before.rendered, before.set)
	var lost []fieldpath.Path
	for _, path := range unusedSettings(p, p.Release.Chart, after.rendered, set) {
		if slices.ContainsFunc(unusedBefore, path.HasPrefix) || p.Rendered != nil && readingOf(p.Rendered, path) == readByKey {
			continue
		}
		hadEffect := before.hasEffect(path, anyOutput) || readingOf(before.rendered, path) == readByKey && movesToOtherDefault(p, path, set)
		if hadEffect && (readingOf(after.rendered, path) == notRead || !after.hasEffect(path, anyOutput)) {
			lost = append(lost, path)
			reportLostSetting(p, path, set)
		}
	}
	for _, path := range leftToParent {
		if !slices.ContainsFunc(lost, path.HasPrefix) && before.hasEffect(path, isOfSubchart) && !after.hasEffect(path, isOfSubchart) {
			f := p.Report(lostSetting(p, path, "the subchart no longer reads it", "Only the parent chart's templates do, so the two may now disagree."))
			suggestMoves(p, f, path, set)
		}
	}
}

// movesToOtherDefault reports whether a setting's likely new key has another value by default. A setting that only
// repeats the old default is then lost too.
func movesToOtherDefault(p *lint.Pass, path fieldpath.Path, set map[string]any) bool {
	data, _ := path.Get(set)
	moves, _ := renames.Of(p).movesOf(path, data)
	for _, each := range moves {
		pinned, _ := each.from.Get(set)
		if standard, isDeclared := defaultIn(p.Release.Chart.Parts(), each.to); isDeclared && fmt.Sprint(standard) != fmt.Sprint(pinned) {
			return true
		}
	}
	return false
}

// settingsLeftToParent lists the topmost keys that a subchart could read at the base, and that only its parent can now.
func settingsLeftToParent(p *lint.Pass, set map[string]any) (left []fieldpath.Path) {
	before, after := p.Base.Release.Chart, p.Release.Chart
	_, then := before.Sources()
	_, now := after.Sources()
	if slices.EqualFunc(then, now, func(a, b *source.File) bool { return a == b || a != nil && b != nil && a.Text == b.Text }) {
		return nil
	}
	_, subcharts := after.SwitchPaths()
	fieldpath.Walk(set, func(path fieldpath.Path, _ any) bool {
		if len(path) == 0 || !slices.ContainsFunc(subcharts, path.HasPrefix) || readableInSubcharts.Of(p, after).has(path) {
			return true
		}
		if readableIn.Of(p, after).has(path) && readableInSubcharts.Of(p, before).has(path) {
			left = append(left, slices.Clone(path))
		}
		return false
	})
	slices.SortFunc(left, comparePaths)
	return left
}

// unusedSettings lists the topmost keys of some values that a render has not read, or that the chart cannot read.
func unusedSettings(p *lint.Pass, loaded *chart.Chart, rendered *release.Rendered, set map[string]any) (unused []fieldpath.Path) {
	conditions, subcharts := loaded.SwitchPaths()
	fieldpath.Walk(set, func(path fieldpath.Path, _ any) bool {
		leadsTo := func(other fieldpath.Path) bool { return other.HasPrefix(path) }
		isForHelm := slices.ContainsFunc(conditions, leadsTo) || slices.ContainsFunc(subcharts, leadsTo) || path.Last().Key == "global"
		if len(path) == 0 || path.Last().IsIndex || isForHelm {
			return true
		}
		how := readingOf(rendered, path)
		if how == readByKey || how == mayBeRead && readableIn.Of(p, loaded).has(path) {
			return true
		}
		unused = append(unused, slices.Clone(path))
		return false
	})
	slices.SortFunc(unused, comparePaths)
	return unused
}

func lostSetting(p *lint.Pass, path fieldpath.Path, statement, hint string) lint.Finding {
	at, _ := p.Release.Locate(path, 0)
	return lint.Finding{At: lint.Target{Path: path, Place: at}, Message: fmt.Sprintf("%s is set, but %s", path, statement), Hint: hint}
}

func reportLostSetting(p *lint.Pass, path fieldpath.Path, set map[string]any) {
	f := p.Report(lostSetting(p, path, "no longer has an effect", "The new chart does not read it. Look for its replacement in the chart's values.yaml, or remove it."))
	if named := readableIn.Of(p, p.Release.Chart).Find(path); named != nil && named.At.File != nil && named.At.File.Path != "" {
		f.Hint = "The new chart reads it only under a condition that these values do not meet."
		f.Relate(named.At, "it is read here")
	}
	suggestMoves(p, f, path, set)
}

// suggestMoves names the likely new keys for a setting. If the user has set them all, nothing is lost.
func suggestMoves(p *lint.Pass, f *lint.Finding, path fieldpath.Path, set map[string]any) {
	const mostSteps = 4
	data, _ := path.Get(set)
	moves, isComplete := renames.Of(p).movesOf(path, data)
	var steps []string
	for _, each := range moves {
		if _, isSet := each.to.Get(set); !isSet {
			steps = append(steps, fmt.Sprintf("%s seems to be %s now.", each.from, each.to))
		}
	}
	switch {
	case len(steps) > 0 && len(f.Related) == 0: // a key that is still read under some condition has kept its name
		f.Hint = strings.Join(steps[:min(len(steps), mostSteps)], " ")
	case len(steps) == 0 && isComplete:
		f.Severity, f.Hint = result.Note, fmt.Sprintf("%s is set too, and seems to replace it.", moves[0].to)
	default:
		return
	}
	f.Relate(declarationOf(p.Release, moves[0].to), "%s is declared here", moves[0].to)
}
