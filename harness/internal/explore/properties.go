package explore

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/explore/sample"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/source"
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

func (s *subject) isSubchart(path fieldpath.Path) bool {
	_, subcharts := s.chart.SwitchPaths()
	return slices.ContainsFunc(subcharts, path.Equal)
}

// mayServeElsewhere is true of a value that holds a YAML anchor, that a parent chart imports, or that a file for tpl may read.
func (s *subject) mayServeElsewhere(path fieldpath.Path) bool {
	key := path.Last().Key
	return key == "exports" || s.generator.HoldsAnchor(path) || slices.ContainsFunc(s.chart.OtherFiles(), func(content []byte) bool {
		return bytes.Contains(content, []byte("{{")) && bytes.Contains(content, []byte("Values."+path[0].Key)) && bytes.Contains(content, []byte("."+key))
	})
}

// checkComponents turns each switch that guards a workload, and compares what is installed with and without that.
func (s *search) checkComponents(ctx context.Context, reserve int) {
	for _, path := range s.workloadSwitches() {
		isOn, _ := s.root.Model.value(path).(bool)
		turned := s.root.Model.set(path, sample.Sample{Value: !isOn, Confidence: sample.Declared})
		if turned == nil || s.budget.rendersAbove(reserve) < 2 {
			continue
		}
		turned.fixed = path
		other, _ := s.avoidRefusals(solution{Model: turned})
		s.examine(ctx, []solution{other}, false)
		on, off := s.root.Model.Trial, other.Model.Trial
		if !isOn {
			on, off = off, on
		}
		s.reportLeftovers(ctx, path, s.seen[on.key()], off)
	}
}

// workloadSwitches lists the values named enabled in the first condition of a file that writes a workload.
func (s *subject) workloadSwitches() (paths []fieldpath.Path) {
	seen := map[string]bool{}
	for _, branch := range s.analysis.Branches {
		file := branch.Template
		writesWorkload := slices.ContainsFunc(s.analysis.Kinds[file], func(kind string) bool { return slices.Contains(workloadKinds, kind) })
		if !writesWorkload || branch.At.File != file || branch.Block.Arm != engine.Then || seen[file.Path] {
			continue
		}
		seen[file.Path] = true
		for _, path := range branch.Condition.Values() {
			if strings.HasPrefix(path.Last().Key, "enable") && !slices.ContainsFunc(paths, path.Equal) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// keptKinds outlive their workload on purpose, or serve without one.
var keptKinds = []string{"PersistentVolumeClaim", "PersistentVolume", "CustomResourceDefinition", "Namespace", "Secret", "Endpoints", "EndpointSlice"}

func (s *search) reportLeftovers(ctx context.Context, path fieldpath.Path, on *observation, off Trial) {
	remaining := s.seen[off.key()]
	if on == nil || remaining == nil {
		return
	}
	var removed []string
	for _, o := range on.objects {
		// A name that other workloads start with is the release's, and not the component's.
		isShared := func(other lint.ObjectName) bool { return isWorkload(other) && strings.HasPrefix(other.Name, o.Name) }
		if isWorkload(o) && !slices.ContainsFunc(remaining.objects, isShared) && namesSection(o.Name, path) {
			removed = append(removed, o.Name)
		}
	}
	isLeft := func(o lint.ObjectName) bool {
		return !isWorkload(o) && !slices.Contains(keptKinds, o.Kind) && slices.ContainsFunc(removed, func(name string) bool { return o.Name == name || strings.HasPrefix(o.Name, name+"-") })
	}
	if !slices.ContainsFunc(remaining.objects, isLeft) {
		return
	}
	s.spend(2 * s.budget.typical)
	r := s.render(ctx, off)
	var first *lint.Finding
	for i, d := range r.Documents {
		for _, o := range d.Objects {
			refersToIt := func(other release.Document) bool {
				return strings.Contains(other.File.Text, o.Name) && len(other.Objects) > 0 && !isLeft(lint.ObjectName{Kind: other.Objects[0].Kind, Name: other.Objects[0].Name})
			}
			if !isLeft(lint.ObjectName{Kind: o.Kind, Name: o.Name}) || !s.isOwn(d.Output.Template.File) || slices.ContainsFunc(r.Documents, refersToIt) {
				continue
			}
			f := lint.Locate(ctx, r.Input, lint.Target{InDocument: true, Document: i, Object: o, Path: fieldpath.Keys("kind")})
			if first != nil {
				first.Relate(f.At.Place, "%s stays too", o)
				continue
			}
			first = &lint.Finding{
				Rule: rules.LeftoverObject, At: f.At, Hint: fmt.Sprintf("Put it under the same condition as %s.", removed[0]),
				Message: fmt.Sprintf("%s is installed although %s is false", o, path),
			}
		}
	}
	if first != nil {
		s.reports = append(s.reports, report{run.Finding{Finding: *first}, off})
	}
}

// noteUnexplored says what the search has not checked.
func (s *search) noteUnexplored() {
	note := func(f lint.Finding) {
		f.Rule = rules.Unexplored
		s.reports = append(s.reports, report{Finding: run.Finding{Finding: f}})
	}
	isAtFault := func(file *source.File) bool {
		return slices.ContainsFunc(s.reports, func(r report) bool {
			return r.IsFatal() && slices.ContainsFunc(r.Places(), func(at source.Place) bool { return isSameFile(at.File, file) })
		})
	}
	for _, part := range s.parts {
		for _, file := range part.Templates {
			if _, writes := s.analysis.Kinds[file]; writes && !s.reach.written[file.Path] && !isAtFault(file) && !strings.HasSuffix(file.Path, "NOTES.txt") {
				note(lint.Finding{
					At: lint.Target{Place: file.Whole()}, Message: "this template never rendered, so nothing in it is checked",
					Hint: "Add a case whose values reach it. The search then starts from that case too.",
				})
			}
		}
	}
	if len(s.unjudged)+s.untried > 0 {
		message := fmt.Sprintf("the budget ended with %d of the experiments not tried, and %d of the possible faults not judged", s.untried, len(s.unjudged))
		note(lint.Finding{Message: message, Hint: "Raise --budget."})
	}
}
