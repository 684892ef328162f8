package sample

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/symbolic"
	"github.com/chartrig/chartrig/harness/internal/yamldata"
)

// Entries come in pairs, since many faults of indentation and of separators show only from the second on.
var entryNames = []string{"one", "two"}

const deepestSample = 12

func hashOf(path fieldpath.Path) uint32 {
	hash := fnv.New32a()
	hash.Write([]byte(path.String()))
	return hash.Sum32()
}

// mark is a valid name that no other path gets.
func mark(path fieldpath.Path) string { return fmt.Sprintf("sample-%04x", hashOf(path)>>16) }

var anyMark = regexp.MustCompile(`sample-[0-9a-f]{4}|SAMPLE_[0-9A-F]{4}`)

// HasMark reports whether a text holds a word that was made up.
func HasMark(text string) bool { return anyMark.MatchString(text) }

// ShareMark reports whether two texts hold a word that was made up for the same value.
func ShareMark(a, b string) bool {
	return slices.ContainsFunc(anyMark.FindAllString(a, -1), func(word string) bool { return strings.Contains(b, word) })
}

// build makes up data of a shape. Entry counts the entries that come before it in a list, from which it must differ.
func (v *value) build(s shape, entry int) (any, Confidence) {
	switch {
	case len(v.path) > deepestSample:
		return mark(v.path), Guessed
	case s == boolean:
		return true, Typed
	case s == number:
		return v.buildNumber(entry), Typed
	case s == text:
		return v.buildText(entry)
	case s == mapping && len(v.usage.Fields()) > 0:
		return v.buildStruct(entry)
	case v.usage.Step(symbolic.Each) != nil && (!v.usage.Has(symbolic.Whole) || v.field == nil):
		return v.buildEntries(s)
	}
	data, confidence := v.buildWhole(s, entry)
	if items, _ := data.([]any); len(v.usage.Step(symbolic.Each).Fields()) > 0 {
		for i, item := range items {
			read, _ := v.describe(v.path.Join(symbolic.Each)).buildStruct(i)
			items[i] = Overlay(read, item)
		}
	}
	return data, confidence
}

// buildPart makes up a value inside another.
func (v *value) buildPart(step fieldpath.Step, entry int) (any, Confidence) {
	part := v.describe(v.path.Join(step))
	if words := part.words(); len(words) > 0 && !part.usage.Has(symbolic.AsScalar) || len(part.enum()) > 0 {
		return words[0].Value, Typed
	}
	if asked := part.askedShape(); asked != noShape {
		return part.build(asked, entry)
	}
	data, _ := part.build(part.guessedShape(), entry)
	return data, Guessed
}

// buildStruct gives a map the fields that the templates read, but not those that they take to be optional.
func (v *value) buildStruct(entry int) (any, Confidence) {
	data, confidence := map[string]any{}, Typed
	if v.usage.Has(symbolic.Whole) {
		if whole, own := v.buildWhole(mapping, entry); own >= Typed || v.known(mapping, entry) != nil {
			data, _ = whole.(map[string]any)
			confidence = own
		} else {
			confidence = Shaped // it may need fields that no template looks at
		}
	}
	fields := slices.DeleteFunc(v.usage.Fields(), func(key string) bool {
		// An item that is switched off would hide all its other fields.
		return data[key] != nil || v.usage.Step(fieldpath.Step{Key: key}).Has(symbolic.Tested) && key != "enabled" && key != "name"
	})
	if len(fields)+len(data) == 0 {
		fields = v.usage.Fields()[:1]
	}
	for _, key := range fields {
		var own Confidence
		data[key], own = v.buildPart(fieldpath.Step{Key: key}, entry)
		confidence = min(confidence, own)
	}
	return data, confidence
}

// buildEntries is for a list or a map that the templates go through.
func (v *value) buildEntries(s shape) (any, Confidence) {
	items, byKey, confidence := []any{}, map[string]any{}, Typed
	for i, name := range entryNames {
		item, own := v.buildPart(symbolic.Each, i)
		confidence = min(confidence, own)
		byKey[mark(v.path)+"-"+name] = item
		if i == 0 || JSON(item) != JSON(items[0]) { // many lists refuse an exact twin
			items = append(items, item)
		}
	}
	if s == mapping {
		return byKey, confidence
	}
	return items, confidence
}

