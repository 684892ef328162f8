package secret

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/diff"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// secretData returns the Secret's field that a change lies in and the keys below it, or "".
func secretData(change diff.Change) (field, keys string) {
	if parts := dataPath.FindStringSubmatch(change.Label); parts != nil && (strings.HasPrefix(change.Object, "Secret/") || Holds(change.Document)) {
		return parts[1], parts[2]
	}
	return "", ""
}

// AddChange learns the values that a change takes out of a Secret, and the credentials that go with a removed part.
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
	for _, c := range Credentials(nil, change.Before) {
		if passwordKey.MatchString(keyOf(c.Path, nil)) || c.Path.Last().Key == "value" || c.inURL {
			m.add(c.Text, true, true)
		}
	}
}

// Change returns a change that says of a credential, or of a Secret's value, only that it came, went or is
// another. The uses are those at and below its path.
func (m *Mask) Change(change diff.Change, uses Uses) diff.Change {
	if m == nil {
		return change
	}
	field, _ := secretData(change)
	shown, _ := change.After.(string)
	change.Before = hideData(nil, change.Before, field != "", oldHidden, func(_ fieldpath.Path, text string) []span {
		return m.oldSpans(text, shown, uses, change.Action == diff.Changed)
	})
	change.After = hideData(change.Path, change.After, field != "", newHidden, func(path fieldpath.Path, text string) []span {
		spans := m.spans(text, anywhere)
		for _, use := range uses {
			if slices.Equal(use.Path, path) || change.Action == diff.Reordered && use.Field == text {
				spans = use.spans(spans, text)
			}
		}
		return spans
	})
	change.Label = replace(change.Label, outside(m.spans(change.Label, anywhere), change.Label, change.Object))
	return change
}

// oldSpans finds the credentials in a text from the old side, which has no source map. So it takes what the new
// side shows for a guide: a line that starts like one with a credential has one in the same place.
func (m *Mask) oldSpans(text, after string, uses Uses, sameField bool) []span {
	spans := m.spans(text, anywhere)
	for _, s := range m.spans(text, wordsToo) {
		if !strings.Contains(after, text[s.start:s.end]) {
			spans = append(spans, s)
		}
	}
	for _, use := range uses {
		if sameField || use.Field == text {
			spans = use.spans(spans, text)
		}
		for line := range strings.SplitSeq(use.Field, "\n") {
			hiddenNow := use.spans(nil, line)
			if len(hiddenNow) == 0 || slices.Contains(strings.Split(text, "\n"), line) {
				continue
			}
			first := slices.MinFunc(hiddenNow, func(a, b span) int { return a.start - b.start })
			last := slices.MaxFunc(hiddenNow, func(a, b span) int { return a.end - b.end })
			spans = append(spans, counterparts(text, use.Field, line[:first.start], line[last.end:], sameField, spans)...)
		}
	}
	return spans
}

// counterparts finds, in the lines of an old text that the new one lacks, what stands between a prefix and a suffix.
func counterparts(text, after, prefix, suffix string, sameField bool, known []span) (spans []span) {
	oneLine := sameField && !strings.Contains(strings.TrimSpace(text+after), "\n")
	if strings.TrimSpace(prefix) == "" && !sameField {
		return nil
	}
	afterLines, start := strings.Split(after, "\n"), 0
	for line := range strings.SplitSeq(text, "\n") {
		from := commonPrefix(line, prefix)
		to := len(line) - commonSuffix(line[from:], suffix)
		found := span{start + from, start + to, true}
		start += len(line) + len("\n")
		// Where a known credential lies in between, the rest is some other change.
		if slices.Contains(afterLines, line) || slices.ContainsFunc(known, func(s span) bool { return s.start < found.end && found.start < s.end }) {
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

// ChangeOfData is Change for a piece of a Secret's data that does not say where it is from.
func (m *Mask) ChangeOfData(change diff.Change) diff.Change {
	if m != nil {
		change.Before, change.After = hideData(nil, change.Before, true, oldHidden, nil), hideData(nil, change.After, true, newHidden, nil)
	}
	return change
}

// hideData copies YAML data. Each scalar of a Secret's data becomes the stand-in, and any other loses its spans.
func hideData(path fieldpath.Path, data any, inSecret bool, standIn string, spansOf func(fieldpath.Path, string) []span) any {
	switch data := data.(type) {
	case map[string]any:
		table := make(map[string]any, len(data))
		for key, entry := range data {
			table[key] = hideData(path.Key(key), entry, inSecret || data["kind"] == "Secret" && slices.Contains(dataFields, key), standIn, spansOf)
		}
		return table
	case []any:
		list := make([]any, len(data))
		for i, item := range data {
			list[i] = hideData(path.Index(i), item, inSecret, standIn, spansOf)
		}
		return list
	}
	if data == nil || data == "" {
		return data
	}
	if inSecret {
		return standIn
	}
	text := fmt.Sprint(data)
	if spans := spansOf(path, text); len(spans) > 0 {
		return replace(text, spans)
	}
	return data
}
