package rules

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/kube/apiserver"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/spelling"
)

// The rules for an object that breaks its schema.
var (
	UnknownField = &Rule{
		ID: "unknown-field", Severity: result.Error,
		Summary: "An object has a field that its kind does not",
		Doc:     "Helm 4 and strict clients such as kubectl refuse the object. Helm 3 installs it and drops the field, so the setting is lost without a word.",
	}
	WrongType = &Rule{
		ID: "wrong-type", Severity: result.Error,
		Summary: "A field holds another type than its schema wants",
		Doc:     "The API server cannot decode the object.",
	}
	MissingField = &Rule{
		ID: "missing-field", Severity: result.Error,
		Summary: "A required field is absent or null",
		Doc:     "The API server refuses the object. A field that the server fills in is not required.",
	}
	InvalidValue = &Rule{
		ID: "invalid-value", Severity: result.Error,
		Summary: "The API server refuses a field's value",
		Doc:     "The value is outside an enum, a range or a pattern, or another field rules it out.",
	}
)

const helm3Drops = "Helm 3 drops the field without a word, and strict clients refuse the object."

func checkSchema(p *objectPass) {
	for _, problem := range p.problems {
		path := problem.Path
		value, present := path.Get(p.Data)
		treatment := apiserver.Validated
		if !problem.Undecodable {
			treatment = apiserver.Treats(p.Object, p.kind, p.cluster.Version, path)
		}
		if treatment == apiserver.Ignored {
			continue
		}
		var f *Finding
		switch problem.Fault {
		case schema.UnknownField:
			hint := helm3Drops
			if nearest := spelling.Nearest(path.Last().Key, p.schema.At(path.Parent()).Fields()); nearest != "" {
				hint = fmt.Sprintf("Did you mean %s? %s", nearest, hint)
			}
			f = p.report(UnknownField, path, "is not a known field", hint)
		case schema.WrongType:
			statement := fmt.Sprintf("is %s, not %s,", describe(value), p.schema.At(path).Wants())
			f = p.report(WrongType, path, statement, typeHint(value, p.schema.At(path)))
		case schema.MissingField:
			statement := "is required but missing"
			if present {
				statement = "is required but null"
			}
			f = p.report(MissingField, path, cmp.Or(problem.Statement, statement), "")
		case schema.InvalidValue:
			f = p.report(InvalidValue, path, cmp.Or(problem.Statement, fmt.Sprintf("is %s but %s", p.shown(path), problem.Detail)), "")
			if text, ok := value.(string); ok && spelling.Nearest(text, problem.Allowed) != "" {
				f.Hint = fmt.Sprintf("Did you mean %s?", spelling.Nearest(text, problem.Allowed))
			}
		}
		f.treatedAs(treatment)
	}
	if p.schema != nil && p.Get("metadata", "name") == nil && p.Text("metadata", "generateName") == "" && !p.reported(fieldpath.Keys("metadata", "name")) {
		// The server makes up a name for a LimitRange, but Helm cannot do without one.
		p.report(MissingField, fieldpath.Keys("metadata", "name"), "is required but missing", "").Rejected = !p.isBuiltIn("LimitRange")
	}
}

// shown is show for the value at a path, which it keeps out of logs if it is a Secret's.
func (p *objectPass) shown(path fieldpath.Path) string {
	value, present := path.Get(p.Data)
	switch {
	case !present:
		return "left to its default"
	case p.isBuiltIn("Secret") && path.HasPrefix(fieldpath.Keys("data")):
		return values.Describe(value)
	}
	return show(value)
}

func typeHint(value any, wanted *schema.Schema) string {
	text, isText := value.(string)
	_, notNumber := strconv.ParseFloat(text, 64)
	switch value.(type) {
	case map[string]any, []any:
		if wanted.Is("object") || wanted.Is("array") {
			return "Check the shape of the value and of its default, and the dashes in the template."
		}
	}
	if isText && (notNumber == nil && (wanted.Is("integer") || wanted.Is("number")) || wanted.Is("boolean") && (text == "true" || text == "false")) {
		return "Leave out the quotes."
	}
	return ""
}

// describe names a value's type, with the value if it is a scalar.
func describe(value any) string {
	switch value.(type) {
	case nil, map[string]any, []any:
		return values.Describe(value)
	}
	return "the" + values.Describe(value)[len("a"):] + " " + show(value)
}

func show(value any) string {
	switch value := value.(type) {
	case string:
		return strconv.Quote(shorten(value))
	case nil, map[string]any, []any:
		return values.Describe(value)
	}
	return fmt.Sprint(value)
}

// CheckCatalog reports the schemas in the catalogue that objects need and that cannot be used.
func CheckCatalog(in Input) []Finding {
	var findings []Finding
	for i, d := range in.Documents {
		for _, o := range d.Objects {
			if _, err := in.Cluster.Lookup(o.Type()); err != nil {
				findings = append(findings, Finding{Rule: LoadError, Message: err.Error(), Document: i})
			}
		}
	}
	return findings
}
