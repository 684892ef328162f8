package symbolic

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/Masterminds/sprig/v3"
)

// These two are no functions of templates: what an action writes of a value, and the key of a range's entry.
const (
	printed = "{{}}"
	keyOf   = "range"
)

// evaluated are the functions of Sprig that conditions use, and that cost little whatever their arguments are.
const evaluated = `lower upper title trim trimAll trimPrefix trimSuffix trunc replace contains hasPrefix hasSuffix splitList join
	regexMatch regexFind regexReplaceAll semverCompare quote squote b64enc int int64 float64 atoi add add1 sub mul max min
	kindIs kindOf typeIs typeOf hasKey keys omit pick has list concat without compact uniq`

var sprigFunctions = sync.OnceValue(sprig.GenericFuncMap)

// functions holds all that can be evaluated. Those for YAML need only keep a text, and tell an empty value from a full one.
var functions = sync.OnceValue(func() map[string]any {
	same := func(data any, _ ...any) any { return data }
	indented := func(_ int, text string) string { return text }
	all := map[string]any{
		printed: printedForm, keyOf: firstKey, "toYaml": printedForm, "toJson": printedForm, "tpl": same, "indent": indented, "nindent": indented,
		"toString": func(data any) string { return fmt.Sprint(data) }, "print": fmt.Sprint, "printf": fmt.Sprintf,
		"len":   func(data any) int { return reflect.ValueOf(data).Len() },
		"until": until,
		"eq": func(a any, others ...any) bool {
			return slices.ContainsFunc(others, func(b any) bool { return isEqual(a, b) })
		},
		"ne": func(a, b any) bool { return !isEqual(a, b) },
		"lt": func(a, b float64) bool { return a < b }, "le": func(a, b float64) bool { return a <= b },
		"gt": func(a, b float64) bool { return a > b }, "ge": func(a, b float64) bool { return a >= b },
	}
	for name := range strings.FieldsSeq(evaluated) {
		all[name] = sprigFunctions()[name]
	}
	return all
})

// until is Sprig's, for the counts that a chart has of anything. It tells whether a range over it runs. Sprig counts
// down to a negative number, which no chart means, so that gives nothing here.
func until(count int) ([]any, error) {
	const most = 100
	if count > most {
		return nil, errors.ErrUnsupported
	}
	numbers := []any{}
	for i := range count {
		numbers = append(numbers, float64(i))
	}
	return numbers, nil
}

func firstKey(data any) any {
	if mapping, _ := data.(map[string]any); len(mapping) > 0 {
		return slices.Min(slices.Collect(maps.Keys(mapping)))
	}
	return 0
}

func isEqual(a, b any) bool { return reflect.DeepEqual(asData(a), asData(b)) }

// asData gives a number the type that it has in the values.
func asData(data any) any {
	if number := reflect.ValueOf(data); number.CanInt() {
		return float64(number.Int())
	}
	return data
}

// longestArgument keeps nested calls of replace and printf small.
const longestArgument = 1 << 14

// apply calls a function. Its result is not known if the call fails.
func apply(name string, args []any) (result any, isKnown bool) {
	function := reflect.ValueOf(functions()[name])
	if !function.IsValid() {
		return nil, false
	}
	defer func() { _ = recover() }() // a wrong number or type of arguments
	signature, in := function.Type(), make([]reflect.Value, len(args))
	for i, arg := range args {
		parameter := parameterOf(signature, i)
		if text, _ := arg.(string); len(text) > longestArgument {
			return nil, false
		}
		switch in[i] = reflect.ValueOf(arg); {
		case arg == nil:
			in[i] = reflect.Zero(parameter)
		case parameter.Kind() == reflect.Int || parameter.Kind() == reflect.Float64:
			in[i] = in[i].Convert(parameter)
		}
	}
	out := function.Call(in)
	return out[0].Interface(), len(out) == 1 || out[1].IsNil()
}

func parameterOf(signature reflect.Type, i int) reflect.Type {
	if last := signature.NumIn() - 1; signature.IsVariadic() && i >= last {
		return signature.In(last).Elem()
	} else if i <= last {
		return signature.In(i)
	}
	return reflect.TypeFor[any]()
}

// looseUses says what functions do with an argument that may be of any type. The last entry holds for the rest.
var looseUses = []struct {
	names string
	uses  []Use
}{
	{"eq ne kindIs kindOf typeIs typeOf typeIsLike len list deepEqual", []Use{Inspected}},
	{"lt le gt ge int int64 float64 add add1 sub mul div mod max min addf subf mulf divf floor ceil round", []Use{AsNumber}},
	{"quote squote toString print printf println cat", []Use{AsScalar}},
	{"concat uniq compact sortAlpha rest initial reverse toStrings", []Use{AsList}},
	{"without", []Use{AsList, Inspected}},
	{"has", []Use{Inspected, AsList}},
	{"join", []Use{AsText, AsList | Whole}},
	{"tpl", []Use{AsText | AsTemplate, Inspected}},
	{"omit pick keys values", []Use{AsMap | Whole, Inspected}},
}

var usesByFunction = sync.OnceValue(func() map[string][]Use {
	byName := map[string][]Use{}
	for _, row := range looseUses {
		for name := range strings.FieldsSeq(row.names) {
			byName[name] = row.uses
		}
	}
	return byName
})

var usesByType = map[reflect.Kind]Use{reflect.String: AsText, reflect.Int: AsNumber, reflect.Map: AsMap}

// useOf says what a function does with one of its arguments.
func useOf(name string, i int) Use {
	if uses := usesByFunction()[name]; uses != nil {
		return uses[min(i, len(uses)-1)]
	}
	if name == "fromYaml" || name == "fromYamlArray" {
		return AsText
	}
	if function := sprigFunctions()[name]; function != nil {
		return cmp.Or(usesByType[parameterOf(reflect.TypeOf(function), i).Kind()], Whole)
	}
	return Whole
}
