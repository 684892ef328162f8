package apiserver

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/schemas"
)

func definitionsOf(t *testing.T, minor int) map[string]*schema.Schema {
	t.Helper()
	text, err := schemas.Kubernetes(schema.MinorVersion(minor).String())
	if err != nil {
		t.Fatal(err)
	}
	var document struct{ Definitions map[string]*schema.Schema }
	if err := json.Unmarshal(text, &document); err != nil {
		t.Fatal(err)
	}
	return document.Definitions
}

func withoutVersion(name string) string {
	parts := strings.Split(name, ".")
	return parts[0] + "." + parts[len(parts)-1]
}

// A misspelt type or field in a table would switch its checks off without a word.
func TestTablesNameRealFields(t *testing.T) {
	known := map[fieldName]bool{}
	for minor := schema.OldestMinor; minor <= schema.NewestMinor; minor++ {
		for name, definition := range definitionsOf(t, minor) {
			for _, field := range append(definition.Fields(), self) {
				known[fieldName{withoutVersion(name), field}] = true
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

// A new field of a stable type starts behind a feature gate. Without its gate in the table, the schema would refuse
// values that the server drops.
func TestNewFieldsHaveAGate(t *testing.T) {
	const since = 35
	stable := regexp.MustCompile(`\.v\d+\.`)
	inStatus := regexp.MustCompile(`(Status|Condition|Health|SystemInfo|Result)$`)
	earlier := definitionsOf(t, since-1)
	for minor := since; minor <= schema.NewestMinor; minor++ {
		current := definitionsOf(t, minor)
		for name, definition := range current {
			if earlier[name] == nil || !stable.MatchString(name) || inStatus.MatchString(name) {
				continue
			}
			for _, field := range definition.Fields() {
				_, listed := enabledSince()[fieldName{withoutVersion(name), field}]
				if !listed && field != "status" && !slices.Contains(earlier[name].Fields(), field) {
					t.Errorf("1.%d adds %s to %s, but enabledSince does not have it", minor, field, name)
				}
			}
		}
		earlier = current
	}
}
