// Package explore derives values from a chart itself, and searches for those that break it.
package explore

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
)

// A Setting gives one path a value.
type Setting struct {
	Path  fieldpath.Path
	Value any
	Basis Basis
}

// A Basis is the reason to think that a chart should accept a value.
type Basis int

// The bases, from the surest.
const (
	// Vocabulary is a boolean, a count, or a word that the chart or its schema names.
	Vocabulary Basis = iota
	// Documented is an example from the comments in values.yaml.
	Documented
	// Typed is a sample of the Kubernetes type that the value lands in, or that its name is known for.
	Typed
	// Guessed has only the shape of the default.
	Guessed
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

// Key is equal for equal trials.
func (t Trial) Key() string { return fmt.Sprint(t.Settings, t.KubeMinor) }

// An Observation is what came of a trial.
type Observation struct {
	Coverage *engine.Coverage
	// Refusal is the message with which the chart or its schema turned the values down.
	Refusal string
	// Broken says that there are no objects, through a refusal or a fault.
	Broken bool
	// Faults holds the findings that are no notes as true, and the notes as false, by a key that is the
	// same wherever the fault shows.
	Faults map[string]bool
	// Input has the objects, unless it is broken.
	Input rules.Input
}

// landing returns the schema of the place where the probe for a path ended up, or nil.
func (o *Observation) landing(s Setting) (found *schema.Schema, field string) {
	mark := probeMark(s.Path)
	for _, d := range o.Input.Documents {
		if !strings.Contains(d.File.Text, mark) {
			continue
		}
		for _, object := range d.Objects {
			var best fieldpath.Path
			fieldpath.Walk(object.Data, func(path fieldpath.Path, value any) bool {
				if value == mark && (best == nil || path.String() < best.String()) {
					best = slices.Clone(path)
				}
				return true
			})
			if isCollection(s.Value) && best != nil {
				// An entry that is printed by itself, as a name is, says nothing of the type of the whole.
				if !best.Last().IsIndex && best.Last().Key != mark {
					continue
				}
				best = best.Parent()
			}
			if schema := o.Input.Cluster.Kind(object.Type()).Schema().At(best); best != nil && schema != nil {
				return schema, best.Last().Key
			}
		}
	}
	return nil, ""
}
