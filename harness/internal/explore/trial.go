package explore

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/explore/sample"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// A Setting changes one input of a render.
type Setting struct {
	Input Input
	// Path is that of a value. For an API version it holds the name, and for the other inputs it is empty.
	Path fieldpath.Path
	sample.Sample
	// spelt is the setting as "path=value".
	spelt string
}

// An Input is something that a render depends on. Its text is its name in reports.
type Input string

// The inputs.
const (
	Value       Input = ""
	ReleaseName Input = "release.name"
	Namespace   Input = "release.namespace"
	Upgrade     Input = "release.upgrade"
	KubeVersion Input = "kubeVersion"
	APIVersion  Input = "apiVersions"
)

func valueSetting(path fieldpath.Path, s sample.Sample) Setting {
	return Setting{Value, path, s, path.String() + "=" + sample.JSON(s.Value)}
}

// inputSetting is for anything but a value. An upgrade takes "true".
func inputSetting(input Input, text string) Setting {
	s := Setting{Input: input, Sample: sample.Sample{Value: text, Confidence: sample.Declared}, spelt: string(input) + "=" + text}
	if input == APIVersion {
		s.Path = fieldpath.Keys(text)
	}
	return s
}

func (s Setting) String() string { return s.spelt }

// Text is the value of a setting that holds a string.
func (s Setting) Text() string {
	text, _ := s.Value.(string)
	return text
}

func (s Setting) overlaps(other Setting) bool {
	return s.Input == other.Input && (s.Path.HasPrefix(other.Path) || other.Path.HasPrefix(s.Path))
}

func (s Setting) isMadeUp() bool { return s.Confidence < sample.Declared }

func (s Setting) isSwitch() bool { return s.Input == Value && (s.Value == true || s.Value == false) }

// A Trial is one of the chart's cases with some settings on top, which are in order.
type Trial struct {
	Start    *suite.Case
	Settings []Setting
}

// with returns a trial in which later settings replace those at, above and below their paths.
func (t Trial) with(settings ...Setting) Trial {
	t.Settings = slices.Clone(t.Settings)
	for _, s := range settings {
		t.Settings = append(slices.DeleteFunc(t.Settings, s.overlaps), s)
	}
	slices.SortFunc(t.Settings, func(a, b Setting) int { return cmp.Or(cmp.Compare(a.Input, b.Input), cmp.Compare(a.spelt, b.spelt)) })
	return t
}

func (t Trial) without(unwanted func(Setting) bool) Trial {
	t.Settings = slices.DeleteFunc(slices.Clone(t.Settings), unwanted)
	return t
}

func (t Trial) has(test func(Setting) bool) bool { return slices.ContainsFunc(t.Settings, test) }

func (t Trial) setting(input Input) (found Setting, isSet bool) {
	if i := slices.IndexFunc(t.Settings, func(s Setting) bool { return s.Input == input }); i >= 0 {
		return t.Settings[i], true
	}
	return found, false
}

func (s Setting) equal(other Setting) bool { return s.spelt == other.spelt }

func (t Trial) hasSetting(s Setting) bool { return t.has(s.equal) }

// includes reports whether a trial has all the settings of another.
func (t Trial) includes(other Trial) bool {
	return !other.has(func(s Setting) bool { return !t.has(s.equal) })
}

// key is equal for equal trials.
func (t Trial) key() string { return t.Start.Name + "\n" + t.Start.Config + "\n" + t.String() }

func (t Trial) String() string { return strings.Join(t.conditions(), ", ") }

// conditions spells each setting.
func (t Trial) conditions() []string {
	conditions := []string{}
	for _, s := range t.Settings {
		conditions = append(conditions, s.spelt)
	}
	return conditions
}

// describe names a trial in a message. One render holds many experiments, so it lists only the first.
func (t Trial) describe() string {
	const most = 3
	switch conditions := t.conditions(); {
	case len(conditions) == 0:
		return ""
	case len(conditions) > most:
		return fmt.Sprintf("explored values (%s and %d more)", strings.Join(conditions[:most], ", "), len(conditions)-most)
	}
	return "the values " + t.String()
}

// Case is the case that renders the trial.
func (t Trial) Case() *suite.Case {
	c := *t.Start
	c.Description = t.describe()
	var assignments []values.Assignment
	for _, s := range t.Settings {
		switch s.Input {
		case Value:
			assignments = append(assignments, values.Assignment{Path: s.Path, Value: s.Value})
		case ReleaseName:
			c.ReleaseName = s.Text()
		case Namespace:
			c.Namespace = s.Text()
		case Upgrade:
			c.Upgrade = new(true)
		case KubeVersion:
			c.KubeVersion, _ = schema.ParseVersion(s.Text()) // the search has spelt it
		case APIVersion:
			c.APIVersions = append(slices.Clip(c.APIVersions), s.Text())
		}
	}
	if len(assignments) > 0 {
		c.Overrides.Layers = append(slices.Clip(c.Overrides.Layers), values.Assigned(nil, assignments))
	}
	return &c
}
