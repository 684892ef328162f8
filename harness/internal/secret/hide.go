package secret

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/chartrig/chartrig/harness/internal/diff"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
)

const (
	// shortest is the length below which a value would also match parts of the words around it.
	shortest = 4
	// telling is how much of its start gives a long value away in a message that cuts it short.
	telling = 24
)

var dataPath = regexp.MustCompile(`^(?:items\[[^\]]*\]\.)?(data|stringData)\b(.*)`)

// hide replaces the credentials in a text or, if it is about a Secret's data, all values and their lines.
// A value that public also shows is a name, and stays.
func (m *Mask) hide(text string, aboutData bool, public string) string {
	if text == "" {
		return ""
	}
	var found []value
	look := func(v value) {
		quoted := strconv.Quote(v.text[:min(len(v.text), len(text))])
		for _, spelling := range []string{v.text, quoted[1 : len(quoted)-1], strings.ReplaceAll(v.text, "'", "''")} {
			if len(spelling) >= shortest && strings.Contains(text, spelling[:min(len(spelling), telling)]) && !strings.Contains(public, spelling) {
				found = append(found, value{text: spelling, old: v.old})
			}
		}
	}
	for _, v := range m.values {
		// Every spelling starts with the letters that the value starts with.
		start := v.text[:min(len(v.text), shortest)]
		if (v.credential || aboutData) && (strings.Contains(text, start) || strings.ContainsFunc(start, isBoundary)) {
			look(v)
		}
		if aboutData && strings.Contains(v.text, "\n") {
			for line := range strings.Lines(v.text) {
				look(value{text: strings.TrimSpace(line)})
			}
		}
	}
	slices.SortStableFunc(found, func(a, b value) int { return cmp.Or(len(b.text)-len(a.text), strings.Compare(a.text, b.text)) })
	for _, v := range found {
		text = v.replaceIn(text)
	}
	return text
}

