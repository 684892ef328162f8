package snapshot

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Canonical writes YAML data in the one form that snapshots use: block style, sorted keys, two spaces,
// and no line folded. Equal data gives equal text, and the text reads back as that data.
func Canonical(data any) string {
	var w writer
	w.value(data, 0, "")
	return w.String()
}

// Show writes one value for a diff. A string with several lines is always a block, to be read and not parsed.
func Show(data any) string {
	w := writer{forReading: true}
	w.value(data, 0, "")
	return strings.TrimSuffix(w.String(), "\n")
}

type writer struct {
	strings.Builder
	forReading bool
}

func (w *writer) pad(depth int) {
	for range depth {
		w.WriteString("  ")
	}
}

// leadingKeys come first in an object, where people look for them. The last of them leads.
var leadingKeys = [...]string{"name", "metadata", "kind", "apiVersion"}

func rank(key string) int { return -slices.Index(leadingKeys[:], key) }

// value writes data after a key's colon (after is ":"), after a list's dash ("-") or at the top ("").
func (w *writer) value(data any, depth int, after string) {
	// open starts an entry. The first one after a dash shares its line.
	open := func(i int) {
		switch {
		case i == 0 && after == "-":
			w.WriteString(" ")
			return
		case i == 0 && after == ":":
			w.WriteString("\n")
		}
		w.pad(depth)
	}
	if mapping, ok := data.(map[string]any); ok && len(mapping) > 0 {
		keys := slices.AppendSeq(make([]string, 0, len(mapping)), maps.Keys(mapping))
		slices.SortFunc(keys, func(a, b string) int { return cmp.Or(rank(a)-rank(b), strings.Compare(a, b)) })
		for i, key := range keys {
			open(i)
			w.key(key, depth)
			w.value(mapping[key], depth+1, ":")
		}
		return
	}
	if list, ok := data.([]any); ok && len(list) > 0 {
		for i, item := range list {
			open(i)
			w.WriteString("-")
			w.value(item, depth+1, "-")
		}
		return
	}
	if after != "" {
		w.WriteString(" ")
	}
	w.scalar(data, max(depth, 1))
	w.WriteString("\n")
}

func (w *writer) key(key string, depth int) {
	const longestSimpleKey = 1000 // YAML allows 1024 characters before the colon
	text := oneLine(key)
	if key == "<<" {
		text = `"<<"`
	}
	if len(text) > longestSimpleKey {
		w.WriteString("? " + text + "\n")
		w.pad(depth)
		text = ""
	}
	w.WriteString(text)
	w.WriteString(":")
}

func (w *writer) scalar(data any, depth int) {
	switch data := data.(type) {
	case nil:
		w.WriteString("null")
	case map[string]any:
		w.WriteString("{}")
	case []any:
		w.WriteString("[]")
	case string:
		switch {
		case !strings.Contains(data, "\n") || strings.TrimSpace(data) == "":
			w.WriteString(oneLine(data))
		case fitsBlock(data) || w.forReading:
			w.block(data, depth)
		default:
			w.quotedLines(data, depth)
		}
	default:
		fmt.Fprint(w, data)
	}
}

var (
	// plainAmount matches the likes of 500m and 1.2.3, which start as numbers do but are none.
	plainAmount = regexp.MustCompile(`^\d+(?:\.\d+)?(?:[KMGTP]i|[kmshMG]|%)$|^\d+\.\d+\.\d+(?:[-.][\w.-]*\w)?$`)
	typedWords  = []string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}
)

func oneLine(text string) string {
	if isPlainText(text) || text != "" && text[0] <= '9' && plainAmount.MatchString(text) {
		return text
	}
	return strconv.Quote(text) // Go's escapes are all YAML's too
}

// isPlainText accepts printable ASCII that starts as a word, a path or a flag does, and that YAML reads as text.
func isPlainText(text string) bool {
	word := strings.TrimPrefix(strings.TrimPrefix(text, "-"), "-")
	if word == "" || !unicode.IsLetter(rune(word[0])) && text[0] != '_' && text[0] != '/' {
		return false
	}
	for _, c := range []byte(text) {
		if c < ' ' || c > '~' || c == '#' {
			return false
		}
	}
	return !strings.Contains(text, ": ") && !strings.HasSuffix(text, ":") && !strings.HasSuffix(text, " ") &&
		(len(text) > len("false") || !slices.Contains(typedWords, strings.ToLower(text)))
}

// fitsBlock says no to what a block scalar cannot hold, and to what editors and Git would tidy away.
func fitsBlock(text string) bool {
	return !strings.Contains(text, " \n") && !strings.Contains(text, "\t\n") && !strings.HasSuffix(text, "\n\n") &&
		!strings.HasSuffix(text, " ") && !strings.HasSuffix(text, "\t") &&
		!strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsPrint(r) })
}

func (w *writer) block(text string, depth int) {
	w.WriteString("|")
	if strings.ContainsAny(text[:1], " \t\n") {
		w.WriteString("2")
	}
	text, endsLine := strings.CutSuffix(text, "\n")
	if !endsLine {
		w.WriteString("-")
	}
	for line := range strings.SplitSeq(text, "\n") {
		w.WriteString("\n")
		if line != "" {
			w.pad(depth)
			w.WriteString(line)
		}
	}
}

// quotedLines keeps one line of the string to a line of the file, so that a diff stays small.
func (w *writer) quotedLines(text string, depth int) {
	w.WriteString(`"`)
	for line := range strings.Lines(text) {
		w.WriteString("\\\n")
		w.pad(depth)
		if line[0] == ' ' {
			w.WriteString(`\`)
		}
		quoted := strconv.Quote(line)
		w.WriteString(quoted[1 : len(quoted)-1])
	}
	w.WriteString(`"`)
}
