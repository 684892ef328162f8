package symbolic

import (
	"regexp"
	"slices"
	"strings"
)

// A Destination is the field in which a value is printed, as far as the text around the action tells.
type Destination struct {
	// Kind is that of the object, or "" if a value decides it.
	Kind string
	// Keys lead to the field, without the steps into lists. AnyKey stands for one that an action prints.
	Keys []string
	// IsItem says that the value is one item of the list there.
	IsItem bool
	// IsBlock says that it starts a line, and IsShared that the template writes entries of its own beside it.
	IsBlock, IsShared bool
	// IsEncoded says that it goes through toYaml or toJson.
	IsEncoded bool
}

// AnyKey is in no template's text.
const AnyKey = "\x00"

// A cursor follows the structure of a file's output by its indentation. It reads both arms of each condition.
type cursor struct {
	kind string
	keys []openKey
	// isBegun says that the document has a key.
	isBegun bool
	line    string
	// waiting holds the values of the present line. They land only if nothing else follows on it.
	waiting []printing
	steps   int
	// These are about the whole file.
	kinds   []string
	hasKeys bool
}

// An openKey is one that later lines may lie below.
type openKey struct {
	name   string
	indent int
	// isEmpty says that nothing lies below it yet, isText that a block of text does, and isList that items do.
	isEmpty, isText, isList bool
	// dash is the indentation of those items.
	dash int
}

type printing struct {
	usage *Usage
	format
}

// A format is what the functions around a term do to its text.
type format struct {
	indent               int
	isEncoded, isTrimmed bool
}

// keepsText are the functions that hand on their last argument as it is, for all that its type is concerned.
var keepsText = []string{"quote", "squote", "toString", "tpl", "trim", "trimSuffix", "trunc", "int", "int64", "lower", "upper", "print"}

func (w *walker) findDestinations(output *Term) {
	c := &cursor{}
	w.trace(c, output, format{})
	c.write("\n", 0)
	if c.hasKeys {
		w.Kinds[w.template] = c.kinds
	}
}

func (w *walker) trace(c *cursor, t *Term, f format) {
	if c.steps++; c.steps > mostStepsInFile {
		return
	}
	switch {
	case t.kind == textTerm:
		for _, p := range t.pieces {
			if text, isText := p.term.text(); isText {
				c.write(text, f.indent)
			} else {
				w.trace(c, p.term, f)
			}
		}
	case t.kind == inputTerm:
		if u := w.usageOf(t, w.template.Whole()); u != nil {
			c.waiting = append(c.waiting, printing{u, f})
		}
		c.line += AnyKey
	case t.kind == choiceTerm && t.alternatives <= mostAlternatives:
		w.trace(c, t.args[1], f)
		w.trace(c, t.args[2], f)
	case f.isEncoded && t.decodedText(0) != nil: // whose lines come out much as they went in
		w.trace(c, t.decodedText(0), format{indent: f.indent})
	case t.kind == mergeTerm, t.isCall("concat") && f.isEncoded, t.kind == dictTerm && len(t.args) > 0:
		for _, layer := range t.args {
			w.trace(c, layer, f)
		}
	case t.isCall("indent", "nindent") && len(t.args) == 2:
		spaces, _ := t.args[0].data.(int)
		spaces = min(max(spaces, 0), 100)
		if t.name == "nindent" && !f.isTrimmed {
			c.write("\n", f.indent)
		}
		if !f.isTrimmed {
			c.write(strings.Repeat(" ", spaces), 0)
		}
		f.isTrimmed = false
		f.indent += spaces
		w.trace(c, t.args[1], f)
	case t.isCall("toYaml", "toJson") && len(t.args) == 1:
		f.isEncoded = true
		w.trace(c, t.args[0], f)
	case t.isCall(keepsText...) && len(t.args) > 0:
		f.isTrimmed = t.name == "trim" && t.args[0].isCall("indent", "nindent")
		w.trace(c, t.args[len(t.args)-1], f)
	case t.isCall("omit") && len(t.args) > 0:
		w.trace(c, t.args[0], f)
	default:
		c.line += AnyKey
	}
}

