package symbolic

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
)

// Inputs are those of one render.
type Inputs interface {
	// Get takes Each for the first entry.
	Get(path fieldpath.Path) any
}

// IsTrue says whether a template's if takes some data for true.
func IsTrue(data any) bool {
	isTrue, _ := template.IsTrue(data)
	return isTrue
}

// Truth says whether a condition holds, if that can be known.
func (t *Term) Truth(inputs Inputs) (holds, isKnown bool) {
	e := evaluator{inputs, mostSteps}
	return e.truth(t)
}

// mostSteps bounds one evaluation, since terms share their parts and may hold themselves.
const mostSteps = 4000

type evaluator struct {
	inputs Inputs
	steps  int
}

func (e *evaluator) truth(t *Term) (holds, isKnown bool) {
	if e.steps--; e.steps < 0 {
		return false, false
	}
	switch t.kind {
	case choiceTerm:
		condition, isDecided := e.truth(t.args[0])
		arm := func(result *Term, taken bool) (bool, bool) {
			if result == t.args[0] {
				return taken, true
			}
			return e.truth(result)
		}
		if isDecided && condition {
			return arm(t.args[1], true)
		} else if isDecided {
			return arm(t.args[2], false)
		}
		then, knowsThen := arm(t.args[1], true)
		otherwise, knowsOtherwise := arm(t.args[2], false)
		return then, knowsThen && knowsOtherwise && then == otherwise
	case textTerm:
		isKnown = true
		for _, p := range t.pieces {
			holds, knowsPiece := e.truth(p.shows())
			if holds && knowsPiece {
				return true, true
			}
			isKnown = isKnown && knowsPiece
		}
		return false, isKnown
	default:
		data, isKnown := e.value(t)
		return IsTrue(data), isKnown
	}
}

// shows is the condition under which a piece adds to its text. Even false is a word there.
func (p piece) shows() *Term {
	if p.term.kind == textTerm || p.term.kind == constantTerm && p.term.data != false {
		return and(p.when, p.term)
	}
	return and(p.when, &Term{kind: callTerm, name: printed, args: []*Term{p.term}})
}

func (e *evaluator) value(t *Term) (data any, isKnown bool) {
	if e.steps--; e.steps < 0 {
		return nil, false
	}
	switch t.kind {
	case constantTerm:
		return t.data, true
	case inputTerm:
		return e.inputs.Get(t.path), true
	case choiceTerm:
		condition, isKnown := e.truth(t.args[0])
		if !isKnown {
			return nil, false
		} else if condition {
			return e.value(t.args[1])
		}
		return e.value(t.args[2])
	case callTerm:
		args, isKnown := e.values(t.args)
		if !isKnown {
			return nil, false
		}
		return apply(t.name, args)
	case mergeTerm:
		layers, isKnown := e.values(t.args)
		return merged(layers), isKnown
	case dictTerm:
		own := map[string]any{}
		for _, key := range slices.Sorted(maps.Keys(t.entries)) {
			own[key], _ = e.value(t.entries[key]) // an unknown entry still makes the dict non-empty
		}
		layers, isKnown := e.values(t.args)
		return merged(append([]any{own}, layers...)), isKnown
	case textTerm:
		return e.text(t.pieces)
	default:
		return nil, false
	}
}

func (e *evaluator) values(terms []*Term) (list []any, isKnown bool) {
	list = make([]any, len(terms))
	for i, t := range terms {
		if list[i], isKnown = e.value(t); !isKnown {
			return nil, false
		}
	}
	return list, true
}

func (e *evaluator) text(pieces []piece) (text any, isKnown bool) {
	var written strings.Builder
	for _, p := range pieces {
		runs, isKnown := e.truth(p.when)
		if runs && isKnown {
			text, isKnown = e.value(p.term)
			written.WriteString(printedForm(text))
		}
		if !isKnown {
			return nil, false
		}
	}
	return written.String(), true
}

// printedForm is what an action writes. A list or a map is only told from an empty one, since it may be huge.
func printedForm(data any) string {
	switch data.(type) {
	case nil:
		return ""
	case map[string]any, []any:
		if IsTrue(data) {
			return "entries"
		}
	}
	return fmt.Sprint(data)
}

// merged gives the first layer that is not empty, with the top keys that only later maps have.
func merged(layers []any) (result any) {
	for _, layer := range layers {
		over, isMap := result.(map[string]any)
		under, _ := layer.(map[string]any)
		if isMap && len(under) > 0 {
			both := maps.Clone(under)
			maps.Copy(both, over)
			result = both
		} else if !IsTrue(result) && layer != nil {
			result = layer
		}
	}
	return result
}
