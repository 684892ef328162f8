package lint_test

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/testchart"
)

// The comment makes the lines of the template differ from those of its output.
const template = `{{- /* one
two */ -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: a
data:
  written: x
  printed: {{ .Values.text }}
  {{- toYaml .Values.more | nindent 2 }}
  {{- include "part" . | nindent 2 }}
  script: |
    first
    second
`

func render(t *testing.T) *lint.Input {
	t.Helper()
	folder := testchart.Write(t, map[string]string{
		"templates/a.yaml": template, "templates/_part.tpl": "{{ define \"part\" -}}\nincluded: x\n{{- end }}", "values.yaml": "text: hello\nmore:\n  one: x\n  two: x\n",
	})
	builder := release.NewBuilder(testchart.Must(chart.Load(folder, chart.Options{})), release.Options{})
	in := inputOf()
	in.Release = testchart.Must(builder.Release(values.Overrides{}))
	in.Target = release.Target{Name: "r", Namespace: "own", KubeVersion: "v1.37.0"}
	in.Rendered = testchart.Must(in.Release.Render(t.Context(), in.Target))
	in.Documents = in.Rendered.Documents
	return in
}

func fieldOf(in *lint.Input, path string) lint.Target {
	return lint.Target{InDocument: true, Object: in.Documents[0].Objects[0], Path: pathOf(path)}
}

// linesOf gives the message, the finding's line, and the related lines.
func linesOf(f lint.Finding) string {
	text := f.Message
	for _, at := range f.Places() {
		if at.File != nil {
			text += fmt.Sprintf(" %s:%d", filepath.Base(at.File.Path), at.Line())
		}
	}
	return text
}

func TestPlaceFindsTheLineAndTheCause(t *testing.T) {
	in := render(t)
	for _, row := range []struct {
		name, path   string
		textLine     int
		lines, value string
		written      bool
	}{
		{"plain text", "data.written", 0, "a.yaml:8", "", true},
		{"a printed value", "data.printed", 0, "a.yaml:9 values.yaml:1", "text", true},
		{"a printed key", "data.two", 0, "a.yaml:10 values.yaml:4", "more.two", false},
		{"an included key", "data.included", 0, "_part.tpl:2 a.yaml:11", "", true},
		{"a line of a text", "data.script", 2, "a.yaml:14", "", true},
		{"a field that is missing", "metadata.labels.owner", 0, "a.yaml:5", "", true},
	} {
		t.Run(row.name, func(t *testing.T) {
			at := fieldOf(in, row.path)
			at.TextLine = row.textLine
			placed := testchart.Must(lint.New(nil, nil).Place(t.Context(), in, lint.Finding{Rule: &lint.Rule{}, At: at}))
			for _, f := range []lint.Finding{placed[0], lint.Locate(t.Context(), in, at)} {
				if linesOf(f) != " "+row.lines || f.Cause.Value.String() != row.value || f.Cause.TemplateText != row.written {
					t.Errorf("got%s with %+v", linesOf(f), f.Cause)
				}
			}
		})
	}
}

