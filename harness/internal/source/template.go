package source

import "regexp"

// The template parser keeps no ends, so these patterns find them.
const (
	quotedPattern  = `"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|` + "`[^`]*`"
	commentPattern = `(?:-\s)?/\*(?s:.*?)\*/(?:\s-)?`
)

var (
	templateAction = regexp.MustCompile(`\{\{(?:` + commentPattern + `|((?:` + quotedPattern + "|[^\"'`{}])*))\\}\\}")
	// A closing parenthesis takes the fields that are read from it.
	templateToken = regexp.MustCompile(quotedPattern + `|\(|\)(?:\.[\pL\pN_.]+)?|[\pL\pN_.$+-]+`)
)

func endInTemplate(text string, start int) (end int, known bool) {
	for _, action := range templateAction.FindAllStringSubmatchIndex(text, -1) {
		if action[0] == start {
			return action[1], true
		}
		if from, to := action[2], action[3]; from <= start && start < to {
			end, known = endOfOperand(text[from:to], start-from)
			if known {
				return from + end, true
			}
		}
	}
	return 0, false
}

// endOfOperand takes the text between an action's braces.
func endOfOperand(text string, start int) (end int, known bool) {
	depth := 0
	for _, token := range templateToken.FindAllStringIndex(text, -1) {
		first := text[token[0]]
		switch {
		case token[1] <= start:
			continue
		case token[0] < start: // the parser places .Values.image.tag at its second dot
			if text[start] == '.' && first != '"' && first != '\'' && first != '`' {
				return token[1], true
			}
			return 0, false
		case depth == 0 && (token[0] > start || first == ')'):
			return 0, false
		case first == '(':
			depth++
		case first == ')':
			depth--
		}
		if depth == 0 {
			return token[1], true
		}
	}
	return 0, false
}
