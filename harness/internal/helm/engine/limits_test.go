package engine

import (
	"context"
	"errors"
	"strings"
	"testing"
)

func TestRunawaysAreRefusedAtTheirLine(t *testing.T) {
	const (
		loop    = `{{ $a := dict }}{{ $_ := set $a "a" $a }}`
		doubled = `{{ $a := list 1 }}{{ range 60 }}{{ $a = list $a $a }}{{ end }}`
		million = `{{ $a := repeat 1000000 "a" }}`
	)
	for name, row := range map[string]struct{ template, want string }{
		"tpl in itself":        {`{{ $_ := set . "t" "{{ tpl .t . }}" }}{{ tpl .t . }}`, "call each other"},
		"template in itself":   {`{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}`, "call each other"},
		"include twice over":   {`{{ define "a" }}{{ if . }}{{ include "a" (sub . 1) }}{{ include "a" (sub . 1) }}{{ end }}{{ end }}{{ include "a" 60 }}`, "took more"},
		"blocks in recursion":  {`{{ define "a" }}` + strings.Repeat("{{ if 1 }}", 500) + `{{ template "a" }}` + strings.Repeat("{{ end }}", 501) + `{{ template "a" }}`, "nest"},
		"nested range":         {`{{ range 100000 }}{{ range 100000 }}{{ end }}{{ end }}`, "took more"},
		"output":               {million + `{{ range 100 }}{{ $a }}{{ end }}`, "wrote more"},
		"until":                {`{{ until 10000000000 }}`, "would make"},
		"until, downwards":     {`{{ until -10000000000 }}`, "would make"},
		"untilStep that wraps": {`{{ untilStep 0 9223372036854775807 4611686018427387905 }}`, "would make"},
		"seq":                  {`{{ seq 10000000000 1 }}`, "would make"},
		"repeat":               {`{{ repeat 10000000000 "ab" }}`, "would make"},
		"indent":               {`{{ nindent 10000000000 "" }}`, "would make"},
		"replace":              {million + `{{ replace "a" $a $a }}`, "would make"},
		"regexReplaceAll":      {million + `{{ mustRegexReplaceAll "a" $a $a }}`, "would make"},
		"wrapWith":             {million + `{{ wrapWith 1 $a $a }}`, "would make"},
		"join":                 {million + `{{ join $a (until 100000) }}`, "would make"},
		"printf's width":       {`{{ printf "%999999d" (until 100000) }}`, "would make"},
		"printf's index":       {million + `{{ printf (repeat 100000 "%[1]s") $a }}`, "would make"},
		"a doubled string":     {`{{ $a := "a" }}{{ range 60 }}{{ $a = b64enc (cat $a $a) }}{{ end }}`, "more than"},
		"a doubled list":       {`{{ $a := until 100000 }}{{ $a = concat ` + strings.Repeat("$a ", 100) + `}}`, "would make"},
		"many large strings":   {`{{ range 2000 }}{{ $_ := repeat 1000000 "a" }}{{ end }}`, "GiB"},
		"a shared list":        {doubled + `{{ toYaml $a }}`, "is given more"},
		"a shared list, bare":  {doubled + `{{ $a }}`, "is given more"},
		"a shared list, asked": {doubled + `{{ has 1 $a }}`, "took more"},
		"a loop, printed":      {loop + `{{ $a }}`, "holds itself"},
		"a loop, copied":       {loop + `{{ deepCopy $a }}`, "holds itself"},
		"a loop, merged":       {loop + `{{ merge $a $a }}`, "holds itself"},
		"a loop as a key":      {loop + `{{ dict $a 1 }}`, "holds itself"},
		"a loop as a number":   {loop + `{{ int $a }}`, "holds itself"},
		"a loop, compared":     {loop + `{{ eq $a (list) }}`, "holds itself"},
	} {
		t.Run(name, func(t *testing.T) {
			set := newSet(t, map[string]string{"a.yaml": "\n" + row.template})
			for _, trace := range []bool{false, true} {
				if trace && row.want == "took more" { // the same count, only slower
					continue
				}
				_, err := execute(t.Context(), set, map[string]any{}, trace)
				if failure, ok := errors.AsType[*Error](err); !ok || !failure.Limit || failure.At.Line() != 2 || !trace && !strings.Contains(failure.Message, row.want) {
					t.Errorf("trace %v: got %v, want a limit on line 2 that says %q", trace, err, row.want)
				}
			}
		})
	}
}

