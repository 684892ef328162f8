package assert

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// decoders are the steps of a path that lead into a string. JSONPath takes no bare word in brackets, so none of them
// can be mistaken for a key.
var decoders = map[string]func(text string) ([]embedded, *decodeError){
	"[fromYaml]": fromYAML,
	"[fromJson]": fromJSON,
	"[b64dec]":   fromBase64,
}

// An embedded is data that a string holds.
type embedded struct {
	data any
	// line finds a path in the string, from 1. It is nil if the string's lines say nothing about the data.
	line func(fieldpath.Path) int
}

// A decodeError is a value that a decoder cannot read.
type decodeError struct {
	message string
	field   fieldpath.Path
	line    int
}

func (e *decodeError) Error() string { return e.message }

// malformed quotes the parser's complaint, since that may repeat a part of a Secret, and reports hide what is quoted.
func malformed(format, complaint string, line int) *decodeError {
	return &decodeError{message: fmt.Sprintf("is not %s: line %d: %s", format, line, show(complaint)), line: line}
}

// fromYAML gives each document that is not empty, or else null. It refuses a scalar: nearly any text is one, and every
// key would seem to be absent from it.
func fromYAML(text string) ([]embedded, *decodeError) {
	var documents []embedded
	for _, part := range manifest.Split(text) {
		above := strings.Count(text[:part.Offset], "\n")
		d := manifest.ParseWhole(part.Text[:min(len(part.Text), len(text)-part.Offset)]) // without a newline that Split adds
		if d.Err != nil {
			return nil, malformed("YAML", d.Err.Message, above+d.Err.At.Line())
		}
		switch d.Data.(type) {
		case nil:
		case map[string]any, []any:
			documents = append(documents, embedded{d.Data, func(path fieldpath.Path) int { return above + d.Find(path).Start().Line }})
		default:
			return nil, &decodeError{message: "holds no map or list in YAML, but " + show(part.Text[:len(part.Text)-1]), line: above + 1}
		}
	}
	if documents == nil {
		return []embedded{{}}, nil
	}
	return documents, nil
}

func fromJSON(text string) ([]embedded, *decodeError) {
	if fault, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage))); ok {
		return nil, malformed("JSON", fault.Error(), 1+strings.Count(text[:max(fault.Offset-1, 0)], "\n"))
	}
	var data any
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&data) // it is valid
	return []embedded{{data, func(path fieldpath.Path) int { return manifest.ParseWhole(text).Find(path).Start().Line }}}, nil
}

func fromBase64(text string) ([]embedded, *decodeError) {
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return nil, &decodeError{message: "is not Base64: " + show(text)}
	}
	return []embedded{{data: string(data)}}, nil
}

// An enclosure is the string that a match lies in.
type enclosure struct {
	// name is the path up to and with the last decoder.
	name string
	// field is the outermost string, and line finds a match's path in it.
	field fieldpath.Path
	line  func(fieldpath.Path) int
}

// name spells a path of the data that the match lies in, from the top of the document.
func (m match) name(path fieldpath.Path) string {
	text := path.String()
	switch {
	case m.within == nil:
		return text
	case text == "" || text[0] == '[':
		return m.within.name + text
	}
	return m.within.name + "." + text
}

// place turns such a path, and a line of the text there, into a field of the document and a line of that.
func (m match) place(path fieldpath.Path, line int) (fieldpath.Path, int) {
	switch {
	case m.within == nil:
		return path, line
	case m.within.line == nil:
		return m.within.field, 0
	}
	return m.within.field, m.within.line(path)
}

// findInside decodes a matched string, and follows the rest of a path in what it holds.
func (m match) findInside(decoder string, rest *query) ([]match, error) {
	var documents []embedded
	var fault *decodeError
	if text, isText := m.value.(string); isText {
		documents, fault = decoders[decoder](text)
	} else {
		fault = &decodeError{message: "is " + show(m.value) + ", and " + decoder + " needs a string"}
	}
	if fault != nil {
		fault.message = query{text: m.name(m.path)}.String() + " " + fault.message
		fault.field, fault.line = m.place(m.path, fault.line)
		return nil, fault
	}
	var matches []match
	for _, d := range documents {
		within := &enclosure{m.name(m.path) + decoder, m.path, d.line}
		if m.within != nil {
			within.field = m.within.field
			within.line = func(fieldpath.Path) int {
				_, line := m.place(m.path, 0)
				return line
			}
		}
		found, err := rest.findWithin(KubernetesContent(d.data), within)
		if err != nil {
			return nil, err
		}
		matches = append(matches, found...)
	}
	return matches, nil
}

// compileWithDecoders is compile for a path that may lead into strings. One that is JSONPath as a whole stays so.
func compileWithDecoders(text string) (query, error) {
	q, err := compile(text)
	if err == nil {
		return q, nil
	}
	for at := range len(text) {
		for decoder := range decoders {
			after, found := strings.CutPrefix(text[at:], decoder)
			if !found {
				continue
			}
			start, unreadable := compile(text[:at])
			if unreadable != nil { // the word is quoted, or lies in a filter
				continue
			}
			rest, err := compileWithDecoders("$" + after)
			return query{text: text, compiled: start.compiled, decoder: decoder, rest: &rest}, err
		}
	}
	return q, err
}
