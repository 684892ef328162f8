package explore

import (
	"iter"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/explore/sample"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/symbolic"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
)

// A model is a trial, with the built-in objects that its templates would see. It is never changed.
type model struct {
	Trial
	*chartUnderTest
	// objects holds .Values, .Release and .Capabilities, and ofStart the same without the settings.
	objects, ofStart any
	// fixed is the value that an experiment is about, which the solver must leave alone.
	fixed fieldpath.Path
}

// A solution is a model that was made to reach some places in the templates.
type solution = symbolic.Solution[*model]

var (
	valuesPath      = fieldpath.Keys(symbolic.Values)
	releasePath     = fieldpath.Keys(symbolic.Release)
	versionPath     = fieldpath.Keys(symbolic.Capabilities, "KubeVersion")
	apiVersionsPath = fieldpath.Keys(symbolic.Capabilities, "APIVersions")
)

// newModel takes a trial with no settings, and the values that its case supplies.
func (s *chartUnderTest) newModel(start Trial, supplied map[string]any) *model {
	c := start.Start
	m := &model{Trial: start, chartUnderTest: s, objects: map[string]any{
		symbolic.Values:  sample.Overlay(s.generator.Defaults, supplied),
		symbolic.Release: map[string]any{"Name": c.ReleaseName, "Namespace": c.Namespace, "IsUpgrade": *c.Upgrade, "IsInstall": !*c.Upgrade, "Service": "Helm"},
	}}
	m.putCapabilities()
	m.ofStart = m.objects
	return m
}

func (m *model) putCapabilities() {
	c := m.Case()
	version := "v" + c.KubeVersion.Full + c.KubeVersion.Suffix
	m.objects = put(m.objects, versionPath, map[string]any{"Version": version, "GitVersion": version, "Major": "1", "Minor": strconv.Itoa(c.KubeVersion.Minor)})
	m.objects = put(m.objects, apiVersionsPath, slices.Concat(m.served(c), asList(c.APIVersions)))
}

func asList(words []string) (list []any) {
	for _, word := range words {
		list = append(list, word)
	}
	return list
}

// leftOut is the value with which put removes a key.
var leftOut = new(int)

// put returns data with a value at a path. It copies only what lies on the way.
func put(data any, path fieldpath.Path, value any) any {
	if len(path) == 0 {
		return value
	}
	inner, _ := path[0].Into(data)
	inner = put(inner, path[1:], value)
	if list, isList := data.([]any); isList && path[0].IsIndex {
		list = slices.Clone(list)
		list[path[0].Index] = inner
		return list
	}
	changed := map[string]any{}
	if mapping, _ := data.(map[string]any); mapping != nil {
		changed = maps.Clone(mapping)
	}
	if changed[path[0].Key] = inner; inner == leftOut {
		delete(changed, path[0].Key)
	}
	return changed
}

// Get is for the solver.
func (m *model) Get(path fieldpath.Path) any {
	data, _ := sample.Get(m.objects, path)
	return data
}

func (m *model) value(path fieldpath.Path) any { return m.Get(valuesPath.Join(path...)) }

// apply returns the model with further settings.
func (m *model) apply(settings ...Setting) *model {
	next := *m
	next.Trial = m.with(settings...)
	for _, s := range settings {
		switch s.Input {
		case Value:
			path := valuesPath.Join(s.Path...)
			standard, _ := path.Get(m.ofStart)
			next.objects = put(next.objects, path, sample.Overlay(standard, s.Value))
		case ReleaseName:
			next.objects = put(next.objects, releasePath.Key("Name"), s.Value)
		case Namespace:
			next.objects = put(next.objects, releasePath.Key("Namespace"), s.Value)
		case Upgrade:
			next.objects = put(put(next.objects, releasePath.Key("IsUpgrade"), true), releasePath.Key("IsInstall"), false)
		case KubeVersion, APIVersion:
			next.putCapabilities()
		}
	}
	return &next
}

