// Package escaping knows the ways in which a text is written inside another.
package escaping

import (
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Forms lists a text as it is, and as it stands in a Go, JSON or YAML string and in a URL's query.
func Forms(text string) []string {
	if !strings.ContainsFunc(text, needsEscape) {
		return []string{text}
	}
	inGo := strconv.Quote(text)
	inJSON, _ := json.Marshal(text) // every string has one
	forms := []string{text}
	for _, form := range []string{inGo[1 : len(inGo)-1], string(inJSON[1 : len(inJSON)-1]), strings.ReplaceAll(text, "'", "''"), url.QueryEscape(text)} {
		if !slices.Contains(forms, form) {
			forms = append(forms, form)
		}
	}
	return forms
}

func needsEscape(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '-' && r != '_' && r != '.'
}

// Find returns the first form of a text that another holds.
func Find(text, within string) (form string, found bool) {
	if len(text) > len(within) {
		return "", false
	}
	if strings.Contains(within, text) {
		return text, true
	}
	for _, form := range Forms(text)[1:] {
		if strings.Contains(within, form) {
			return form, true
		}
	}
	return "", false
}
