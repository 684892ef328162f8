package engine

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
)

// traceMutation records in the lineages the changes that a function is about to make to its first argument.
func traceMutation(f *function, args []value) {
	switch f.name {
	case "set":
		args[0].from.setEntry(args[1], args[2].from)
	case "merge", "mustMerge", "mergeOverwrite", "mustMergeOverwrite":
		merged := maps.Clone(as[map[string]any](args[0]))
		for _, other := range args[1:] {
			merged = mergeLineage(merged, args[0].from, other, strings.HasSuffix(f.name, "Overwrite"))
		}
	}
}

// mergeLineage follows a merge on a copy of the map, and returns that copy.
func mergeLineage(into map[string]any, from *lineage, other value, overwrite bool) map[string]any {
	if into == nil {
		into = map[string]any{}
	}
	for key, added := range as[map[string]any](other) {
		existing, isMap := into[key].(map[string]any)
		if _, addsMap := added.(map[string]any); isMap && addsMap && len(existing) > 0 {
			into[key] = mergeLineage(maps.Clone(existing), from.key(key), value{data: added, from: other.from.key(key)}, overwrite)
		} else if overwrite || !truth(into[key]) {
			into[key] = added
			from.set(key, other.from.key(key))
			from.placeKey(key, other.from.placeOfKey(key))
		}
	}
	return into
}

// derive works out the lineage of a function's result from that of its arguments. Own marks the call
// itself, and unrepeatable is set if Helm would not repeat the result.
func (x *executor) derive(f *function, args []value, result any, own mark, unrepeatable *Event) *lineage {
	if found := x.deriveStructure(f, args, result, own); found != nil {
		return found
	}
	// Functions such as default, ternary and required return an argument as it is; the last one is the piped one.
	if f.body.Type().NumOut() > 0 && f.body.Type().Out(0) == anyType || f.name == "toString" {
		for _, argument := range slices.Backward(args) {
			if argument.from != nil && x.isResult(argument.data, result) {
				return argument.from
			}
		}
	}
	for _, argument := range slices.Backward(args) {
		if m := argument.from.summary(); m.value != nil {
			own.value = m.value
			break
		}
	}
	text, isText := result.(string)
	own.derived = &derivation{args: slices.Clone(args), result: text, oneWay: f.hashes, unrepeatable: unrepeatable}
	if f.encodesJSON && text != "" { // data that holds itself has no JSON
		own.derived.encoded = args[0].from.snapshot(args[0].data, &ownedPlace{own.at, own.owner})
	}
	derived := &lineage{whole: own}
	if isText && len(args) > 0 && unrepeatable == nil {
		derived.marks = deriveText(f.name, args, text, own)
	}
	return derived
}

// isResult reports whether an argument equals a function's result.
func (x *executor) isResult(argument, result any) bool {
	given, isMap := x.asMap(argument)
	returned, returnsMap := x.asMap(result)
	isOneMap := isMap && returnsMap && identify(given) == identify(returned)
	if !isOneMap && len(given) == len(returned) && reflect.TypeOf(argument) == reflect.TypeOf(result) {
		x.reads.rerun.noteWhole(argument)
		x.reads.rerun.noteWhole(result)
	}
	return reflect.DeepEqual(argument, result)
}

