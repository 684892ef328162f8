package redact

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

var (
	// passwordKey names a credential whatever it holds. Under an ambiguousKey there is mostly the name of an object or
	// of one of its entries, so the text must look like a credential too.
	passwordKey  = regexp.MustCompile(`(?i:pass(?:words?|wd|phrase)|(?:^|[-_.])(?:pass|pwd?)|token|(?:api|access|private|license)[-_]?key|client[-_]?secret)$|[a-z](?:Pass|Pwd?)$`)
	ambiguousKey = regexp.MustCompile(`(?i)(?:secret|key|credentials?|auth|salt|dsn|connection[-_]?string)$`)
	urlPassword  = regexp.MustCompile(`://[^/:@\s]*:([^/@\s{$(][^/@\s]*)@`)
)

func isCredential(key, text string) bool {
	// A variable or a URL only refers to a credential.
	if text == "" || text == "true" || text == "false" || strings.HasPrefix(text, "$(") || strings.HasPrefix(text, "${") || address.MatchString(text) {
		return false
	}
	if passwordKey.MatchString(key) {
		return !countKey.MatchString(key)
	}
	return ambiguousKey.MatchString(key) && looksLikeCredential(text) && !strings.Contains(key, "checksum")
}

var (
	address    = regexp.MustCompile(`^[a-z]+://`)
	countKey   = regexp.MustCompile(`^(?:max|min|num)[A-Z_]`)
	uuid       = regexp.MustCompile(`^[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$`)
	longBase64 = regexp.MustCompile(`^[A-Za-z0-9+][A-Za-z0-9+/]{23,}={0,2}$`)
	// setting matches what is rare in a report and still no credential: a mail address, an image's digest.
	setting = regexp.MustCompile(`^[\w.+-]+@[a-z0-9.-]+$|sha256:`)
)

// looksLikeCredential is for a text whose key does not tell. It takes one word that is long and random, or that
// mixes characters as no name, quantity, image or address does.
func looksLikeCredential(text string) bool {
	const shortestMix = 8
	text = strings.TrimSpace(text)
	has := func(from, to rune) bool {
		return strings.ContainsFunc(text, func(r rune) bool { return from <= r && r <= to })
	}
	switch {
	case len(text) < minLength || strings.ContainsAny(text, " \n") || isExpression(text) || setting.MatchString(text):
		return false
	case (longRun.MatchString(text) || uuid.MatchString(text)) && has('0', '9'):
		return true
	case strings.ContainsAny(text, "/:") && !longBase64.MatchString(text):
		return false
	}
	return strings.ContainsAny(text, "!@#$%^&*+?~") && has('a', 'z') || len(text) >= shortestMix && has('a', 'z') && has('A', 'Z') && has('0', '9')
}

// isExpression reports whether a text holds a template action.
func isExpression(text string) bool { return strings.Contains(text, "{{") }

// A Credential is a value whose key says that it is one.
type Credential struct {
	Path fieldpath.Path
	Text string
	// inURL says that the text is only the password in a URL, whose rest may be shown.
	inURL bool
}

// Credentials finds the credentials in some data, which lies at a path of a chart's values.
func Credentials(at fieldpath.Path, data any) (found []Credential) {
	fieldpath.Walk(data, func(below fieldpath.Path, leaf any) bool {
		if !isScalar(leaf) || leaf == "" {
			return true
		}
		path, text := at.Join(below...), strings.TrimSpace(fmt.Sprint(leaf))
		parent, _ := below.Parent().Get(data)
		if isCredential(keyOf(path, parent), text) {
			found = append(found, Credential{Path: path, Text: text})
		} else if match := urlPassword.FindStringSubmatch(text); match != nil {
			found = append(found, Credential{path, match[1], true})
		}
		return false
	})
	return found
}

// keyOf returns the key that says what a value is. That is mostly its own. For a "value", it is the name beside it or
// the key above it, and for an entry of a map of passwords, the key of the map.
func keyOf(path fieldpath.Path, parent any) string {
	path = slices.DeleteFunc(slices.Clone(path), func(step fieldpath.Step) bool { return step.IsIndex })
	own, above := path.Last().Key, path.Parent().Last().Key
	switch name := manifest.Text(parent, "name"); {
	case own == "value" && name != "":
		return name
	case own == "value" || strings.HasSuffix(strings.ToLower(above), "passwords"):
		return above
	}
	return own
}

// valueID names a path of the values. A global value has the same ID in a chart and in its subcharts.
func valueID(path fieldpath.Path) string {
	return path[max(slices.Index(path, fieldpath.Step{Key: "global"}), 0):].String()
}

// AddCredential learns a credential from a chart's values. Old says that only the old side of a change has it.
func (m *Mask) AddCredential(c Credential, old bool) {
	m.add(c.Text, true, old)
	if !c.inURL && !old && len(c.Path) > 0 {
		m.addPath(c.Path)
	}
}

func (m *Mask) addPath(path fieldpath.Path) {
	if m.paths == nil {
		m.paths, m.keys = map[string]bool{}, map[string]bool{}
	}
	m.keys[path.Last().Key] = true
	m.paths[valueID(path)] = true
}

// Covers reports whether one of a chart's values is a credential or goes into a Secret, or holds such a one.
func (m *Mask) Covers(path fieldpath.Path, data any) (covered bool) {
	if m == nil {
		return false
	}
	fieldpath.Walk(data, func(below fieldpath.Path, leaf any) bool {
		if _, isSwitch := leaf.(bool); isScalar(leaf) && !isSwitch && leaf != "" {
			text := strings.TrimSpace(fmt.Sprint(leaf))
			// A file of settings in a Secret may well mention a plain word.
			rare := len(text) >= minLength && rarityOf(text) != plain
			known := m.known[text]
			covered = covered || m.paths[valueID(path.Join(below...))] || known != nil && (known.inSecret || rare) ||
				rare && slices.ContainsFunc(m.values, func(v *value) bool { return strings.Contains(v.text, text) })
		}
		return !covered
	})
	return covered || len(Credentials(path, data)) > 0
}

// NeedsTrace reports whether some values hold a text that looks like a credential and that the mask does not cover. Only
// tracing the Secrets can then tell whether it is one.
func (m *Mask) NeedsTrace(values map[string]any) (missed bool) {
	fieldpath.Walk(values, func(path fieldpath.Path, leaf any) bool {
		text, _ := leaf.(string)
		missed = missed || looksLikeCredential(text) && !m.Covers(path, leaf)
		return !missed
	})
	return missed
}

// Condition writes "path=(hidden)".
func Condition(path string) string { return path + "=" + Hidden }

// HideAcrossCases hides, among the conditions of a chart's cases, every value of a path that one case hides.
// Otherwise a value that all cases share would seem to tell those with a Secret from the rest.
func HideAcrossCases[K comparable](conditions map[K]map[string]bool) map[K]map[string]bool {
	paths := map[string]bool{}
	for _, each := range conditions {
		for condition := range each {
			if path, isHidden := strings.CutSuffix(condition, "="+Hidden); isHidden {
				paths[path] = true
			}
		}
	}
	for _, each := range conditions {
		for condition := range each {
			if path, text, _ := strings.Cut(condition, "="); paths[path] && !slices.Contains([]string{Hidden, `""`, "null", "[]", "{}"}, text) {
				delete(each, condition)
				each[Condition(path)] = true
			}
		}
	}
	return conditions
}