func TestConfirmAndExplain(t *testing.T) {
	in := render(t)
	printed := lint.Finding{Message: "found", At: fieldOf(in, "data.printed")}
	lineOf := func(p *lint.TracedPass, line int) source.Place { return p.Document.Output.Template.File.At(line, 1) }
	withdraw := func(*lint.TracedPass, lint.Finding) bool { return false }
	reword := func(_ *lint.TracedPass, f *lint.Finding) { f.Message = "explained" }
	for _, row := range []struct {
		name    string
		finding lint.Finding
		rule    lint.Rule
		want    []string
	}{
		{"Confirm sees the line and lets it stand", printed, lint.Rule{Explain: reword, Confirm: func(p *lint.TracedPass, f lint.Finding) bool {
			p.Report(lint.Finding{Message: "only in place of a withdrawn one"})
			return f.At.Place.Line() == 9 && strings.HasPrefix(p.Document.File.Text[p.Offset:], "printed:")
		}}, []string{"explained a.yaml:9 values.yaml:1"}},
		{"Confirm withdraws", printed, lint.Rule{Confirm: withdraw, Explain: reword}, nil},
		{"Confirm replaces", printed, lint.Rule{Explain: reword, Confirm: func(p *lint.TracedPass, _ lint.Finding) bool {
			p.Report(lint.Finding{Message: "one", At: lint.Target{Place: lineOf(p, 3)}})
			p.Report(lint.Finding{Message: "two"})
			return false
		}}, []string{"one a.yaml:3", "two"}},
		{"neither sees a finding outside the documents", lint.Finding{Message: "found"}, lint.Rule{Confirm: withdraw, Explain: reword}, []string{"found"}},
		{"but Confirm sees a tentative one", lint.Finding{Tentative: true}, lint.Rule{Confirm: withdraw}, nil},
		{"a moved finding gets no related places", printed, lint.Rule{Explain: func(p *lint.TracedPass, f *lint.Finding) {
			p.Move(f, lineOf(p, 7))
		}}, []string{"found a.yaml:7"}},
		{"the rule's related places replace the usual ones, each line once", printed, lint.Rule{Explain: func(p *lint.TracedPass, f *lint.Finding) {
			for _, at := range []source.Place{lineOf(p, 4), lineOf(p, 4), lineOf(p, 9), {}} {
				f.Relate(at, "here")
			}
		}}, []string{"found a.yaml:9 a.yaml:4"}},
		{"Explain sees what each action printed", printed, lint.Rule{Explain: func(p *lint.TracedPass, f *lint.Finding) {
			for _, each := range p.Prints(p.Offset, p.Offset+len("printed: hello")) {
				f.Message += " " + p.Document.File.Text[each.Start:each.End]
			}
		}}, []string{"found hello a.yaml:9 values.yaml:1"}},
	} {
		t.Run(row.name, func(t *testing.T) {
			row.finding.Rule = &row.rule
			var got []string
			for _, f := range testchart.Must(lint.New(nil, nil).Place(t.Context(), in, row.finding)) {
				got = append(got, linesOf(f))
				if f.Rule != &row.rule {
					t.Errorf("%q has the rule %v", f.Message, f.Rule)
				}
			}
			if !slices.Equal(got, row.want) {
				t.Errorf("got %q, want %q", got, row.want)
			}
		})
	}
}

func TestWithoutASourceMapOnlyCertainFindingsStand(t *testing.T) {
	in := render(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	confirming := &lint.Rule{ID: "r", Confirm: func(*lint.TracedPass, lint.Finding) bool { return false }}
	const unknown = "the rule r could not be applied to this template"
	for _, row := range []struct {
		name      string
		finding   lint.Finding
		wantError string
	}{
		{"a rule that confirms nothing", lint.Finding{Rule: &lint.Rule{}}, ""},
		{"a fatal finding", lint.Finding{Rule: confirming, Fatal: true}, ""},
		{"a certain finding", lint.Finding{Rule: confirming, Certain: true}, ""},
		{"a rejection", lint.Finding{Rule: confirming, Rejected: true}, ""},
		{"a tentative rejection", lint.Finding{Rule: confirming, Rejected: true, Tentative: true}, unknown},
		{"any other", lint.Finding{Rule: confirming}, unknown},
	} {
		t.Run(row.name, func(t *testing.T) {
			row.finding.At = fieldOf(in, "data.printed")
			placed, err := lint.New(nil, nil).Place(ctx, in, row.finding)
			testchart.WantError(t, err, row.wantError)
			if err == nil && (len(placed) != 1 || linesOf(placed[0]) != " a.yaml:0") {
				t.Errorf("got %+v, want the finding at its whole template", placed)
			}
		})
	}
}
