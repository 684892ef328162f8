package apiserver

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/schemas"
)

// A misspelt type or field in a table would switch its checks off without a word.
func TestTablesNameRealFields(t *testing.T) {
	known := map[fieldName]bool{}
	for minor := schema.OldestMinor; minor <= schema.NewestMinor; minor++ {
		text, err := schemas.Kubernetes(schema.MinorVersion(minor).String())
		if err != nil {
			t.Fatal(err)
		}
		var document struct{ Definitions map[string]*schema.Schema }
		if err := json.Unmarshal(text, &document); err != nil {
			t.Fatal(err)
		}
		for name, definition := range document.Definitions {
			parts := strings.Split(name, ".")
			for _, field := range append(definition.Fields(), self) {
				known[fieldName{parts[0] + "." + parts[len(parts)-1], field}] = true
			}
		}
	}
	var named []fieldName
	for owner, rows := range rows() {
		for _, row := range rows {
			if first, _, _ := strings.Cut(row.path, "."); owner != anyObject && !strings.HasPrefix(owner, "extensions.") {
				named = append(named, fieldName{owner, strings.TrimSuffix(first, "[]")})
			}
		}
	}
	for field := range defaults() {
		named = append(named, field)
	}
	for field := range enabledSince() {
		named = append(named, field)
	}
	for _, field := range named {
		if !known[field] {
			t.Errorf("no version has %s with the field %q", field.owner, field.name)
		}
	}
}
