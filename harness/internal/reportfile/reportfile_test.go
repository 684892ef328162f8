package reportfile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/report"
	"github.com/chartrig/chartrig/harness/internal/reportfile"
	"github.com/chartrig/chartrig/harness/internal/result"
)

func formatsOf(t *testing.T, text string) []string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return reportfile.FormatsOf(path)
}

func resultWith(cases int, status result.Status) *result.Result {
	r := result.New()
	for i := range cases {
		r.Cases = append(r.Cases, result.Case{ID: fmt.Sprint("app/", i), Chart: "app", Status: status, Test: &result.Test{Suite: "suite"}})
	}
	if status == result.Failed {
		r.Status, r.Errors = status, []string{strings.Repeat("a long message ", 1000)}
	}
	r.Coverage = []result.Coverage{{Chart: "app", Files: []result.FileCoverage{{File: "templates/a.yaml", Source: "a: 1\n", Ran: []int{1}}}}}
	return r
}

// A report that is not recognized stays in place when a later run stops early, and would be read as that run's.
func TestEveryReportIsRecognized(t *testing.T) {
	for name, r := range map[string]*result.Result{
		"empty": resultWith(0, result.Passed), "passed": resultWith(1, result.Passed), "long and failed": resultWith(200, result.Failed),
	} {
		check := func(format, text string, err error) {
			for _, ending := range []string{"\n", "\r\n"} {
				if got := formatsOf(t, strings.ReplaceAll(text, "\n", ending)); err != nil || !slices.Contains(got, format) {
					t.Errorf("%s: %s with the line ending %q is taken for %q (%v)", name, format, ending, got, err)
				}
			}
		}
		for format, write := range report.Formats {
			text, err := write(r, report.TextOptions{})
			check(format, text, err)
		}
		for format, write := range report.SuiteFormats {
			text, err := write(r)
			check(format, text, err)
		}
		for format, write := range report.CoverageFormats {
			text, err := write(r.Coverage)
			check(format, text, err)
		}
	}
}

// A file that is recognized is removed.
func TestOtherFilesAreNotRecognized(t *testing.T) {
	const xmlHeader = `<?xml version="1.0" encoding="UTF-8"?>` + "\n"
	for name, text := range map[string]string{
		"empty":                   "",
		"a config as JSON":        `{"version": 1, "chart": "app"}`,
		"notes that quote counts": "1 passed, 0 failed\nand more\n",
		"another tool's SARIF":    `{"$schema": "https://example.com/sarif.json", "runs": [{"tool": {"driver": {"name": "other"}}}]}`,
		"another tool's JUnit":    xmlHeader + `<testsuites><testsuite name="a" errors="0" skipped="0" time="1.5"></testsuite></testsuites>`,
		"another tool's coverage": xmlHeader + `<coverage line-rate="1" version="7.4" timestamp="1700000000"></coverage>`,
		"another page":            "<!doctype html>\n<title>chartrig</title>\n",
	} {
		if got := formatsOf(t, text); got != nil {
			t.Errorf("%s is taken for %q", name, got)
		}
	}
	for _, path := range []string{t.TempDir(), filepath.Join(t.TempDir(), "absent")} {
		if got := reportfile.FormatsOf(path); got != nil {
			t.Errorf("%s is taken for %q", path, got)
		}
	}
}
