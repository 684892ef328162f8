package manifest

import (
	"encoding/json"
	"regexp"
	"strings"
)

// A Part is the text of one document within a file.
type Part struct {
	Offset int
	Text   string
}

// Split cuts a plain file into its documents: YAML with "---" lines, or JSON objects in a row, as jq prints them.
func Split(text string) []Part {
	text = withoutBareReturns(text)
	cuts := jsonEnds(text)
	if cuts == nil {
		cuts = separators(text)
	}
	var parts []Part
	start := 0
	for _, cut := range append(cuts, [2]int{len(text), len(text)}) {
		if part := text[start:cut[0]]; strings.Trim(part, " \t\r\n") != "" {
			// kubectl ends every line, the last too, and that shows in a final block scalar.
			parts = append(parts, Part{start, strings.TrimSuffix(part, "\n") + "\n"})
		}
		start = cut[1]
	}
	return parts
}

// withoutBareReturns turns each CR that ends a line alone into LF, which means the same and moves nothing.
func withoutBareReturns(text string) string {
	if !strings.Contains(text, "\r") {
		return text
	}
	return strings.NewReplacer("\r\n", "\r\n", "\r", "\n").Replace(text)
}

var separator = regexp.MustCompile(`^---(?:[ \t]+(?:#[^\x{85}\x{2028}\x{2029}]*)?)?\r?\n?$`)

// separators goes line by line, because a search with the pattern would take as long as parsing does.
func separators(text string) (cuts [][2]int) {
	start := 0
	for line := range strings.Lines(text) {
		switch {
		case !strings.HasPrefix(line, "---"):
		case separator.MatchString(line):
			cuts = append(cuts, [2]int{start, start + len(line)})
		case line[3] == ' ' || line[3] == '\t': // the document starts on this line, so it keeps its marker
			cuts = append(cuts, [2]int{start, start})
		}
		start += len(line)
	}
	return cuts
}

// jsonEnds returns nil unless the text is nothing but JSON objects.
func jsonEnds(text string) (cuts [][2]int) {
	decoder := json.NewDecoder(strings.NewReader(text))
	for end := 0; ; {
		rest := strings.TrimLeft(text[end:], " \t\r\n")
		if rest == "" {
			return cuts
		}
		if rest[0] != '{' || decoder.Decode(new(json.RawMessage)) != nil {
			return nil
		}
		end = int(decoder.InputOffset())
		cuts = append(cuts, [2]int{end, end})
	}
}
