package engine

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/escaping"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
)

// An Input is something that went into a stretch of output, through however many functions.
type Input struct {
	// Value is a path in the values, and Text one of the forms that its content has taken on the way.
	Value fieldpath.Path
	Text  string
	// Call is set instead for a function whose result Helm would not repeat.
	Call *Event
}

// A derivation is a call whose result cannot be lined up with its arguments, such as one of b64enc. A mark
// names one place and one value, and this keeps all the rest.
type derivation struct {
	args   []value
	result string
	// oneWay says that the result does not give the arguments away.
	oneWay       bool
	unrepeatable *Event
	// encoded is the lineage of the data, where the result is its JSON.
	encoded *lineage

	inputs   []derivedInput
	resolved bool
}

type derivedInput struct {
	Input
	// transformed says that the result does not show the text, so all of it stands for the value.
	transformed bool
}

// derivedFrom is the derivation of a text from one stretch of another.
func derivedFrom(text string, marks []mark, start, end int, result string) *derivation {
	stretch := value{data: text[start:end], from: &lineage{marks: appendRange(nil, marks, start, end, 0)}}
	return &derivation{args: []value{stretch}, result: result}
}

// constant is the derivation of text that comes from no argument, such as the spaces of indent.
var constant = &derivation{resolved: true}

// Inputs lists what went into a stretch of output. Without a trace it knows of nothing.
func (o *Output) Inputs(start, end int) []Input {
	if o.resolving != nil {
		o.resolving.Lock()
		defer o.resolving.Unlock()
	}
	return distinct(inputsOfText(o.Text[start:end], appendRange(nil, o.marks, start, end, 0)))
}

func inputsOfText(text string, marks []mark) (inputs []Input) {
	for i, m := range marks {
		end := len(text)
		if i+1 < len(marks) {
			end = min(marks[i+1].start, end)
		}
		part := strings.TrimSpace(text[min(m.start, end):end])
		switch {
		case part == "":
		case m.derived != nil:
			inputs = m.derived.appendInputs(inputs, part)
		case m.value != nil:
			inputs = append(inputs, Input{Value: m.value, Text: part})
		}
	}
	return inputs
}

// appendInputs adds what went into one part of the result.
func (d *derivation) appendInputs(to []Input, part string) []Input {
	d.resolve()
	for _, input := range d.inputs {
		switch _, shown := escaping.Find(input.Text, part); {
		case input.Call != nil || shown:
			to = append(to, input.Input)
		case input.transformed || strings.Contains(input.Text, part):
			to = append(to, Input{Value: input.Value, Text: part})
		}
	}
	return to
}

func (d *derivation) resolve() {
	if d.resolved {
		return
	}
	d.resolved = true
	var given []Input
	if d.unrepeatable != nil {
		given = append(given, Input{Call: d.unrepeatable})
	}
	for _, argument := range d.args {
		given = appendInputsOf(given, argument, map[identity]bool{})
	}
	for _, input := range distinct(given) {
		if input.Call != nil {
			d.inputs = append(d.inputs, derivedInput{Input: input})
		} else if !d.oneWay {
			escaped, shown := escaping.Find(input.Text, d.result)
			d.inputs = append(d.inputs, derivedInput{input, !shown})
			if shown && escaped != input.Text {
				d.inputs = append(d.inputs, derivedInput{Input: Input{Value: input.Value, Text: escaped}})
			}
		}
	}
}

// appendInputsOf goes through all that a value holds. Seen holds the maps on the way, since one may hold itself.
func appendInputsOf(to []Input, v value, seen map[identity]bool) []Input {
	if v.from == nil || v.data == nil {
		return to
	}
	switch data := reflect.ValueOf(v.data); {
	case data.Type().ConvertibleTo(mapType):
		mapping, _ := data.Convert(mapType).Interface().(map[string]any)
		if seen[identify(mapping)] {
			return to
		}
		seen[identify(mapping)] = true
		for _, key := range slices.Sorted(maps.Keys(mapping)) {
			to = appendInputsOf(to, value{data: mapping[key], from: v.from.key(key)}, seen)
		}
		return to
	case data.Kind() == reflect.Slice:
		for i := range data.Len() {
			to = appendInputsOf(to, value{data: data.Index(i).Interface(), from: v.from.index(i)}, seen)
		}
		return to
	}
	text := fmt.Sprint(v.data)
	return append(to, inputsOfText(text, v.from.marksOf(text))...)
}

var mapType = reflect.TypeFor[map[string]any]()

func distinct(inputs []Input) []Input {
	type key struct {
		value, text string
		call        *Event
	}
	seen := map[key]bool{}
	return slices.DeleteFunc(inputs, func(input Input) bool {
		k := key{input.Value.String(), input.Text, input.Call}
		repeated := seen[k]
		seen[k] = true
		return repeated
	})
}

// An argumentWalk visits the data that Inputs may go through for some marks.
type argumentWalk struct {
	visit       func(data any)
	lineages    map[*lineage]bool
	derivations map[*derivation]bool
}

func (w argumentWalk) marks(marks []mark) {
	for i := range marks {
		w.derivation(marks[i].derived)
	}
}

func (w argumentWalk) derivation(d *derivation) {
	if d == nil || w.derivations[d] {
		return
	}
	w.derivations[d] = true
	for _, argument := range d.args {
		w.visit(argument.data)
		w.lineage(argument.from)
	}
}

func (w argumentWalk) lineage(l *lineage) {
	if l == nil || w.lineages[l] {
		return
	}
	w.lineages[l] = true
	w.derivation(l.whole.derived)
	w.marks(l.marks)
	for _, part := range l.parts {
		w.lineage(part)
	}
}
