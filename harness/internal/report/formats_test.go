package report_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"reflect"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"unicode"

	"github.com/chartrig/chartrig/harness/internal/report"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/internal/tooltest"
)

// hostile is a text that would act on some reader of each format.
const hostile = "x\x1b[2J\u009b\u202e\x00\ufffe\r\n::stop-commands::a\n  ::error::b ##[error]c ##vso[d]\n```\n~~~~\n````\n# e" +
	`<script>document.title = "ran"</script><img src="/loaded">]]>&bogus; [f](https://example.com) {0} %0A,line=9`

// fill gives every free text the hostile one, and every list one item, so that a new field is tried too.
func fill(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		if v.Type() == reflect.TypeFor[string]() {
			v.SetString(hostile)
		}
	case reflect.Int:
		v.SetInt(1)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i))
		}
	}
}

func hostileResult() *result.Result {
	r := &result.Result{}
	fill(reflect.ValueOf(r).Elem())
	r.Status, r.Snapshots[0].State, r.Findings[0].Severity, r.Findings[0].Ignored = result.Failed, result.SnapshotDiffers, result.Error, ""
	r.Cases[0].Status, r.Cases[0].SnapshotState = result.Failed, result.SnapshotDiffers
	r.Base = ""
	test, plain := r.Cases[0], r.Cases[0]
	plain.Test, test.Status = nil, result.Skipped
	r.Cases = append(r.Cases, plain, test)
	for _, id := range []string{"app/m/size=big,tls=true@k1.29", "app/m/size=big,tls=true@k1.29@helm4", "app/m/size=small,tls=true@k1.29"} {
		r.Cases = append(r.Cases, result.Case{ID: id, Chart: "app", KubeVersion: "1.29", Status: result.Passed})
	}
	r.Findings = append(r.Findings, result.Finding{
		Rule: "indent", Severity: result.Warning, Message: "write {{ . }}", Chart: "my app", Cases: []string{hostile}, Place: result.Place{File: "a b.yaml", Line: 2},
	})
	return r
}

// hostileDiff has the text in each part of a diff's report.
func hostileDiff() *result.Result {
	r := hostileResult()
	r.Base, r.Cases[1].Upgrade = hostile, result.UpgradeFails
	for _, d := range []result.Diff{
		{Action: "added"}, {Path: "image", After: "a\x1b ##[b] <img src=/loaded>"}, {Path: "metadata.labels.chart", Before: "a-1.0", After: "a-1.1"},
		{Path: "spec.validation.openAPIV3Schema.type"},
	} {
		d.Object = "CustomResourceDefinition/" + hostile
		r.Cases[1].Diffs = append(r.Cases[1].Diffs, d)
	}
	return r
}

func write(t *testing.T, format string, r *result.Result) string {
	t.Helper()
	text, err := report.Formats[format](r, report.TextOptions{Accept: func(path string) string { return path }})
	if err != nil {
		t.Fatal(err)
	}
	return text
}

var (
	runnerCommand = regexp.MustCompile(`(?m)^\s*::|##\w*\[`)
	annotation    = regexp.MustCompile(`(?m)^::(error|warning) title=[^:,\n]+(,file=[^:,\n]+,line=[12],col=1)?::`)
)

func TestTextStaysText(t *testing.T) {
	for format := range report.Formats {
		t.Run(format, func(t *testing.T) {
			text := write(t, format, hostileResult()) + write(t, format, hostileDiff())
			if !strings.Contains(text, "stop-commands") {
				t.Fatalf("the text is lost:\n%s", text)
			}
			if at := strings.IndexFunc(text, func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsGraphic(r) }); at >= 0 {
				t.Errorf("a control character starts %.40q", text[at:])
			}
			if format == "github" {
				text = annotation.ReplaceAllString(text, "ours ")
			}
			if at := runnerCommand.FindStringIndex(text); at != nil {
				t.Errorf("a runner would obey %.60q", text[at[0]:])
			}
		})
	}
}

func TestJSONHoldsEveryFormat(t *testing.T) {
	var read result.Result
	if err := json.Unmarshal([]byte(write(t, "json", hostileResult())), &read); err != nil {
		t.Fatal(err)
	}
	for format := range report.Formats {
		if write(t, format, &read) != write(t, format, hostileResult()) {
			t.Errorf("%s differs after the way through JSON", format)
		}
	}
}

func TestMarkdownIsFenced(t *testing.T) {
	fence := ""
	for line := range strings.Lines(write(t, "markdown", hostileResult()) + write(t, "markdown", hostileDiff())) {
		switch trimmed := strings.TrimSpace(line); {
		case fence == "" && strings.HasPrefix(line, "```"):
			fence = strings.TrimSuffix(trimmed, "diff")
		case fence != "" && strings.HasPrefix(trimmed, fence):
			fence = ""
		case fence == "" && !regexp.MustCompile(`^(## chartrig failed|[\w, ]*)$`).MatchString(trimmed):
			t.Errorf("outside a code block: %s", line)
		}
	}
	if fence != "" {
		t.Error("a code block does not end")
	}
}

var policy = regexp.MustCompile(`<meta http-equiv="Content-Security-Policy"[^>]*>`)

func TestPagesInChromium(t *testing.T) {
	browser := tooltest.Program(t, "chromium", "google-chrome")
	coverage, err := report.CoverageFormats[".html"](hostileResult().Coverage)
	if err != nil {
		t.Fatal(err)
	}
	for name, row := range map[string]struct{ page, want string }{
		"report": {write(t, "html", hostileResult()), `<th scope="col">size</th><th scope="col">tls</th><th scope="col">Kubernetes 1.29</th><th scope="col">Kubernetes 1.29, Helm 4</th></tr>
<tr><td>big</td><td>true</td><td class="passed">passed</td><td class="passed">passed</td></tr>`},
		"diff":     {write(t, "html", hostileDiff()), `<h1 class="failed">The upgrade fails in 1 of 6 cases: x`},
		"coverage": {coverage, "<title>Template coverage</title>"},
	} {
		t.Run(name, func(t *testing.T) {
			var loads atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/" {
					// The escaping must hold without the policy that backs it up.
					_, _ = io.WriteString(w, policy.ReplaceAllString(row.page, ""))
				} else if r.URL.Path != "/favicon.ico" {
					loads.Add(1)
				}
			}))
			defer server.Close()
			command := append([]string{browser, "--user-data-dir=" + t.TempDir()}, strings.Fields("--headless --disable-gpu --disable-quic "+
				"--no-first-run --disable-background-networking --disable-component-update --disable-sync --dump-dom")...)
			if os.Geteuid() == 0 {
				command = append(command, "--no-sandbox")
			}
			dom := tooltest.Run(t, ".", append(command, server.URL)...)
			if !strings.Contains(dom, row.want) || !strings.Contains(dom, "&lt;script&gt;") || regexp.MustCompile(`<script|<img|<title>ran`).MatchString(dom) || loads.Load() > 0 {
				t.Errorf("the page loads %d files, and has become:\n%s", loads.Load(), dom)
			}
		})
	}
}