// decodedText returns the text that fromYaml has made a map of, also where more is merged into that, or nil.
func (t *Term) decodedText(depth int) *Term {
	var results []*Term
	switch {
	case depth > deepestTerm/2:
	case t.isCall("fromYaml") && len(t.args) == 1 && t.args[0].kind == textTerm:
		return t.args[0]
	case t.kind == choiceTerm:
		results = t.args[1:]
	case t.kind == mergeTerm:
		results = t.args
	}
	for _, result := range results {
		if text := result.decodedText(depth + 1); text != nil {
			return text
		}
	}
	return nil
}

func (c *cursor) write(text string, indent int) {
	for {
		line, rest, isEnded := strings.Cut(text, "\n")
		if c.line += line; !isEnded {
			return
		}
		c.endLine()
		c.line, c.waiting = strings.Repeat(" ", indent), nil
		text = rest
	}
}

// yamlLine takes a line apart into its indentation, its dashes, its key and its value.
var yamlLine = regexp.MustCompile(`^( *)((?:-(?: +|$))*)(?:["']?([\w./\x00-]+)["']?:(?: +|$))?(.*?)(?: +#.*)?\s*$`)

func (c *cursor) endLine() {
	match := yamlLine.FindStringSubmatch(strings.TrimRight(c.line, "\r"))
	if match == nil || strings.TrimSpace(c.line) == "" || strings.HasPrefix(match[4], "#") {
		return
	}
	indent, isItem, key, value := len(match[1]), match[2] != "", match[3], match[4]
	if strings.HasPrefix(c.line, "---") {
		c.kind, c.keys, c.isBegun = "", nil, false
		return
	}
	isValue := strings.Trim(value, AnyKey+`"' `) == ""
	isBlock := key == "" && !isItem && isValue
	c.closeKeys(indent, isItem, isBlock)
	parent := openKey{isEmpty: !c.isBegun}
	c.isBegun = c.isBegun || key != ""
	if last := len(c.keys) - 1; last >= 0 {
		if parent = c.keys[last]; parent.isText {
			return
		}
		c.keys[last].isEmpty = false
		if isItem {
			c.keys[last].isList, c.keys[last].dash = true, indent
		}
	}
	if key == "kind" && len(c.keys) == 0 && !isValue {
		c.kind = strings.Trim(value, `"'`)
		c.kinds = append(c.kinds, c.kind)
	}
	c.hasKeys = c.hasKeys || key != ""
	if strings.Contains(key, AnyKey) {
		key = AnyKey
	}
	if isText := strings.HasPrefix(value, "|") || strings.HasPrefix(value, ">"); key != "" {
		c.keys = append(c.keys, openKey{name: key, indent: indent + len(match[2]), isEmpty: value == "", isText: isText})
	} else if isText && isItem {
		c.keys = append(c.keys, openKey{indent: indent, isText: true})
	}
	if isValue && value != "" {
		c.record(Destination{IsItem: isItem && key == "" || isBlock && parent.isList && indent > parent.dash, IsBlock: isBlock, IsShared: isBlock && !parent.isEmpty}, key == AnyKey)
	}
}

// closeKeys drops the keys that a line does not lie below. A block that follows an empty key is meant for that key,
// even if its indentation is wrong.
func (c *cursor) closeKeys(indent int, isItem, isBlock bool) {
	if last := len(c.keys) - 1; last >= 0 && isBlock && c.keys[last].isEmpty {
		return
	}
	c.keys = slices.DeleteFunc(c.keys, func(key openKey) bool {
		return key.indent > indent || key.indent == indent && key.name == "" || key.indent == indent && !isItem && (!isBlock || !key.isList || key.dash != indent)
	})
}

func (c *cursor) record(destination Destination, printsKey bool) {
	const mostDestinations = 8
	destination.Kind = c.kind
	for _, key := range c.keys {
		destination.Keys = append(destination.Keys, key.name)
	}
	if printsKey { // which may be a value too
		c.waiting = c.waiting[max(len(c.waiting)-1, 0):]
	}
	for _, p := range c.waiting {
		destination.IsEncoded = p.isEncoded
		isSame := func(other Destination) bool {
			return slices.Equal(other.Keys, destination.Keys) && other.IsEncoded == destination.IsEncoded
		}
		if len(p.usage.Destinations) < mostDestinations && !slices.ContainsFunc(p.usage.Destinations, isSame) {
			p.usage.Destinations = append(p.usage.Destinations, destination)
		}
	}
}
