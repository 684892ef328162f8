package rules

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// UnevenSetting is for the one template that a setting was left out of.
var UnevenSetting = &lint.Rule{
	ID: "uneven-setting", Severity: result.Warning,
	Summary: "A setting reaches all of a chart's objects or pods but one",
	Doc: "This covers the namespace, common labels and annotations, pull secrets, and an init container's securityContext. Among many objects, up to a fifth may be left out. " +
		"It is a note where leaving one out is often meant: for a test, and for where a pod is scheduled. An object that comes whole from the values is left alone.",
	Example: example("uneven-setting"),
	Needs:   lint.NeedsRender,
	Release: func(p *lint.Pass) {
		for _, objects := range objectsByChart(p) {
			checkNamespaces(p, objects)
			checkCommonMetadata(p, objects)
			checkPodSettings(p, objects)
			checkInitContexts(p, objects)
		}
	},
	Confirm: confirmUneven,
}

// confirmUneven withdraws a finding about something that the user has written, or that has a setting of its own.
func confirmUneven(p *lint.TracedPass, f lint.Finding) bool {
	switch {
	case originOfKind(p, f.At.Object).Value != nil:
		return false
	case f.At.Path.Last().Key == "namespace":
		return !comesFromValue(p, f.At)
	case f.At.Path.Parent().Last().IsIndex: // a container
		return p.Origin(p.Offset).Value == nil
	}
	return true
}

// objectsByChart groups the objects of the templates, since each subchart has settings of its own.
func objectsByChart(p *lint.Pass) (groups [][]lint.CaseObject) {
	byChart := map[string][]lint.CaseObject{}
	for _, o := range p.Objects() {
		if name := p.Documents[o.DocumentIndex].Output.Template.Chart; name != "" && o.Kind != "CustomResourceDefinition" {
			byChart[name] = append(byChart[name], o)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byChart)) {
		groups = append(groups, byChart[name])
	}
	return groups
}

// A split sorts some objects by whether a setting has reached them.
type split struct{ reached, missed []lint.CaseObject }

func splitBy(objects []lint.CaseObject, isReached func(lint.CaseObject) bool) (s split) {
	for _, o := range objects {
		if isReached(o) {
			s.reached = append(s.reached, o)
		} else {
			s.missed = append(s.missed, o)
		}
	}
	return s
}

// exceptions lists those that are missed, if they are few and at least some others are reached. Tests do not count against that.
func (s split) exceptions(p *lint.Pass, leastReached int) []lint.CaseObject {
	missed := slices.DeleteFunc(slices.Clone(s.missed), func(o lint.CaseObject) bool { return isTest(p, o) })
	if len(s.reached) < leastReached || len(missed) > max(1, len(s.reached)/4) {
		return nil
	}
	return s.missed
}

func (s split) report(p *lint.Pass, o lint.CaseObject, path fieldpath.Path, what string, isOftenMeant bool) *lint.Finding {
	others := s.reached[0].String()
	if len(s.reached) > 1 {
		others += fmt.Sprintf(" and %d more", len(s.reached)-1)
	}
	f := p.ReportField(o, path, fmt.Sprintf("lacks %s, which reaches %s,", what, others), "Write it here as the other templates do.")
	if isOftenMeant || isTest(p, o) {
		f.Severity = result.Note
	}
	return f
}

var clusterWideKind = regexp.MustCompile(`^Cluster|Class$|^SecurityContextConstraints$`)

func checkNamespaces(p *lint.Pass, objects []lint.CaseObject) {
	objects = slices.DeleteFunc(slices.Clone(objects), func(o lint.CaseObject) bool {
		isCommon := slices.Contains(commonKinds[o.Group()], o.Kind) && !clusterWideKind.MatchString(o.Kind)
		return o.APIKind != nil && !o.APIKind.Namespaced || o.APIKind == nil && o.Namespace == "" && !isCommon
	})
	counts := map[string]int{}
	for _, o := range objects {
		counts[o.Namespace]++
	}
	for _, common := range slices.Sorted(maps.Keys(counts)) {
		if common == "" || counts[common]*2 <= len(objects) {
			continue
		}
		// An object that names a third namespace is meant to be there.
		s := splitBy(objects, func(o lint.CaseObject) bool {
			return o.Namespace == common || o.Namespace != "" && o.Namespace != p.Namespace
		})
		for _, o := range s.exceptions(p, 3) {
			path := fieldpath.Keys("metadata", "namespace")
			// A monitor's template mostly writes a namespace only when it is given one of its own.
			f := s.report(p, o, path, "the namespace "+common, common == p.Namespace && !o.IsBuiltIn(o.Kind))
			if common == p.Namespace {
				f.Message = fmt.Sprintf("%s is left out in %s, although %d other objects of the chart have it", path, o, len(s.reached))
				f.Hint = "helm install fills it in, but the output of helm template goes to whatever namespace is current.\n" + f.Hint
			}
			if label := fieldpath.Keys("metadata", "labels", "namespace"); o.Value(label) == common {
				f.RelateField(o.At(label), "it stands under labels here")
			}
			f.RelateField(s.reached[0].At(path), "another object gets it here")
		}
	}
}

var commonMetadata = regexp.MustCompile(`(?i)^(?:global\.\w*?|common|global)(labels|annotations)$|^(?:extra|additional|custom)?(labels)$`)

// checkCommonMetadata goes by the keys of each setting that says, by its name, that it is for all objects.
func checkCommonMetadata(p *lint.Pass, objects []lint.CaseObject) {
	for _, given := range settingsOf(p, objects[0]) {
		entries, _ := given.data.(map[string]any)
		if len(entries) == 0 {
			continue
		}
		match := commonMetadata.FindStringSubmatch(given.inChart.String())
		if match == nil || strings.Contains(strings.ToLower(given.path.Last().Key), "pod") {
			continue
		}
		field := fieldpath.Keys("metadata", strings.ToLower(match[1]+match[2]))
		s := splitBy(objects, func(o lint.CaseObject) bool {
			have, _ := o.Value(field).(map[string]any)
			return !slices.ContainsFunc(slices.Collect(maps.Keys(entries)), func(key string) bool { return have[key] == nil })
		})
		for _, o := range s.exceptions(p, 2) {
			relateSetting(p, s.report(p, o, field, given.path.String(), false), given.path)
		}
	}
}
