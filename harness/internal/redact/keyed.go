package redact

import (
	"encoding/base64"
	"regexp"
	"strings"
)

// keyedSpans finds the credentials that can be recognised from the text alone: in a URL, or after their key as in
// "password: x" and "--token=x". It leaves plain words alone, since a sentence has the same shape.
func keyedSpans(text string) (spans []span) {
	for at := 0; ; at++ {
		next := strings.IndexAny(text[at:], ":=")
		if next < 0 {
			return spans
		}
		at += next
		if strings.HasPrefix(text[at:], "://") {
			const longestUser = 512
			if match := urlPassword.FindStringSubmatchIndex(text[at:min(len(text), at+longestUser)]); match != nil && match[0] == 0 {
				spans = append(spans, span{start: at + match[2], end: at + match[3]})
			}
			continue
		}
		before := strings.TrimRight(text[:at], `"'\ `)
		key := before[len(strings.TrimRightFunc(before, func(r rune) bool { return r < 128 && (inName(byte(r)) || r == '/') })):]
		if !mayEndKey(key) {
			continue
		}
		rest := strings.TrimLeft(text[at+1:], `"'\ `)
		word := rest[:strings.IndexAny(rest[:min(len(rest), longestCredential)]+" ", " \t\r\n\"',;\\}")]
		word = strings.TrimRight(word, ".:")
		if len(word) >= minLength && rarityOf(word) != plain && !strings.ContainsAny(word[:1], "/{[<(|>") && isCredential(key, word) {
			start := len(text) - len(rest)
			spans = append(spans, span{start: start, end: start + len(word)})
		}
	}
}

const longestCredential = 8 << 10

// mayEndKey is a quick test before the regular expressions: a credential's key can end in only a few letters.
func mayEndKey(key string) bool {
	return key != "" && strings.ContainsAny(key[len(key)-1:], "dsewnytlhgDSEWNYTLHG")
}

var base64Run = regexp.MustCompile(`[A-Za-z0-9+/]{6,}={0,2}`)

// encodedSpans finds the stretches of base64 whose content holds a credential, such as a user and a password.
func encodedSpans(text string, holdsCredential func(decoded string) bool) (spans []span) {
	for _, run := range base64Run.FindAllStringIndex(text, -1) {
		// A run may be cut short, and what comes before the cut is still decoded.
		decoded, _ := base64.RawStdEncoding.DecodeString(strings.TrimRight(text[run[0]:run[1]], "="))
		if holdsCredential(string(decoded)) {
			spans = append(spans, span{start: run[0], end: run[1]})
		}
	}
	return spans
}
