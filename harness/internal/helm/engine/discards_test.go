package engine

import (
	"fmt"
	"strings"
	"testing"
)

func TestDiscardsNameTheValueAndWhatTookItsPlace(t *testing.T) {
	supplied := map[string]any{
		"off": false, "zero": 0.0, "blank": "", "a": "first", "b": "second",
		"own": map[string]any{"log": map[string]any{"level": "info"}, "cache": true}, "user": map[string]any{"log": map[string]any{"level": "debug"}, "cache": false},
	}
	for template, want := range map[string]string{
		`{{ .Values.off | default true }}`:                               "default took off for empty",
		`{{ coalesce .Values.zero .Values.a }}`:                          "coalesce took zero for empty",
		`{{ .Values.blank | default "x" }}`:                              "",
		`{{ .Values.off | default false }}`:                              "",
		`{{ .Values.off | default (list 1) }}`:                           "",
		`{{ default "x" .Values.a }}`:                                    "",
		`{{ default .Values.b .Values.a }}`:                              "default put a before b",
		`{{ coalesce .Values.blank .Values.a .Values.b }}`:               "coalesce put a before b",
		`{{ $_ := merge (dict) .Values.user .Values.own }}`:              "merge put own.cache before user.cache, merge put user.log.level before own.log.level",
		`{{ $_ := mergeOverwrite (deepCopy .Values.own) .Values.user }}`: "mergeOverwrite put user.cache before own.cache, mergeOverwrite put user.log.level before own.log.level",
		`{{ with .Values.zero }}replicas: {{ . }}{{ end }}`:              "with skipped zero for replicas",
		`{{ if $.Values.off }}--on={{ quote .Values.off }}{{ end }}`:     "if skipped off for ",
		`{{ if .Values.off }}{{ .Values.a }}{{ end }}`:                   "",
		`{{ if .Values.off }}{{ .Values.off }}{{ else }}no{{ end }}`:     "",
	} {
		result, err := execute(t.Context(), newSet(t, map[string]string{"a.yaml": template}), supplied, true)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, d := range result.Outputs[0].Discards {
			got = append(got, map[DiscardKind]string{
				Outranked:     fmt.Sprintf("%s put %s before %s", d.Function, d.Winner, d.Value),
				TakenForEmpty: fmt.Sprintf("%s took %s for empty", d.Function, d.Value),
				Skipped:       fmt.Sprintf("%s skipped %s for %s", d.Function, d.Value, d.Field),
			}[d.Kind])
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s: got %q, want %q", template, got, want)
		}
	}
}
