package redact

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/snapshot/content"
	"github.com/chartrig/chartrig/harness/internal/snapshot/diff"
)

// secretData returns the Secret's field that a change lies in and the keys below it, or "".
func secretData(change diff.Change) (field, keys string) {
	if parts := dataPath.FindStringSubmatch(change.Label); parts != nil && (strings.HasPrefix(change.Object, "Secret/") || HasSecret(change.Document)) {
		return parts[1], parts[2]
	}
	return "", ""
}

// AddChange learns the secrets that only a change shows: the old values of a Secret, and values whose keys mark them
// as credentials.
func (m *Mask) AddChange(change diff.Change) {
	if field, keys := secretData(change); field != "" {
		m.addField(keys, change.Before, field == "data", true)
	}
	fieldpath.Walk(change.Before, func(_ fieldpath.Path, part any) bool {
		m.addObject(part, true)
		return true
	})
	// The label has the key of a scalar, or the name of the item whose value it is.
	var at fieldpath.Path
	if match := labelKey.FindStringSubmatch(change.Label); match != nil {
		at = fieldpath.Keys(match[1])
	}
	for _, c := range Credentials(at, change.Before) {
		m.add(c.Text, true, true)
	}
	for _, c := range Credentials(at, change.After) {
		m.add(c.Text, true, false)
	}
}

var labelKey = regexp.MustCompile(`([\w./-]*?[\w/-]+)(?:\]\.value|"\]|)$`)

// Change returns a change with placeholders for its credentials and for the values of a Secret. Uses are those at and
// below its path.
func (m *Mask) Change(change diff.Change, uses Uses) diff.Change {
	if m == nil {
		return change
	}
	field, _ := secretData(change)
	shown, _ := change.After.(string)
	change.Before = hideData(nil, change.Before, field != "", oldHidden, func(_ fieldpath.Path, text string) []span {
		// A credential may have moved to another field, and changed on the way. Or a mask may have cut it to pieces.
		if len(uses) > 0 && (change.Action == diff.Removed && looksLikeCredential(text) || strings.Contains(text, content.Masked)) {
			return []span{{0, len(text), true}}
		}
		return m.oldSpans(text, shown, uses, change.Action == diff.Changed)
	})
	change.After = hideData(change.Path, change.After, field != "", newHidden, func(path fieldpath.Path, text string) []span {
		spans := m.spans(text, rareCredentials)
		for _, use := range uses {
			if slices.Equal(use.Path, path) && strings.Contains(text, content.Masked) {
				return []span{{0, len(text), false}}
			}
			if slices.Equal(use.Path, path) || change.Action == diff.Reordered && use.Field == text {
				spans = use.spans(spans, text)
			}
		}
		return spans
	})
	change.Label = replace(change.Label, outside(m.spans(change.Label, rareCredentials), change.Label, change.Object))
	return change
}

// oldSpans finds the credentials in a text from the old side of a change, which has no source map. If an old line
// starts like a new line with a credential, it is taken to have one at the same position.
func (m *Mask) oldSpans(text, after string, uses Uses, sameField bool) []span {
	spans := m.spans(text, rareCredentials)
	for i := range spans {
		spans[i].old = !strings.Contains(after, text[spans[i].start:spans[i].end])
	}
	for _, s := range m.knownSpans(text, allCredentials) {
		if !strings.Contains(after, text[s.start:s.end]) {
			spans = append(spans, s)
		}
	}
	follow := func(newText string, spansOf func(line string) []span) {
		if len(spansOf(newText)) == 0 {
			return
		}
		oldLines := linesOf(text)
		for line := range strings.SplitSeq(newText, "\n") {
			if oldLines[line] {
				continue
			}
			if prefix, suffix, found := around(line, spansOf(line)); found {
				spans = append(spans, spansBetween(text, newText, prefix, suffix, sameField, spans)...)
			}
		}
	}
	for _, use := range uses {
		if sameField || use.Field == text {
			spans = use.spans(spans, text)
		}
		follow(use.Field, func(line string) []span { return use.spans(nil, line) })
	}
	follow(after, func(line string) []span { return m.spans(line, rareCredentials) })
	return spans
}

func linesOf(text string) map[string]bool {
	lines := map[string]bool{}
	for line := range strings.SplitSeq(text, "\n") {
		lines[line] = true
	}
	return lines
}

// around returns what a line has before its first span and after its last.
func around(line string, spans []span) (prefix, suffix string, found bool) {
	if len(spans) == 0 {
		return "", "", false
	}
	first := slices.MinFunc(spans, func(a, b span) int { return a.start - b.start })
	last := slices.MaxFunc(spans, func(a, b span) int { return a.end - b.end })
	return line[:first.start], line[last.end:], true
}

// spansBetween finds what stands between a prefix and a suffix, in those lines of an old text that the new text lacks.
func spansBetween(text, after, prefix, suffix string, sameField bool, known []span) (spans []span) {
	oneLine := sameField && !strings.Contains(strings.TrimSpace(text+after), "\n")
	if strings.TrimSpace(prefix) == "" && !sameField {
		return nil
	}
	afterLines, start := linesOf(after), 0
	for line := range strings.SplitSeq(text, "\n") {
		from := commonPrefix(line, prefix)
		to := len(line) - commonSuffix(line[from:], suffix)
		found := span{start + from, start + to, true}
		start += len(line) + len("\n")
		// Where a known credential lies in between, the rest is some other change.
		if afterLines[line] || slices.ContainsFunc(known, func(s span) bool { return s.start < found.end && found.start < s.end }) {
			continue
		}
		if from < to && (from == len(prefix) || oneLine) {
			spans = append(spans, found)
		}
	}
	return spans
}

func commonPrefix(a, b string) (length int) {
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	return length
}

func commonSuffix(a, b string) (length int) {
	for length < min(len(a), len(b)) && a[len(a)-1-length] == b[len(b)-1-length] {
		length++
	}
	return length
}

// ChangeOfData hides every value of a change. It is for a piece of a Secret's data, which Change would not recognise
// as one.
func (m *Mask) ChangeOfData(change diff.Change) diff.Change {
	if m != nil {
		change.Before, change.After = hideData(nil, change.Before, true, oldHidden, nil), hideData(nil, change.After, true, newHidden, nil)
	}
	return change
}

// hideData copies YAML data. It replaces each scalar of a Secret's data with the placeholder, and hides the spans of
// any other.
func hideData(path fieldpath.Path, data any, inSecret bool, placeholder string, spansOf func(fieldpath.Path, string) []span) any {
	switch data := data.(type) {
	case map[string]any:
		mapping := make(map[string]any, len(data))
		for key, entry := range data {
			mapping[key] = hideData(path.Key(key), entry, inSecret || data["kind"] == "Secret" && slices.Contains(dataFields, key), placeholder, spansOf)
		}
		return mapping
	case []any:
		list := make([]any, len(data))
		for i, item := range data {
			list[i] = hideData(path.Index(i), item, inSecret, placeholder, spansOf)
		}
		return list
	}
	if data == nil || data == "" || data == content.Masked {
		return data
	}
	if inSecret {
		return placeholder
	}
	text := fmt.Sprint(data)
	if spans := spansOf(path, text); len(spans) > 0 {
		return replace(text, spans)
	}
	return data
}
