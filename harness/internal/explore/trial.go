package explore

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
)

// A Setting gives one path a value.
type Setting struct {
	Path       fieldpath.Path
	Value      any
	Confidence Confidence
}

// A Confidence says how sure it is that a chart should accept a value.
type Confidence int

// The confidences, from the least.
const (
	// guessed has only the shape of the default.
	guessed Confidence = iota
	// typed is a sample of the Kubernetes type that the value lands in, or that its name is known for.
	typed
	// documented is an example from the comments in values.yaml.
	documented
	// declared is a boolean, a count, or a word that the chart or its schema names.
	declared
)

// JSON spells the value.
func (s Setting) JSON() string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s.Value) // values are decoded JSON
	return strings.TrimSpace(text.String())
}

func (s Setting) String() string { return s.Path.String() + "=" + s.JSON() }

// A Trial is one render's settings, in the order of their paths, and its Kubernetes minor version or 0.
type Trial struct {
	Settings  []Setting
	KubeMinor int
}

// with returns a trial in which later settings replace those at, above and below their paths.
func (t Trial) with(settings ...Setting) Trial {
	t.Settings = slices.Clone(t.Settings)
	for _, s := range settings {
		t.Settings = append(slices.DeleteFunc(t.Settings, func(other Setting) bool { return other.Path.HasPrefix(s.Path) || s.Path.HasPrefix(other.Path) }), s)
	}
	slices.SortFunc(t.Settings, func(a, b Setting) int { return strings.Compare(a.Path.String(), b.Path.String()) })
	return t
}

// key is equal for equal trials.
func (t Trial) key() string { return fmt.Sprint(t.Settings, t.KubeMinor) }

// confidence is that of the trial's least sure setting.
func (t Trial) confidence() Confidence {
	least := declared
	for _, setting := range t.Settings {
		least = min(least, setting.Confidence)
	}
	return least
}

// conditions spells a trial as "path=value".
func (t Trial) conditions() []string {
	conditions := []string{}
	for _, s := range t.Settings {
		conditions = append(conditions, s.String())
	}
	if t.KubeMinor != 0 {
		conditions = append(conditions, fmt.Sprintf("kubeVersion=1.%d", t.KubeMinor))
	}
	return conditions
}
