package redact

import (
	"cmp"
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

// sourceLineSpans finds the credentials on a line of a file by their keys. The file need not parse.
func (m *Mask) sourceLineSpans(at source.Place) (spans []span) {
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
		if key == "value" {
			key = cmp.Or(nameNear(at), key)
		}
		if isCredential(key, text) || m.known[text] != nil && m.keys[key] {
			spans = append(spans, span{start: match[1], end: match[1] + len(written)})
		}
	}
	return spans
}

var nameEntry = regexp.MustCompile(`\bname["']?:\s*["']?([\w.-]+)`)

// nameNear finds the name that a "value" belongs to, on its line or on the one before.
func nameNear(at source.Place) string {
	for _, line := range []string{at.LineText(), at.File.At(at.Line()-1, 1).LineText()} {
		for _, match := range nameEntry.FindAllStringSubmatch(line, -1) {
			if passwordKey.MatchString(match[1]) || ambiguousKey.MatchString(match[1]) {
				return match[1]
			}
		}
	}
	return ""
}

// CredentialKeyIn returns a key of a text such as that of --set, if the text holds a credential, or else "".
func CredentialKeyIn(text string) string {
	for _, match := range keyInLine.FindAllStringSubmatch(text, -1) {
		if passwordKey.MatchString(match[1]) || len(keyedSpans(text)) > 0 {
			return match[1]
		}
	}
	return ""
}

// parentLine is the nearest line above that is indented less, or that a list item stands under.
func parentLine(at source.Place) string {
	isItem := func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "- ") }
	own := at.LineText()
	// The bound keeps the cost of a finding in a huge map constant.
	const furthest = 200
	for number := at.Line() - 1; number >= max(at.Line()-furthest, 1); number-- {
		line := at.File.At(number, 1).LineText()
		if strings.TrimSpace(line) != "" && (indentOf(line) < indentOf(own) || indentOf(line) == indentOf(own) && isItem(own) && !isItem(line)) {
			return line
		}
	}
	return ""
}

// indentOf counts a tab as eight spaces, which is about how its author saw it.
func indentOf(line string) int {
	const tab = 8
	indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	return len(indent) + (tab-1)*strings.Count(indent, "\t")
}
