package rules

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/symbolic"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// SchemaNarrowed is for values that Helm no longer takes.
var SchemaNarrowed = &lint.Rule{
	ID: "schema-narrowed", Severity: result.Warning,
	Summary: "values.schema.json refuses values that it accepted",
	Doc: "Helm refuses the upgrade for whoever has such values. A lost type, enum value or key counts, and so do a tighter bound or pattern, " +
		"a required key without a default, and additionalProperties turned off. The first limits on a key that the schema did not describe are " +
		"a note at most, if the old default meets them. Only `chartrig diff` reports it.",
	Needs:   lint.NeedsBase | lint.NeedsChart,
	Release: checkNarrowedSchemas,
	Yields:  []*lint.Rule{ValueRemoved, SettingLost},
}

func checkNarrowedSchemas(p *lint.Pass) {
	before, after := p.Base.Release.Chart.Parts(), p.Release.Chart.Parts()
	for _, part := range after {
		i := slices.IndexFunc(before, func(old chart.Part) bool { return old.Prefix.Equal(part.Prefix) })
		if i >= 0 && part.IsOwn && part.Schema != nil {
			(&schemaPass{Pass: p, before: before, after: after}).check(before[i].Schema, part)
		}
	}
}

// A schemaPass judges the narrowings of one values schema, by the defaults and the templates around it.
type schemaPass struct {
	*lint.Pass
	before, after []chart.Part
	// closed lists the maps that are reported for taking no more unknown keys.
	closed []fieldpath.Path
}

func (p *schemaPass) check(old *source.File, part chart.Part) {
	if old == nil {
		old = &source.File{Text: "{}"}
	}
	var before, after any
	if old.Text == part.Schema.Text || json.Unmarshal([]byte(old.Text), &before) != nil || json.Unmarshal([]byte(part.Schema.Text), &after) != nil {
		return // a schema that does not parse fails its own render
	}
	keywords, _ := after.(map[string]any)
	places, reported := values.Parsed(part.Schema, keywords), map[string]bool{}
	for _, n := range narrowings(before, after, false) {
		n.field = part.Prefix.Join(n.field...)
		// A definition that many keys refer to is reported for the first of them.
		severity := p.severityOf(n)
		id := fmt.Sprint(n.at, n.statement, severity)
		if n.kind == lostKey || n.kind == newlyRequired {
			id += n.field.Last().Key
		}
		if severity == "" || reported[id] {
			continue
		}
		reported[id] = true
		at, _ := places.Locate(n.at, 0)
		f := p.Report(lint.Finding{
			At: lint.Target{Path: n.field, Place: at}, Message: fmt.Sprintf("%s %s in the schema", fieldName(n.field), n.statement),
			Hint: "Helm refuses the upgrade for whoever has such values. Go on accepting them, or tell users what to change.",
		})
		// A baseline knows a finding by its path, which ends where the keys do.
		if depth := slices.Index(n.field, symbolic.Each); depth >= 0 {
			f.At.Path, f.Identity = n.field[:depth], fieldName(n.field)
		}
		if len(n.field) == 0 {
			f.Message = "the top level of the values" + f.Message
		}
		if severity == result.Note {
			f.Severity = severity
		}
	}
}

// severityOf is "" for a narrowing that refuses nothing which a user had reason to set.
func (p *schemaPass) severityOf(n narrowing) result.Severity {
	standard, wasDeclared := defaultIn(p.before, n.field)
	present, _ := defaultIn(p.after, n.field)
	_, hasParent := defaultIn(p.after, n.field.Parent())
	switch {
	case n.kind == newlyRequired:
		if present == nil && (hasParent || p.wasKnown(n.field.Parent())) {
			return result.Warning
		}
		return ""
	case len(n.before) == 0 && !wasDeclared && !p.wasKnown(n.field):
		return ""
	case n.kind == lostUnknownKeys:
		if slices.ContainsFunc(p.closed, n.field.HasPrefix) {
			return ""
		}
		p.closed = append(p.closed, n.field)
		return result.Warning
	case n.kind == lostKey:
		return result.Warning
	case n.kind == unproven:
		return result.Note
	case n.kind == lostNull && present != nil, len(n.field) == 0: // Helm removes a key that is set to null and has a default
		return ""
	case standard != nil && n.before.accepts(standard) && !n.after.accepts(standard):
		return result.Warning
	case n.kind == lostType && slices.Equal(n.after.types(), []string{"null"}):
		return result.Warning
	case !isDescribed(n.before) && n.kind <= lostNull:
		return ""
	case !isDescribed(n.before):
		return result.Note
	}
	return result.Warning
}

func isDescribed(node schemaNode) bool {
	return slices.ContainsFunc([]string{"type", "enum", "const", "pattern"}, node.states)
}

// wasKnown reports whether the base declares a path, or may read it.
func (p *schemaPass) wasKnown(path fieldpath.Path) bool {
	_, isDeclared := defaultIn(p.before, path)
	return isDeclared || readableIn.Of(p.Pass, p.Base.Release.Chart).has(path)
}

// defaultIn is defaultOf for all parts of a chart, enabled or not.
func defaultIn(parts []chart.Part, path fieldpath.Path) (data any, isDeclared bool) {
	if len(path) == 0 {
		return map[string]any{}, true
	}
	for _, part := range parts {
		if path.HasPrefix(part.Prefix) && !slices.Contains(path, symbolic.Each) {
			if data, isDeclared = path[len(part.Prefix):].Get(part.Defaults.Data); isDeclared {
				return data, true
			}
		}
	}
	return nil, false
}
