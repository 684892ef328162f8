package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// ValueRemoved is for a setting that users lose in an upgrade.
var ValueRemoved = &lint.Rule{
	ID: "value-removed", Severity: result.Warning,
	Summary: "A key of values.yaml went away",
	Doc:     "Whoever sets it loses the setting without a word. A key that templates still read is left alone. Only `chartrig diff` reports it.",
	Needs:   lint.NeedsBase | lint.NeedsChart,
	Release: checkRemovedValues,
}

// checkRemovedValues reports the highest keys of values.yaml that are gone and no longer have an effect.
func checkRemovedValues(p *lint.Pass) {
	var findings []lint.Finding
	loaded := p.Release.Chart
	fieldpath.Walk(p.Base.Release.Chart.Defaults(), func(path fieldpath.Path, _ any) bool {
		if path.Last().IsIndex {
			return false
		}
		if _, kept := path.Get(loaded.Defaults()); kept {
			return true
		}
		if !stillHasEffect(path, p.Input) {
			at, _ := loaded.DefaultsLayer().Locate(path.Parent(), 0)
			findings = append(findings, lint.Finding{
				At: lint.Target{Path: slices.Clone(path), Place: at}, Message: fmt.Sprintf("%s is no longer in values.yaml", path),
				Hint: "Whoever sets it loses the setting without a word. Keep reading it, or stop at fail when it is set.",
			})
		}
		return false
	})
	slices.SortFunc(findings, func(a, b lint.Finding) int { return strings.Compare(a.Message, b.Message) })
	for _, f := range findings {
		p.Report(f)
	}
}

func stillHasEffect(path fieldpath.Path, in *lint.Input) bool {
	loaded := in.Release.Chart
	if _, subcharts := loaded.SwitchPaths(); slices.ContainsFunc(subcharts, path.HasPrefix) {
		return true // the subchart's own values.yaml declares it
	}
	for i := range path {
		if reads := in.Rendered.Reads[path[:i].String()]; i > 0 && reads != nil && reads.Whole {
			return true
		}
	}
	// An empty map invites any key.
	if parent, _ := path.Parent().Get(loaded.Defaults()); len(path) > 1 && manifest.Map(parent) != nil && len(manifest.Map(parent)) == 0 {
		return true
	}
	if reads := in.Rendered.Reads[path.Parent().String()]; reads != nil {
		if _, read := reads.Keys[path.Last().Key]; read {
			return true
		}
	}
	named := regexp.MustCompile(`\.Values\.` + regexp.QuoteMeta(path.String()) + `\b`)
	return slices.ContainsFunc(loaded.Templates(), func(file *source.File) bool { return named.MatchString(file.Text) })
}
