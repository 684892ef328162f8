// Package reportfile tells the reports that chartrig has written from other files, by their content.
package reportfile

import (
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	xmlStart  = `^<\?xml version="1\.0" encoding="UTF-8"\?>\n`
	pageStart = `^<!doctype html>\n(?:<.*\n)*<title>`
	counts    = `\d+ passed, \d+ failed(?:, \d+ skipped)?`
)

// A signature says how the files of a format begin, and for some how they end. The names are the keys of package
// report's Formats, SuiteFormats and CoverageFormats.
type signature struct {
	names      string
	start, end *regexp.Regexp
}

// signatures are compiled on first use, which most commands never come to.
var signatures = sync.OnceValue(func() []signature {
	return []signature{
		{names: "text github", end: regexp.MustCompile(`(?m:^)` + counts + `(?:; the run failed for the reasons above)?\n$`)},
		{names: "json", start: regexp.MustCompile(`^\{\s*"version": ?1,\s*"status": ?"(?:passed|failed)",\s*"summary"`)},
		{names: "sarif", start: regexp.MustCompile(`^\{\s*"\$schema": ?"[^"]*sarif[^"]*",(?s:.*)"driver": ?\{\s*"name": ?"chartrig"`)},
		{names: "markdown", start: regexp.MustCompile(`^## chartrig (?:passed|failed)\n\n` + counts + `\n`)},
		{names: "html", start: regexp.MustCompile(pageStart + `chartrig (?:passed|failed)</title>`)},
		{names: "junit", start: regexp.MustCompile(xmlStart + `<testsuites>(?:</testsuites>|\s*<testsuite [^>]* errors="0" skipped="\d+" time="0">)`)},
		{names: "nunit", start: regexp.MustCompile(xmlStart + `<test-results name="chartrig"`)},
		{names: "xunit", start: regexp.MustCompile(xmlStart + `<assemblies>(?:</assemblies>|\s*<assembly name="[^"]*" test-framework="chartrig")`)},
		{names: "sonar", start: regexp.MustCompile(xmlStart + `<testExecutions version="1">(?:</testExecutions>|\s*<file [^>]*>\s*<testCase name="[^"]*" duration="0">)`)},
		{names: ".info .lcov", start: regexp.MustCompile(`^SF:.*\nBR`), end: regexp.MustCompile(`\nLH:\d+\nend_of_record\n$`)},
		{names: ".xml", start: regexp.MustCompile(xmlStart + `<coverage line-rate=[^>]* version="" timestamp="0">`)},
		{names: ".html", start: regexp.MustCompile(pageStart + `Template coverage</title>`)},
	}
})

// FormatsOf returns the names of the formats that could have written a file. It returns none for a file that
// is not one of chartrig's reports, or cannot be read.
func FormatsOf(path string) []string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	read := func(offset, size int64) string {
		data, _ := io.ReadAll(io.NewSectionReader(file, offset, size)) // after a failure, what was read is matched
		return strings.ReplaceAll(string(data), "\r\n", "\n")
	}
	const startSize, endSize = 4096, 256
	start := read(0, startSize)
	end := read(max(info.Size()-endSize, 0), endSize)
	var names []string
	for _, s := range signatures() {
		if (s.start == nil || s.start.MatchString(start)) && (s.end == nil || s.end.MatchString(end)) {
			names = slices.AppendSeq(names, strings.FieldsSeq(s.names))
		}
	}
	return names
}