func isBoundary(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// replaceIn replaces the value where it stands whole or is cut short, and is no part of a longer word.
func (v value) replaceIn(text string) string {
	var out strings.Builder
	done := 0
	for from := 0; ; {
		start := strings.Index(text[from:], v.text[:min(len(v.text), telling)])
		if start < 0 {
			return out.String() + text[done:]
		}
		start += from
		end := start
		for end < len(text) && end-start < len(v.text) && text[end] == v.text[end-start] {
			end++
		}
		joined := func(at int) bool { return at > 0 && at < len(text) && inName(text[at-1]) && inName(text[at]) }
		whole := end-start == len(v.text) || strings.HasPrefix(text[end:], "…")
		if from = start + 1; whole && (len(v.text) >= telling || !joined(start) && !joined(end)) {
			out.WriteString(text[done:start] + map[bool]string{true: oldHidden, false: hidden}[v.old])
			done, from = end, end
		}
	}
}

func inName(b byte) bool { return b == '-' || b == '_' || b < unicode.MaxASCII && !isBoundary(rune(b)) }

// Finding hides what a finding quotes.
func (m *Mask) Finding(f *result.Finding) {
	if m == nil || len(m.values) == 0 {
		return
	}
	// A finding with no object is about a document that does not parse, or about the values.
	aboutData := dataPath.MatchString(f.Path) && strings.HasPrefix(f.Object, "Secret/") || f.Object == "" && f.Severity == result.Error
	for _, text := range []*string{&f.Message, &f.Hint, &f.Source} {
		*text = m.hide(*text, aboutData, f.Object+" "+f.Path)
	}
}

// quoted matches the keys of a path, which stay, and the strings that an assertion shows, which may be cut short.
var quoted = regexp.MustCompile(`[\w\]]\["(?:[^"\\]|\\.)*"\]|"(?:[^"\\…]|\\.)*["…]`)

// Assertion hides what a failed assertion found and expected. The document is the one that it is about, or nil.
func (m *Mask) Assertion(a *result.Assertion, about *manifest.Document) {
	if m == nil {
		return
	}
	aboutData := holds(about) && (a.Path == "" || a.Path == "items" || dataPath.MatchString(a.Path) || wholeItem.MatchString(a.Path))
	if aboutData {
		a.Message = quoted.ReplaceAllStringFunc(a.Message, func(match string) string {
			if match[0] != '"' || match == `""` {
				return match
			}
			return hidden
		})
	}
	a.Message = m.hide(a.Message, aboutData, a.Object+" "+a.Path)
}

var wholeItem = regexp.MustCompile(`^items\[[^\]]*\]$`)

// secretData returns the Secret's field that a change lies in and the keys below it, or "".
func secretData(change diff.Change) (field, keys string) {
	if parts := dataPath.FindStringSubmatch(change.Label); parts != nil && (strings.HasPrefix(change.Object, "Secret/") || holds(change.Document)) {
		return parts[1], parts[2]
	}
	return "", ""
}

// AddChange learns the values that a change takes out of a Secret.
func (m *Mask) AddChange(change diff.Change) {
	if field, keys := secretData(change); field != "" {
		m.addField(keys, change.Before, field == "data", true)
	}
	fieldpath.Walk(change.Before, func(_ fieldpath.Path, part any) bool {
		for _, field := range dataFields {
			if manifest.Text(part, "kind") == "Secret" {
				m.addField("", manifest.Get(part, field), field == "data", true)
			}
		}
		return true
	})
}

// Change returns a change that says of a Secret's value only that it came, went or is another.
func (m *Mask) Change(change diff.Change) diff.Change {
	if m == nil {
		return change
	}
	field, _ := secretData(change)
	change.Before, change.After = m.data(change.Before, field != "", oldHidden), m.data(change.After, field != "", newHidden)
	change.Label = m.hide(change.Label, false, change.Object)
	return change
}

// ChangeOfData is Change for a piece of a Secret's data that does not say where it is from.
func (m *Mask) ChangeOfData(change diff.Change) diff.Change {
	if m != nil {
		change.Before, change.After = m.data(change.Before, true, oldHidden), m.data(change.After, true, newHidden)
	}
	return change
}

// data copies YAML data, with the stand-in for each scalar of a Secret's data.
func (m *Mask) data(data any, inSecret bool, standIn string) any {
	switch data := data.(type) {
	case map[string]any:
		table := make(map[string]any, len(data))
		for key, entry := range data {
			table[key] = m.data(entry, inSecret || data["kind"] == "Secret" && slices.Contains(dataFields, key), standIn)
		}
		return table
	case []any:
		list := make([]any, len(data))
		for i, item := range data {
			list[i] = m.data(item, inSecret, standIn)
		}
		return list
	case string:
		if !inSecret || data == "" {
			return m.hide(data, false, "")
		}
	}
	if inSecret && data != nil {
		return standIn
	}
	return data
}

// Condition words a "path=value" whose value is hidden.
func Condition(path string) string { return path + "=" + hidden }

// HideAlike hides, among the conditions of a chart's cases, every value of a path that one case hides.
// Otherwise a value that all cases share would seem to tell those with a Secret from the rest.
func HideAlike[K comparable](conditions map[K]map[string]bool) map[K]map[string]bool {
	paths := map[string]bool{}
	for _, each := range conditions {
		for condition := range each {
			if path, isHidden := strings.CutSuffix(condition, "="+hidden); isHidden {
				paths[path] = true
			}
		}
	}
	for _, each := range conditions {
		for condition := range each {
			if path, text, _ := strings.Cut(condition, "="); paths[path] && !slices.Contains([]string{hidden, `""`, "null", "[]", "{}"}, text) {
				delete(each, condition)
				each[Condition(path)] = true
			}
		}
	}
	return conditions
}

// Setting hides the given values in the text of a flag such as --set.
func Setting(text string, secrets []string) string {
	m := &Mask{}
	for _, secret := range secrets {
		m.add("password", secret, false)
	}
	return m.hide(text, false, "")
}