func TestOutputThatWouldOverwhelmTheParserIsRefused(t *testing.T) {
	for template, want := range map[string]string{
		`{{ repeat 20001 "\n---" }}`:   "a.yaml:1: the render wrote more than 20000 documents",
		`{{ repeat 2000001 "- a\n" }}`: "a.yaml:1: the render wrote more than 2 million lines and items",
		`[{{ repeat 2000000 "a," }}]`:  "a.yaml:1: the render wrote more than 2 million lines and items",
	} {
		if got := everything(execute(t.Context(), newSet(t, map[string]string{"a.yaml": template}), map[string]any{}, false)); got != want {
			t.Errorf("%s gives %.100s, want %s", template, got, want)
		}
	}
}

func TestLimitsLeaveRealUseAlone(t *testing.T) {
	for template, want := range map[string]string{
		`{{ $_ := set . "root" . }}{{ $c := merge (dict "a" 1) . }}{{ len (pick $c "a" "root") }} {{ first (slice (list 1 $c) 0 1) }} {{ eq $c nil }}`: "2 1 false",
		`{{ $l := list }}{{ range until 1000 }}{{ $l = append $l . }}{{ end }}{{ len $l }}`:                                                            "1000",
		`{{ regexReplaceAll "b" (print (repeat 2000000 "a") "b") (repeat 1000 "c") | len }}`:                                                           "2001000",
		`{{ printf "port 65535 [%5s] %s" "a" (repeat 2000000 "a") | len }} {{ seq 3 1 }} {{ untilStep 3 1 1 }}`:                                        "2000019 3 2 1 []",
	} {
		for _, trace := range []bool{false, true} {
			result, err := execute(t.Context(), newSet(t, map[string]string{"a.yaml": template}), map[string]any{}, trace)
			if err != nil || result.Outputs[0].Text != want {
				t.Errorf("%s gives %s, want %s", template, everything(result, err), want)
			}
		}
	}
}

func TestAKeyThatIsTurnedIntoTextCountsAsWork(t *testing.T) {
	steps := func(template string) int {
		result, err := execute(t.Context(), newSet(t, map[string]string{"a.yaml": template}), map[string]any{}, false)
		if err != nil {
			t.Fatal(err)
		}
		return result.Steps
	}
	if asKey, asValue := steps(`{{ $_ := dict (until 100000) 1 }}`), steps(`{{ $_ := dict 1 (until 100000) }}`); asKey < asValue+10_000 {
		t.Errorf("a long list costs %d steps as a key, and %d as a value", asKey, asValue)
	}
}

func TestTemplatesReachNoEnvironmentAndNoNetwork(t *testing.T) {
	t.Setenv("CHARTRIG_TEST_SECRET", "hidden")
	for template, want := range map[string]string{
		`{{ env "CHARTRIG_TEST_SECRET" }}`:                        `function "env" not defined`,
		`{{ tpl "{{ expandenv \"$CHARTRIG_TEST_SECRET\" }}" . }}`: `function "expandenv" not defined`,
		`{{ tpl (repeat 200001 "{{ if 1 }}") . }}`:                "more than 200000 actions",
		`[{{ getHostByName "localhost" }}]`:                       "[]",
		`[{{ lookup "v1" "Secret" "default" "admin" | toJson }}]`: "[{}]",
	} {
		set := newSet(t, map[string]string{"a.yaml": `{{ tpl .Values.text . }}`})
		if got := everything(execute(t.Context(), set, map[string]any{"text": template}, false)); !strings.Contains(got, want) {
			t.Errorf("%s gives %s, want %s", template, got, want)
		}
	}
}

func TestARenderEndsWithItsContext(t *testing.T) {
	release := make(chan struct{})
	defer close(release)
	for name, row := range map[string]struct {
		cause error
		stuck bool
		want  string
	}{
		"an interrupt":               {context.Canceled, false, "context canceled"},
		"an interrupt within a call": {context.Canceled, true, "context canceled"},
		"the time":                   {tooSlow, false, "a.yaml:2:"},
		"the time within a call":     {tooSlow, true, "a.yaml:1: the render took more than 120 seconds"},
	} {
		ctx, cancel := context.WithCancelCause(t.Context())
		_, err := Run(ctx, Job{
			Set:        newSet(t, map[string]string{"a.yaml": "\n{{ lookup `` `` `` `` }}{{ range 100000 }}{{ range 100000 }}{{ end }}{{ end }}"}),
			Scopes:     map[string]*Scope{"c": {Objects: map[string]any{}}},
			ToValues:   func(mapping map[string]any) any { return mapping },
			FromValues: func(any) (map[string]any, bool) { return nil, false },
			Lookup: func(_, _, _, _ string) (map[string]any, error) {
				if cancel(row.cause); row.stuck {
					<-release
				}
				return nil, nil
			},
		})
		if err == nil || !strings.HasPrefix(err.Error(), row.want) || strings.Contains(err.Error(), "steps") {
			t.Errorf("%s: got %v, want %s", name, err, row.want)
		}
		cancel(nil)
	}
}