// set returns the model with a sample at a path, or nil if that has no such place or holds the same already. A path
// into a list or into an earlier sample changes the whole of that.
func (m *model) set(pattern fieldpath.Path, s sample.Sample) *model {
	var path fieldpath.Path
	data := m.Get(valuesPath)
	for i, step := range pattern {
		_, isMap := data.(map[string]any)
		// A lookup by a key that the analysis does not know need not mean the first entry.
		if step == symbolic.Each && isMap && !m.analysis.Values.Find(pattern[:i]).Has(symbolic.Ranged) {
			return nil
		}
		if step = sample.Resolve(step, data); step == symbolic.Each || !step.IsIndex && !isMap && !sample.IsEmpty(data) {
			return nil
		}
		path = append(path, step)
		data, _ = step.Into(data)
	}
	if m.isGiven(path) || reflect.DeepEqual(data, s.Value) {
		return nil
	}
	whole := valueSetting(path, s)
	if i := slices.IndexFunc(m.Settings, func(own Setting) bool {
		return own.Input == Value && len(own.Path) < len(path) && path.HasPrefix(own.Path)
	}); i >= 0 {
		whole = m.Settings[i]
	} else if i := slices.IndexFunc(path, func(step fieldpath.Step) bool { return step.IsIndex }); i >= 0 {
		whole = Setting{Path: path[:i], Sample: sample.Sample{Value: m.value(path[:i]), Confidence: sample.Typed}}
	}
	if len(whole.Path) < len(path) {
		if standard, _ := valuesPath.Join(path...).Get(m.ofStart); s.Value == nil && !path.Last().IsIndex && (standard == nil || slices.Contains(pattern, symbolic.Each)) {
			s.Value = leftOut
		}
		if path.Last().IsIndex && (isScalar(data) != isScalar(s.Value) || !sample.HasShapeOf(data, s.Value) && s.Value != nil) {
			if usage := m.analysis.Values.Find(pattern); usage == nil || usage.Kinds == nil { // else the list may be mixed
				s.Confidence = sample.Guessed
			}
		}
		s = sample.Sample{Value: put(whole.Value, path[len(whole.Path):], s.Value), Confidence: min(whole.Confidence, s.Confidence, sample.Typed), Purpose: max(whole.Purpose, s.Purpose)}
		whole = valueSetting(whole.Path, s)
	}
	return m.apply(whole)
}

// Changes is for the solver.
func (m *model) Changes(path fieldpath.Path, hints []any) iter.Seq[*model] {
	return func(yield func(*model) bool) {
		if !path.HasPrefix(valuesPath) {
			for _, s := range m.otherInputs(path, hints) {
				if !yield(m.apply(s)) {
					return
				}
			}
			return
		}
		if path = path[1:]; len(path) == 0 || m.fixed != nil && m.fixed.HasPrefix(path) {
			return
		}
		for _, s := range m.generator.Candidates(path, hints) {
			if changed := m.set(path, s); changed != nil && !yield(changed) {
				return
			}
		}
	}
}

// otherInputs lists the settings that change a built-in object other than .Values.
func (m *model) otherInputs(path fieldpath.Path, hints []any) (settings []Setting) {
	switch {
	case path.Equal(releasePath.Key("IsUpgrade")), path.Equal(releasePath.Key("IsInstall")):
		return []Setting{inputSetting(Upgrade, "true")}
	case path.Equal(releasePath.Key("Name")):
		return []Setting{inputSetting(ReleaseName, strings.ToLower(m.chart.Name()))}
	case path.Equal(apiVersionsPath):
		// To claim a built-in API that the version lacks would describe no cluster.
		for _, hint := range hints {
			if name, _ := hint.(string); strings.Contains(name, "/") && !m.isBuiltIn(name) {
				settings = append(settings, inputSetting(APIVersion, name))
			}
		}
	case !path.HasPrefix(versionPath):
		return nil
	}
	for _, minor := range m.versions.allowed {
		settings = append(settings, inputSetting(KubeVersion, schema.MinorVersion(minor).String()))
	}
	return settings
}
