package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/spelling"
)

// The rules for an object that breaks its schema, or the validation that the API server does beyond it.
var (
	UnknownField = &lint.Rule{
		ID: "unknown-field", Severity: result.Error,
		Summary:    "An object has a field that its kind does not",
		Doc:        "Helm 4 and strict clients such as kubectl refuse the object. Helm 3 installs it and drops the field, so the setting is lost without a word.",
		Example:    example("unknown-field"),
		UsesSchema: true,
		Object:     func(p *lint.ObjectPass) { reportRefusals(p, unknownField) },
		Release:    reportDryRun(unknownField),
		Explain:    explainUnevenBlock,
	}
	WrongType = &lint.Rule{
		ID: "wrong-type", Severity: result.Error,
		Summary:    "A field holds another type than its schema wants",
		Doc:        "The API server cannot decode the object.",
		Example:    example("wrong-type"),
		UsesSchema: true,
		Object:     func(p *lint.ObjectPass) { reportRefusals(p, wrongType) },
		Repair:     repairType,
	}
	MissingField = &lint.Rule{
		ID: "missing-field", Severity: result.Error,
		Summary:    "A required field is absent or null",
		Doc:        "The API server refuses the object. A field that the server fills in is not required.",
		Example:    example("missing-field"),
		UsesSchema: true,
		Object:     func(p *lint.ObjectPass) { reportRefusals(p, missingField) },
		Release: func(p *lint.Pass) {
			checkGeneratedNames(p)
			reportDryRun(missingField)(p)
		},
	}
	InvalidValue = &lint.Rule{
		ID: "invalid-value", Severity: result.Error,
		Summary:    "The API server refuses a field's value",
		Doc:        "The value is outside an enum, a range or a pattern, or another field rules it out.",
		Example:    example("invalid-value"),
		UsesSchema: true,
		Object: func(p *lint.ObjectPass) {
			reportRefusals(p, invalidValue)
			if hasTooManyProblems(p.Object) {
				p.HideOtherRules()
			}
		},
		Release: reportDryRun(invalidValue),
	}
)

// wordProblem makes a refusal of a problem that has no more telling cause.
func wordProblem(o *lint.Object, problem schema.Problem) refusal {
	path := problem.Path
	value, present := path.Get(o.Data)
	switch problem.Fault {
	case schema.UnknownField:
		hint := "Helm 3 drops the field without a word, and strict clients refuse the object."
		if o.Applied {
			hint = applyRefuses
		}
		if nearest := spelling.Nearest(path.Last().Key, o.Schema.At(path.Parent()).Fields()); nearest != "" {
			hint = fmt.Sprintf("Did you mean %s? %s", nearest, hint)
		}
		return refusal{reason: unknownField, path: path, statement: "is not a known field", hint: hint}
	case schema.WrongType:
		wanted := o.Schema.At(path)
		return refusal{reason: wrongType, path: path, statement: fmt.Sprintf("is %s, not %s,", describe(value), wanted.Wants()), hint: typeHint(value, wanted)}
	case schema.MissingField:
		statement := "is required but missing"
		if present {
			statement = "is required but null"
		}
		return refusal{reason: missingField, path: path, statement: cmp.Or(problem.Statement, statement)}
	}
	r := refusal{reason: invalidValue, path: path, statement: cmp.Or(problem.Statement, fmt.Sprintf("is %s but %s", showField(o, path), problem.Detail))}
	if text, ok := value.(string); ok && spelling.Nearest(text, problem.Allowed) != "" {
		r.hint = fmt.Sprintf("Did you mean %s?", spelling.Nearest(text, problem.Allowed))
	}
	return r
}

// showField is show for the value at a path, which it keeps out of logs if it is a Secret's.
func showField(o *lint.Object, path fieldpath.Path) string {
	value, present := path.Get(o.Data)
	switch {
	case !present:
		return "left to its default"
	case o.IsBuiltIn("Secret") && path.HasPrefix(fieldpath.Keys("data")):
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

// explainUnevenBlock hands an unknown field over to Indent if it is the later line of a block whose first line
// alone was indented.
func explainUnevenBlock(p *lint.TracedPass, f *lint.Finding) {
	uneven := func(action engine.Print) bool { return isUneven(p, action) }
	if !slices.ContainsFunc(p.Prints(p.Offset, p.Offset+1), uneven) {
		return
	}
	if fix := bestRepair(p); fix != nil && fix.print != nil && uneven(*fix.print) {
		f.Rule = Indent
		fix.explain(p, f)
	}
}
