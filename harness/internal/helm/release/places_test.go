package release

import (
	"errors"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/testchart"
)

func textAt(at source.Place) string {
	if end, known := at.End(); known {
		return at.File.Text[at.Offset:end]
	}
	return "(no end)"
}

func TestPlacesEndWithTheirText(t *testing.T) {
	r := prepare(t, map[string]string{
		"values.yaml":            "text: hello\r\n'größe': 1\r\nlist:\r\n- \"a b\" # remark\r\n- |\r\n  one\r\n  two\r\n",
		"templates/_helpers.tpl": `{{ define "b" }}{{ "constant" }}{{ end }}`,
		"templates/a.yaml":       "é: {{ .Values.text }}\r\nb: {{- include \"b\" .\r\n  | nindent 2 }}\nc: {{ b64enc \"}}\" }}\nd: {{ randAlpha 4 }}",
	})
	rendered := testchart.Must(renderTraced(t, r, target, true))
	output := rendered.Outputs[0]
	origin := func(text string) source.Place { return output.Origin(strings.Index(output.Text, text)).At }
	locate := func(path fieldpath.Path, line int) source.Place {
		at, _ := r.Locate(path, line)
		return at
	}
	failure := func(template string) source.Place {
		_, err := prepare(t, map[string]string{"templates/a.yaml": template}).Render(t.Context(), target)
		fault, ok := errors.AsType[*engine.Error](err)
		if !ok {
			t.Fatalf("%s gives %v", template, err)
		}
		return fault.At
	}
	constant := strings.Index(output.Text, "constant")
	for _, row := range []struct {
		name string
		at   source.Place
		want string
	}{
		{"a printed value", origin("hello"), "{{ .Values.text }}"},
		{"a constant", origin("constant"), `"constant"`},
		{"a function's result", origin("fX0="), "b64enc"},
		{"literal text", origin("é"), "(no end)"},
		{"an action of two lines", output.Prints(constant, constant+1)[0].At, "{{- include \"b\" .\r\n  | nindent 2 }}"},
		{"an event", rendered.Events[0].At, "randAlpha"},
		{"a failing function", failure(`{{ .Values.missing | required "why" }}`), "required"},
		{"a failing field", failure(`{{ .Values.missing.a | quote }}`), ".missing.a"},
		{"an action that is not closed", failure("{{ .Values.text\n"), "(no end)"},
		{"a value's key", locate(fieldpath.Keys("größe"), 0), "'größe'"},
		{"an item", locate(fieldpath.Keys("list").Index(0), 0), `"a b"`},
		{"a block", locate(fieldpath.Keys("list").Index(1), 0), "|\r\n  one\r\n  two"},
		{"a line of a block", locate(fieldpath.Keys("list").Index(1), 1), "(no end)"},
	} {
		if got := textAt(row.at); got != row.want {
			t.Errorf("%s: got %q, want %q", row.name, got, row.want)
		}
	}
}
