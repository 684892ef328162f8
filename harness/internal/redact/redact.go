// Package redact keeps credentials and the values of Secrets out of a result, and so out of every format of the report.
//
// Where a report is about a Secret's data, every value of that data is hidden. Elsewhere only credentials
// are, since a Secret also holds words such as "admin" that other messages need. A credential is found in two
// ways: the source map says which fields it went into, in whatever form, and its text is looked for in the rest
// unless it is a plain word.
package redact

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/escaping"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// Hidden stands in a report in place of a value.
const Hidden = "(hidden)"

// These stand for the two sides of a change.
const (
	oldHidden = "(old value hidden)"
	newHidden = "(new value hidden)"
)

// A Mask knows the secrets of one case. A nil Mask hides nothing.
type Mask struct {
	values []*value
	known  map[string]*value // by their text
	// index is of the values, and nil until it is needed.
	index         index
	hasCredential bool
	// paths holds those of the chart's values that are credentials, and keys the last key of each.
	paths, keys map[string]bool
}

type value struct {
	text string
	// credential says that the text is hidden outside Secrets too, and old that only the snapshot has it.
	credential, inSecret, old bool
	rarity                    rarity
}

// credentialKey matches the keys of a Secret's data that suggest a credential.
var credentialKey = regexp.MustCompile(`(?i)pass|pwd|token|secret|key|credential|auth`)

func (m *Mask) add(text string, credential, old bool) *value {
	text = strings.TrimSpace(text)
	v := m.known[text]
	if v == nil {
		v = &value{text: text, old: true, rarity: rarityOf(text)}
		if m.known == nil {
			m.known = map[string]*value{}
		}
		m.known[text], m.values = v, append(m.values, v)
		m.index = nil
	}
	v.credential, v.old = v.credential || credential, v.old && old
	m.hasCredential = m.hasCredential || credential
	return v
}

// AddMask learns the texts that another mask knows.
func (m *Mask) AddMask(other *Mask) {
	for _, v := range other.values {
		own := m.add(v.text, v.credential, v.old)
		own.inSecret = own.inSecret || v.inSecret
	}
}

// addEntry adds a value of a Secret.
func (m *Mask) addEntry(key, text string, old bool) {
	if strings.TrimSpace(text) != "" {
		credential := credentialKey.MatchString(key) || rarityOf(strings.TrimSpace(text)) == distinctive
		m.add(text, credential, old).inSecret = true
	}
}

// formsOf lists the ways in which a text may stand in a field or a message, which can escape it once more.
func formsOf(text string) (forms []string) {
	for _, form := range escaping.Forms(text) {
		forms = append(forms, escaping.Forms(form)...)
	}
	slices.Sort(forms)
	return slices.Compact(forms)
}

// addField adds what lies at or below a Secret's data or stringData.
func (m *Mask) addField(key string, data any, encoded, old bool) {
	fieldpath.Walk(data, func(path fieldpath.Path, leaf any) bool {
		if !isScalar(leaf) {
			return true
		}
		name, text := key+path.String(), fmt.Sprint(leaf)
		if decoded, err := base64.StdEncoding.DecodeString(text); encoded && err == nil {
			m.addEntry(name, string(decoded), old)
		}
		m.addEntry(name, text, old)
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

// AddObject learns the values of an object, if it is a Secret.
func (m *Mask) AddObject(object map[string]any) { m.addObject(object, false) }

func (m *Mask) addObject(object any, old bool) {
	if manifest.Text(object, "kind") == "Secret" {
		for _, field := range dataFields {
			m.addField("", manifest.Get(object, field), field == "data", old)
		}
	}
}

// AddDocument learns the values of the Secrets in a document, which may be nil or broken.
func (m *Mask) AddDocument(d *manifest.Document) {
	if !HasSecret(d) {
		return
	}
	strict := d.Err == nil
	for _, o := range d.Objects {
		m.AddObject(o.Data)
		for _, field := range dataFields {
			if o.Kind == "Secret" {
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

// HasSecret reports whether a document is a Secret, lists one, or is meant to be one and does not parse.
func HasSecret(d *manifest.Document) bool {
	return d != nil && (slices.ContainsFunc(d.Objects, func(o *manifest.Object) bool { return o.Kind == "Secret" }) ||
		d.Err != nil && secretKind.MatchString(d.File.Text))
}

// addAsWritten learns a Secret's values from its text. Findings quote that text where YAML does not read a value as a
// string.
func (m *Mask) addAsWritten(text string) {
	for _, section := range dataSection.FindAllString(text, -1) {
		for line := range strings.Lines(section) {
			key, written, isEntry := strings.Cut(line, ":")
			if !isEntry {
				written = line
			}
			m.addEntry(key, strings.Trim(written, " \t\r\n\"'|>"), false)
		}
	}
}
