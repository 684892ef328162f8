package explore

import (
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
	"github.com/chartrig/chartrig/harness/internal/run"
)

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
func (s *chartUnderTest) workloadSwitches() (paths []fieldpath.Path) {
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
		s.reports = append(s.reports, report{Finding: run.Finding{Finding: *first}, trigger: off})
	}
}
