package secret

import (
	"regexp"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/source"
)

var (
	keyInLine = regexp.MustCompile(`["']?([\w./-]+)["']?(?::[ \t]*|=)`)
	flowValue = regexp.MustCompile(`^(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'|\[[^\]]*\]|[^,}]*)`)
	// opensText matches a line whose value is the lines below it.
	opensText = regexp.MustCompile(`([\w./-]+)["']?:[ \t]*([|>][-+0-9]*|["'].*)?[ \t]*$`)
)

// writtenSpans finds the credentials on a line of a file by their keys. The file need not parse.
func (m *Mask) writtenSpans(at source.Place) (spans []span) {
	line := at.LineText()
	if match := opensText.FindStringSubmatch(parentLine(at)); match != nil && !isExpression(line) {
		content := strings.TrimLeft(line, " \t-")
		if (match[2] != "" || !keyInLine.MatchString(content)) && isCredential(match[1], content) {
			return []span{{start: len(line) - len(content), end: len(line)}}
		}
	}
	for _, match := range keyInLine.FindAllStringSubmatchIndex(line, -1) {
		before, key, written := line[:match[0]], line[match[2]:match[3]], line[match[1]:]
		if isExpression(before) {
			break
		}
		if strings.ContainsAny(before, "{[") {
			written = flowValue.FindString(written)
		} else if !strings.HasPrefix(written, `"`) && !strings.HasPrefix(written, "'") {
			written, _, _ = strings.Cut(written, " #")
		}
		written = strings.TrimRight(written, " \t")
		text := strings.Trim(written, `"'`)
		if isExpression(text) || strings.HasPrefix(written, "{") && strings.Contains(written, ":") || strings.Trim(text, "|>-+[]{}") == "" || text == "null" {
			continue
		}
		if known := m.known[text]; isCredential(key, text) || key == "value" && known != nil && known.credential || m.hasPathTo(key) && known != nil {
			spans = append(spans, span{start: match[1], end: match[1] + len(written)})
		}
	}
	return spans
}

// CredentialKeyIn returns the first key in a text, such as that of --set, that names a credential, or "".
func CredentialKeyIn(text string) string {
	for _, match := range keyInLine.FindAllStringSubmatch(text, -1) {
		if passwordKey.MatchString(match[1]) {
			return match[1]
		}
	}
	return ""
}

// hasPathTo reports whether the path of some credential ends in a key.
func (m *Mask) hasPathTo(key string) bool {
	for path := range m.paths {
		if path == key || strings.HasSuffix(path, "."+key) {
			return true
		}
	}
	return false
}

// parentLine is the nearest line above that is indented less, or that a list item stands under.
func parentLine(at source.Place) string {
	isItem := func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "- ") }
	for number := at.Line() - 1; number >= 1; number-- {
		above := at.File.At(number, 1)
		line := above.LineText()
		if strings.TrimSpace(line) != "" && (above.Indent() < at.Indent() || above.Indent() == at.Indent() && isItem(at.LineText()) && !isItem(line)) {
			return line
		}
	}
	return ""
}
