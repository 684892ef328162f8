package redact

import (
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
)

var dataPath = regexp.MustCompile(`^(?:items\[[^\]]*\]\.)?(data|stringData)\b(.*)`)

// A matchScope says which of a mask's values are looked for in a text.
type matchScope int

const (
	// rareCredentials takes the credentials that are not plain words.
	rareCredentials matchScope = iota
	// allCredentials takes plain words too. It is for a text that has no source map to show where they went.
	allCredentials
	// allSecretValues takes every value of a Secret, and each of its lines.
	allSecretValues
)

// spans finds the secrets in a text without a source map: the known values, what follows a credential's key, and
// base64 that holds a credential.
func (m *Mask) spans(text string, r matchScope) []span {
	spans := append(m.knownSpans(text, r), keyedSpans(text)...)
	if !m.hasCredential {
		return spans
	}
	return append(spans, encodedSpans(text, func(decoded string) bool { return len(m.knownSpans(decoded, allCredentials)) > 0 })...)
}

func (m *Mask) knownSpans(text string, r matchScope) (spans []span) {
	if m.index == nil {
		m.index = newIndex(m.values)
	}
	for start := 0; start+minLength <= len(text) && len(m.index) > 0; start++ {
		m.index.each(text[start:], func(entry indexEntry, length int, cut bool) {
			joined := entry.of.rarity == distinctive && !entry.isLine
			if entry.isWithin(r) && (joined || isWordBoundary(text, start) && (cut || isWordBoundary(text, start+length))) {
				spans = append(spans, span{start, start + length, entry.of.old})
			}
		})
	}
	return spans
}

func (e indexEntry) isWithin(r matchScope) bool {
	switch {
	case r == allSecretValues:
		return true
	case e.isLine: // one line of a longer value, such as a private key
		return e.of.credential && !e.of.inSecret && rarityOf(e.text) == distinctive
	}
	return e.of.credential && (r == allCredentials || e.of.rarity != plain)
}

func (m *Mask) hide(text string, r matchScope, uses Uses, public ...string) string {
	return replace(text, outside(uses.spans(m.spans(text, r), text), text, public...))
}

// Finding hides the secrets in the message, the hint and the source line of a finding. At is its place, and uses are
// those at and below its path.
func (m *Mask) Finding(f *result.Finding, at source.Place, uses Uses) {
	if m == nil {
		return
	}
	r, public := rareCredentials, []string{strings.Replace(f.Object, "/", " ", 1), f.Path}
	switch {
	case dataPath.MatchString(f.Path) && strings.HasPrefix(f.Object, "Secret/"):
		r = allSecretValues
	case f.Object == "" && f.Severity == result.Error: // it is about the values, or a Secret may have failed to render
		r = allSecretValues
		if isExpression(f.Source) {
			public = append(public, quotedIn(f.Source)...)
		}
	}
	written := m.sourceLineSpans(at)
	for _, s := range written {
		// A parser's message quotes a value without the character that it took for syntax.
		text := strings.Trim(f.Source[s.start:s.end], `"'*&!@%{}[]`)
		if len(text) >= minLength && rarityOf(text) != plain || f.Object == "" && f.Path == "" && strings.Contains(f.Message, "'"+text+"'") {
			uses = append(slices.Clip(uses), Use{Forms: []string{text}})
		}
	}
	f.Message, f.Hint = m.hide(f.Message, r, uses, public...), m.hide(f.Hint, r, uses, public...)
	// A template's own words come from no value.
	if isExpression(f.Source) || f.Object == "" {
		r = rareCredentials
	}
	f.Source = replace(f.Source, append(written, outside(m.spans(f.Source, r), f.Source, public...)...))
}

var (
	stringLiteral = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	formatVerb    = regexp.MustCompile(`%\w|\\.`)
)

// quotedIn lists the fixed parts of the strings on a template's line, such as the message of a fail.
func quotedIn(line string) (parts []string) {
	for _, literal := range stringLiteral.FindAllString(line, -1) {
		parts = append(parts, formatVerb.Split(literal[1:len(literal)-1], -1)...)
	}
	return slices.DeleteFunc(parts, func(part string) bool { return !strings.Contains(part, " ") })
}

// quoted matches the keys of a path, which stay, and the strings that an assertion shows, which may be cut short.
var quoted = regexp.MustCompile(`[\w\]]\["(?:[^"\\]|\\.)*"\]|"(?:[^"\\…]|\\.)*["…]`)

// Assertion hides what a failed assertion found and expected. The document is the one that it is about, or nil,
// and the uses are those at and below its path.
func (m *Mask) Assertion(a *result.Assertion, about *manifest.Document, uses Uses) {
	if m == nil {
		return
	}
	r := rareCredentials
	if about == nil {
		r = allCredentials
	}
	if HasSecret(about) && (a.Path == "" || a.Path == "items" || dataPath.MatchString(a.Path) || wholeItem.MatchString(a.Path)) {
		r = allSecretValues
		a.Message = quoted.ReplaceAllStringFunc(a.Message, func(match string) string {
			if match[0] != '"' || match == `""` {
				return match
			}
			return Hidden
		})
		a.Message = hideEmbeddedNumbers(a.Message)
	}
	spans := uses.spans(m.spans(a.Message, r), a.Message)
	spans = append(spans, m.expectedSpans(a.Message, r, uses)...)
	a.Message = replace(a.Message, outside(spans, a.Message, a.Object, a.Path, Hidden))
}

// expectedSpans finds the credential in the value that an assertion expected, which the mask does not know. The last
// two strings of the message are the expected and the found value. If the found one holds a credential, the expected
// one is taken to hold one at the same position.
func (m *Mask) expectedSpans(message string, r matchScope, uses Uses) []span {
	bounds := slices.DeleteFunc(quoted.FindAllStringIndex(message, -1), func(b []int) bool { return message[b[0]] != '"' })
	if len(bounds) < 2 {
		return nil
	}
	content := func(b []int) string { return strings.TrimSuffix(message[b[0]+1:b[1]], `"`) }
	expected, found := content(bounds[len(bounds)-2]), content(bounds[len(bounds)-1])
	prefix, suffix, holds := around(found, uses.spans(m.spans(found, r), found))
	rest, alike := strings.CutPrefix(expected, prefix)
	length := len(rest) - commonSuffix(rest, suffix)
	if !holds || !alike || length == 0 {
		return nil
	}
	start := bounds[len(bounds)-2][0] + 1 + len(prefix)
	return []span{{start: start, end: start + length}}
}

var wholeItem = regexp.MustCompile(`^items\[[^\]]*\]$`)
