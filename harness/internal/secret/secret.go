// Package secret keeps the values of Secrets out of a result, and so out of every format of the report.
//
// Where a report is about a Secret's data, every value of that data is hidden. Elsewhere only credentials
// are, since a Secret also holds words such as "admin" that other messages need.
package secret

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// What stands in a report in place of a value.
const (
	hidden    = "(hidden)"
	oldHidden = "(old value hidden)"
	newHidden = "(new value hidden)"
)

// A Mask knows the secrets of one case. A nil Mask hides nothing.
type Mask struct {
	values []value
	// known holds each text, and whether it is a credential.
	known map[string]bool
}

type value struct {
	text string
	// credential says that the text is hidden wherever it appears, and old that only the snapshot has it.
	credential, old bool
}

var (
	// credentialKey is for the keys of a Secret, and passwordKey for those of a chart's values, where
	// "secret" and "key" mostly name an object or one of its entries.
	credentialKey = regexp.MustCompile(`(?i)pass|pwd|token|secret|key|credential|auth`)
	passwordKey   = regexp.MustCompile(`(?i)(pass(words?|wd|phrase)?|token|(api|access|private|license)[-_]?key|client[-_]?secret)$`)
	// ordinary matches words, numbers, host names and paths.
	ordinary = regexp.MustCompile(`^[A-Z]?[a-z0-9./-]*$`)
)

func (m *Mask) add(key, text string, old bool) {
	text = strings.TrimSpace(text)
	if credential, known := m.known[text]; text == "" || credential || known && old {
		return
	}
	if m.known == nil {
		m.known = map[string]bool{}
	}
	m.known[text] = credentialKey.MatchString(key) || !ordinary.MatchString(text)
	m.values = append(m.values, value{text, m.known[text], old})
}

// addField adds what lies at or below a Secret's data or stringData.
func (m *Mask) addField(key string, data any, encoded, old bool) {
	fieldpath.Walk(data, func(path fieldpath.Path, leaf any) bool {
		if !isScalar(leaf) {
			return true
		}
		name, text := key+path.String(), fmt.Sprint(leaf)
		if decoded, err := base64.StdEncoding.DecodeString(text); encoded && err == nil {
			m.add(name, string(decoded), old)
		}
		m.add(name, text, old)
		return false
	})
}

func isScalar(data any) bool {
	switch data.(type) {
	case nil, map[string]any, []any:
		return false
	}
	return true
}

// AddDocument learns the values of the Secrets in a document, which may be nil or broken.
func (m *Mask) AddDocument(d *manifest.Document) {
	if !holds(d) {
		return
	}
	strict := d.Err == nil
	for _, o := range d.Objects {
		for _, field := range dataFields {
			if o.Kind == "Secret" {
				m.addField("", o.Get(field), field == "data", false)
				for _, entry := range manifest.Map(o.Data, field) {
					_, isText := entry.(string)
					strict = strict && isText
				}
			}
		}
	}
	if !strict {
		m.addAsWritten(d.File.Text)
	}
}

var (
	dataFields  = []string{"data", "stringData"}
	secretKind  = regexp.MustCompile(`(?m)^kind: *["']?Secret\b`)
	dataSection = regexp.MustCompile(`(?m)^(?:data|stringData):.*\n(?:(?:[ \t].*)?(?:\n|$))*`)
)

// holds reports whether a document is a Secret, lists one, or is meant to be one and does not parse.
func holds(d *manifest.Document) bool {
	return d != nil && (slices.ContainsFunc(d.Objects, func(o *manifest.Object) bool { return o.Kind == "Secret" }) ||
		d.Err != nil && secretKind.MatchString(d.File.Text))
}

// addAsWritten is for values that YAML does not read as the strings that they were meant to be. Findings
// quote those from the text.
func (m *Mask) addAsWritten(text string) {
	for _, section := range dataSection.FindAllString(text, -1) {
		for line := range strings.Lines(section) {
			key, written, isEntry := strings.Cut(line, ":")
			if !isEntry {
				written = line
			}
			m.add(key, strings.Trim(written, " \t\r\n\"'|>"), false)
		}
	}
}

// AddValues learns the passwords among a chart's values by their keys. It is for a case that gives no
// Secret to learn from.
func (m *Mask) AddValues(values map[string]any) {
	fieldpath.Walk(values, func(path fieldpath.Path, leaf any) bool {
		if isPassword(path, leaf) {
			m.add("password", fmt.Sprint(leaf), false)
		}
		return true
	})
}

func isPassword(path fieldpath.Path, leaf any) bool {
	for len(path) > 0 && path.Last().IsIndex {
		path = path.Parent()
	}
	_, isSwitch := leaf.(bool)
	return isScalar(leaf) && !isSwitch && leaf != "" && passwordKey.MatchString(path.Last().Key)
}

// Covers reports whether one of a chart's values is a password or goes into a Secret, or holds such a one.
func (m *Mask) Covers(path fieldpath.Path, data any) (covered bool) {
	if m == nil {
		return false
	}
	fieldpath.Walk(data, func(below fieldpath.Path, leaf any) bool {
		if _, isSwitch := leaf.(bool); isScalar(leaf) && !isSwitch {
			text := strings.TrimSpace(fmt.Sprint(leaf))
			covered = covered || isPassword(path.Join(below...), leaf) || slices.ContainsFunc(m.values, func(v value) bool {
				return v.text == text || len(text) >= shortest && !plainWord.MatchString(text) && strings.Contains(v.text, text)
			})
		}
		return !covered
	})
	return covered
}

// plainWord matches a setting that a file of settings in a Secret may well mention.
var plainWord = regexp.MustCompile(`^([A-Za-z]+|[0-9]{1,5})$`)