func (x *executor) deriveStructure(f *function, args []value, result any, own mark) *lineage {
	built := &lineage{whole: own}
	addItem := func(from *lineage) { built.setPart(fieldpath.Step{Index: len(built.parts), IsIndex: true}, from) }
	addItems := func(list value) {
		if v := reflect.ValueOf(list.data); v.Kind() == reflect.Slice {
			for i := range v.Len() {
				addItem(list.from.index(i))
			}
		}
	}
	switch strings.ToLower(strings.TrimPrefix(f.name, "must")) {
	case "dict":
		for i := 0; i+1 < len(args); i += 2 {
			built.setEntry(args[i], args[i+1].from)
		}
	case "list", "tuple":
		for _, item := range args {
			addItem(item.from)
		}
	case "append", "push":
		addItems(args[0])
		addItem(args[1].from)
	case "prepend":
		addItem(args[1].from)
		addItems(args[0])
	case "concat":
		for _, list := range args {
			addItems(list)
		}
	case "deepcopy", "pick", "omit":
		return args[0].from.clone(0)
	case "set", "unset", "merge", "mergeoverwrite":
		return args[0].from
	case "slice":
		if len(args) > 1 && reflect.ValueOf(result).Kind() == reflect.Slice && reflect.ValueOf(args[1].data).CanInt() {
			for i := range reflect.ValueOf(result).Len() {
				addItem(args[0].from.index(int(number(args[1])) + i))
			}
			return built
		}
		return nil
	case "first":
		return args[0].from.index(0)
	case "last":
		return args[0].from.index(reflect.ValueOf(args[0].data).Len() - 1)
	case "dig":
		found := args[len(args)-1]
		for _, key := range all[string](args[:len(args)-2]) {
			data, present := as[map[string]any](found)[key]
			if !present {
				return args[len(args)-2].from
			}
			found = value{data: data, from: found.from.key(key)}
		}
		return found.from
	case "get":
		return deriveGet(f, args)
	case "fromyaml", "fromyamlarray", "fromjson", "fromjsonarray":
		text := as[string](args[0])
		marks := args[0].from.marksOf(text)
		if before := decodedJSON(text, marks, result); before != nil {
			return before
		}
		return decoded(x.cache(), text, marks)
	case "toyaml", "toyamlpretty":
		built.whole, built.marks = args[0].from.summary(), args[0].from.encodedMarks(x.cache(), fmt.Sprint(result))
	default:
		return nil
	}
	return built
}

// deriveGet serves both Sprig's get and .Files.Get.
func deriveGet(f *function, args []value) *lineage {
	if len(args) == 2 {
		return args[0].from.key(as[string](args[1]))
	}
	if len(args) == 1 && f.receiver != nil && f.receiver.files != nil {
		if file := f.receiver.files(as[string](args[0])); file != nil {
			return &lineage{marks: wholeFile(file)}
		}
	}
	return nil
}

// clone copies a lineage, so that changes to a copied value leave the original's alone.
func (l *lineage) clone(depth int) *lineage {
	const deepest = 8 // parts can lead back to the root context, which holds everything
	if l == nil || depth > deepest {
		return l
	}
	copied := *l
	copied.parts, copied.keys = nil, maps.Clone(l.keys)
	for step, part := range l.parts {
		copied.setPart(step, part.clone(depth+1))
	}
	return &copied
}

// deriveText lines a string function's result up with its arguments. It returns nil where it cannot.
func deriveText(function string, args []value, result string, own mark) []mark {
	subject := args[len(args)-1]
	text, _ := subject.data.(string)
	switch {
	case function == "indent" || function == "nindent":
		own.derived = constant
		return indented(text, subject.from.marksOf(text), as[int](args[0]), len(function)-len("indent"), own)
	case text != "" && len(result) <= len(text) && strings.Contains(text, result) && function != "printf":
		start := strings.Index(text, result)
		return appendRange(nil, subject.from.marksOf(text), start, start+len(result), 0)
	}
	// What lies between the arguments that are found comes from those that are not.
	between := own
	between.derived = &derivation{result: result, oneWay: own.derived.oneWay}
	var marks []mark
	offset := 0
	for _, argument := range args {
		part := fmt.Sprint(argument.data)
		found := strings.Index(result[offset:], part)
		if argument.from == nil || part == "" || argument.from.marks == nil && argument.from.whole.value == nil || found < 0 {
			between.derived.args = append(between.derived.args, argument)
			continue
		}
		if found > 0 {
			marks = appendShifted(marks, []mark{between}, offset)
		}
		marks = appendRange(marks, argument.from.marksOf(part), 0, len(part), offset+found)
		offset += found + len(part)
	}
	if marks != nil && offset < len(result) {
		marks = appendShifted(marks, []mark{between}, offset)
	}
	for _, argument := range args {
		if text, _ := argument.data.(string); marks == nil && strings.Contains(text, "\n") && strings.Count(text, "\n") == strings.Count(result, "\n") {
			marks = lineByLine(text, argument.from.marksOf(text), result)
		}
	}
	return marks
}
