package explore

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/explore/sample"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
)

// checkDeclaredValues reports those that change nothing. No render has read such a value, the analysis finds no way
// to it, and the rule unread-value agrees once it is set.
func (s *search) checkDeclaredValues(ctx context.Context) {
	var unread []Setting
	for _, part := range s.parts {
		if !part.IsOwn || part.IsLibrary {
			continue
		}
		fieldpath.Walk(part.Defaults.Data, func(inPart fieldpath.Path, data any) bool {
			path := part.Prefix.Join(inPart...)
			_, isMap := data.(map[string]any)
			switch {
			case len(inPart) == 0:
			case inPart[0].Key == "global" || s.reach.whole[path.Parent().String()] || s.isSubchart(path):
				return false
			case !s.reach.known[path.String()] && !s.analysis.Values.MayRead(path):
				if data == nil {
					data = true // a null would remove the key
				}
				unread = append(unread, valueSetting(path, sample.Sample{Value: data}))
				return false
			}
			return isMap
		})
	}
	if len(unread) == 0 || s.budget.isSpent() {
		return
	}
	s.spend(s.budget.typical)
	c := s.root.Model.with(unread...).Case()
	in := s.runner.Render(ctx, run.Case{Case: c, SkipSchema: true})
	for _, f := range lint.Check(ctx, in, rules.UnreadValue, rules.MisspeltKey) {
		at := s.generator.Declaration(f.At.Path)
		isUnread := slices.ContainsFunc(unread, func(own Setting) bool { return own.Path.Equal(f.At.Path) })
		if f.Rule == rules.UnreadValue && f.Level() != result.Note && isUnread && at.File != nil && !s.mayServeElsewhere(f.At.Path) {
			f.Related = slices.DeleteFunc(f.Related, func(r lint.Related) bool { return r.At == at })
			f.At.Place = at
			f.Message = fmt.Sprintf("%s is declared, but no template reads it, so setting it changes nothing", f.At.Path)
			f.Hint = "Use it, or remove it from values.yaml."
			s.reports = append(s.reports, report{Finding: run.Finding{Finding: f}})
		}
	}
}

func (s *chartUnderTest) isSubchart(path fieldpath.Path) bool {
	_, subcharts := s.chart.SwitchPaths()
	return slices.ContainsFunc(subcharts, path.Equal)
}

// mayServeElsewhere is true of a value that holds a YAML anchor, that a parent chart imports, or that a file for tpl may read.
func (s *chartUnderTest) mayServeElsewhere(path fieldpath.Path) bool {
	key := path.Last().Key
	return key == "exports" || s.generator.IsShared(path) || slices.ContainsFunc(s.chart.OtherFiles(), func(content []byte) bool {
		return bytes.Contains(content, []byte("{{")) && bytes.Contains(content, []byte("Values."+path[0].Key)) && bytes.Contains(content, []byte("."+key))
	})
}