// buildWhole is for a list or a map that the templates hand on without a look inside.
func (v *value) buildWhole(s shape, entry int) (any, Confidence) {
	manifest := func(entry int) any {
		return map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": mark(v.path) + "-" + entryNames[entry]}}
	}
	hasField := v.shapeOfField() == s && v.field != nil && (!v.destination.IsShared || v.suitsName(v.field))
	switch {
	case v.isManifest() && s == mapping:
		return manifest(entry), Typed
	case hasField && (s == list || v.field.IsMap() || !v.destination.IsShared):
		if data := v.ofField(v.field, v.fieldName, 0); !IsEmpty(data) {
			return v.personal(data, entry), Typed
		}
	case hasField: // further fields of a struct, and only the user knows which
		return map[string]any{mark(v.path): "first"}, Shaped
	}
	if known := v.known(s, entry); known != nil {
		return v.personal(known, entry), Shaped
	}
	if s == list {
		return []any{mark(v.path) + "-one", mark(v.path) + "-two"}, Shaped
	}
	return map[string]any{mark(v.path) + "-one": "first", mark(v.path) + "-two": "second"}, Shaped
}

// known returns the sample of a shape that the value's name stands for, or nil.
func (v *value) known(s shape, entry int) any {
	for _, name := range []string{v.name(), v.fieldName} {
		for _, known := range allByName(name) {
			if items, _ := known.([]any); name == v.name() && v.path.Last() == symbolic.Each {
				if known = nil; len(items) > 0 {
					known = items[entry%len(items)]
				}
			}
			if shapeOf(known) == s {
				return known
			}
		}
	}
	return nil
}

// personal gives a general sample names of its own, since several values may go into one list or map.
func (v *value) personal(data any, entry int) any {
	own := mark(v.path) + strings.Repeat("x", entry)
	spelt := strings.NewReplacer("sample-", own+"-", "/sample/", "/"+own+"/", "SAMPLE_", strings.ToUpper(strings.ReplaceAll(own, "-", "_"))+"_").Replace(JSON(data))
	var renamed any
	if yaml.Unmarshal([]byte(spelt), &renamed) != nil {
		return yamldata.Copy(data)
	}
	return renamed
}

var (
	portName     = regexp.MustCompile(`(?:^p|[a-z_]P|_p)orts?$|^portNumber$`)
	nodePortName = regexp.MustCompile(`(?i)nodePorts?$`)
)

func (v *value) names() []string { return []string{v.fieldName, v.name(), v.path.Parent().Last().Key} }

func (v *value) isPort() bool {
	return slices.ContainsFunc(v.names()[:2], portName.MatchString) || strings.HasSuffix(v.names()[2], "orts")
}

func (v *value) port(entry int) float64 {
	if slices.ContainsFunc(v.names(), nodePortName.MatchString) {
		return float64(30000 + int(hashOf(v.path)%2700) + entry)
	}
	return float64(20000 + int(hashOf(v.path)%9000) + entry)
}

func (v *value) buildNumber(entry int) any {
	if v.isPort() {
		return v.port(entry)
	}
	for _, known := range []any{v.example, v.known(number, entry)} {
		if shapeOf(known) == number {
			return known
		}
	}
	return 2.0
}

var placeholder = regexp.MustCompile(`[<>$*{\s]|\.\.\.|(?i:x\.x|xxx)`)

func (v *value) buildText(entry int) (any, Confidence) {
	if s := cmp.Or(v.shapeOfField(), shapeOf(byName(v.fieldName))); v.destination.IsBlock && s != text {
		data, confidence := v.buildWhole(cmp.Or(ifCollection(s), mapping), entry)
		written, _ := yaml.Marshal(data) // it is decoded JSON
		if confidence < Typed {
			confidence = Guessed
		}
		return string(written), confidence
	}
	if v.field != nil && (len(v.field.Enum) > 0 || v.field.Format == "quantity") {
		return v.ofField(v.field, v.fieldName, 0), Typed
	}
	example, _ := v.example.(string)
	if example != "" && !placeholder.MatchString(example) && entry == 0 {
		return example, Typed
	}
	if word, isKnown := v.known(text, entry).(string); isKnown {
		return strings.Replace(word, "sample", mark(v.path)+strings.Repeat("x", entry), 1), Typed
	}
	return mark(v.path) + strings.Repeat("x", entry), Typed
}
