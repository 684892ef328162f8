package fieldpath

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Parse reads a path as String writes it. A backslash also escapes the next character, as in
// podAnnotations.prometheus\.io/scrape.
func Parse(text string) (Path, error) {
	var path Path
	for rest := text; ; {
		step, after, err := nextStep(rest)
		if err != nil {
			return nil, fmt.Errorf("cannot read the path %q: %w", text, err)
		}
		path = append(path, step)
		if after == "" {
			return path, nil
		}
		rest = strings.TrimPrefix(after, ".")
	}
}

func nextStep(text string) (Step, string, error) {
	if inside, ok := strings.CutPrefix(text, "["); ok {
		if quoted, err := strconv.QuotedPrefix(inside); err == nil && strings.HasPrefix(inside[len(quoted):], "]") {
			key, err := strconv.Unquote(quoted)
			return Step{Key: key}, inside[len(quoted)+1:], err
		}
		number, rest, closed := strings.Cut(inside, "]")
		index, err := strconv.Atoi(number)
		if !closed || err != nil || index < 0 {
			return Step{}, "", fmt.Errorf(`expected [0] or ["key"] at %q`, text)
		}
		return Step{Index: index, IsIndex: true}, rest, nil
	}
	var key strings.Builder
	i := 0
	for ; i < len(text) && text[i] != '.' && text[i] != '['; i++ {
		if text[i] == '\\' && i+1 < len(text) {
			i++
		}
		key.WriteByte(text[i])
	}
	if key.Len() == 0 {
		return Step{}, "", errors.New("a key is empty")
	}
	return Step{Key: key.String()}, text[i:], nil
}
