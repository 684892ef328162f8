package suppress_test

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/lint/suppress"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run/verdict"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/testchart"
)

// finding is a wrong type at a path of a Pod with some more keys. Its template line is the second.
func finding(keys, path string) lint.Finding {
	object := manifest.ParseWhole("{apiVersion: v1, kind: Pod, metadata: {name: web}, " + keys + "}").Objects[0]
	file := &source.File{Path: "pod.yaml", Text: "# first\nvalue: hunter2\n"}
	return lint.Finding{Rule: rules.WrongType, Message: keys, At: lint.Target{Object: object, Path: testchart.Must(fieldpath.Parse(path)), Place: file.At(2, 1)}}
}

func reason(tracker *suppress.Tracker, c *suppress.Case, f lint.Finding) string {
	return tracker.Reason(c, &f, verdict.Publish("", f))
}

func caseWith(baseline string) *suppress.Case {
	return &suppress.Case{Policy: suppress.Policy{Baseline: baseline}, Chart: "charts/app", Folder: "app", Namespace: "own"}
}

func writeBaseline(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "baseline.yaml")
	testchart.WantError(t, os.WriteFile(path, []byte(text), 0o666), "")
	return path
}

// record returns the text that --write-baseline stores for one case's findings.
func record(t *testing.T, findings ...lint.Finding) string {
	tracker, c := suppress.NewTracker(true), caseWith(filepath.Join(t.TempDir(), "new.yaml"))
	for _, f := range findings {
		if reason(tracker, c, f) == "" {
			t.Error("a finding counts in the run that records it")
		}
	}
	return tracker.Seen(c.Baseline).Text()
}

func TestWhichLinesACommentCovers(t *testing.T) {
	const text = "a: 1 # chartrig:ignore wrong-type why\nb: 1\nc: 1 # chartrig:ignore wrong-type\n"
	file := &source.File{Path: "a.yaml", Text: text}
	at := func(line int) lint.Target { return lint.Target{Place: file.At(line, 1)} }
	for _, row := range []struct {
		name    string
		finding lint.Finding
		want    string
	}{
		{"its line", lint.Finding{At: at(1)}, "why"},
		{"a related place", lint.Finding{At: at(2), Related: []lint.Related{{At: file.At(1, 1)}}}, "why"},
		{"another line", lint.Finding{At: at(2)}, ""},
		{"another rule", lint.Finding{At: at(1), Rule: rules.Indent}, ""},
		{"a fatal finding", lint.Finding{At: at(1), Fatal: true}, ""},
		{"a comment with no reason", lint.Finding{At: at(3)}, ""},
		{"a finding with no place", lint.Finding{}, ""},
	} {
		t.Run(row.name, func(t *testing.T) {
			tracker := suppress.NewTracker(false)
			row.finding.Rule = cmp.Or(row.finding.Rule, rules.WrongType)
			if got := reason(tracker, caseWith(""), row.finding); got != row.want {
				t.Errorf("got %q, want %q", got, row.want)
			}
			comments, used := tracker.Comments(file), row.want != ""
			vendored := tracker.Comments(&source.File{Path: "charts/sub/a.yaml", Text: strings.ReplaceAll(text, "\n", "\r\n")})[0]
			got := []bool{tracker.IsUsed(comments[0].At), tracker.IsUsedBy("charts/app", vendored), tracker.IsUsedBy("charts/other", vendored), tracker.IsUsed(comments[1].At)}
			if want := []bool{used, used, false, false}; !slices.Equal(got, want) {
				t.Errorf("the comment, its copy, its copy for another chart and the other comment are used: %v, want %v", got, want)
			}
		})
	}
}

func TestEveryIgnoreThatMatchesIsUsedAndNeedsNoBaseline(t *testing.T) {
	tracker, c := suppress.NewTracker(true), caseWith(filepath.Join(t.TempDir(), "new.yaml"))
	c.Ignores = testchart.Must(parsePolicy("ignore: [{rule: indent, reason: other}, {chart: app, reason: first}, {object: Pod/*, reason: second}]")).Ignores
	if got := reason(tracker, c, finding("a: 1", "a")); got != "first" {
		t.Errorf("the reason is %q", got)
	}
	for i, want := range []bool{false, true, true} {
		if tracker.IsUsed(c.Ignores[i].At) != want {
			t.Errorf("the ignore %q: want used: %t", c.Ignores[i].Reason, want)
		}
	}
	if seen := tracker.Seen(c.Baseline); len(seen) > 0 {
		t.Errorf("the baseline gets %v", seen)
	}
}

func TestWhatABaselineStillCovers(t *testing.T) {
	named, keyed, bare := finding("env: [{name: PORT, value: 1}]", "env[0].value"), finding("list: [{key: a, value: 1}]", "list[0].value"), finding("list: [{a: 1, v: 1}]", "list[0].a")
	changed := func(f lint.Finding, change func(*lint.Finding)) lint.Finding {
		f.At.Object = new(*f.At.Object)
		change(&f)
		return f
	}
	template := func(path, text string) func(*lint.Finding) {
		return func(f *lint.Finding) {
			f.At.Place = (&source.File{Path: path, Text: text}).At(strings.Count(text, "\n")+1, 1)
		}
	}
	for _, row := range []struct {
		name          string
		before, after lint.Finding
		covered       bool
	}{
		{"an item is inserted, and the value changes", named, finding("env: [{name: NEW}, {name: PORT, value: 2}]", "env[1].value"), true},
		{"the line moves and is edited", named, changed(named, template("pod.yaml", "\n\nvalue: other")), true},
		{"the release's namespace is spelt out", named, changed(named, func(f *lint.Finding) { f.At.Object.Namespace = "own" }), true},
		{"another item", named, finding("env: [{name: DEBUG, value: 1}]", "env[0].value"), false},
		{"another file", named, changed(named, template("job.yaml", "\nvalue: hunter2")), false},
		{"another rule", named, changed(named, func(f *lint.Finding) { f.Rule = rules.InvalidValue }), false},
		{"another object", named, changed(named, func(f *lint.Finding) { f.At.Object.Name = "db" }), false},
		{"another namespace", named, changed(named, func(f *lint.Finding) { f.At.Object.Namespace = "other" }), false},
		{"a nameless item with the same key", keyed, finding("list: [{key: b}, {key: a, value: 2, more: 1}]", "list[1].value"), true},
		{"its line moves", keyed, changed(keyed, template("pod.yaml", "\n\n  value: hunter2")), true},
		{"its line is edited", keyed, changed(keyed, template("pod.yaml", "\nvalue: other")), false},
		{"one with another key", keyed, finding("list: [{key: b, value: 1}]", "list[0].value"), false},
		{"an item with no such field changes another value", bare, finding("list: [{a: 1, v: 2}]", "list[0].a"), true},
		{"it changes the faulty value", bare, finding("list: [{a: 2, v: 1}]", "list[0].a"), false},
		{"it gains a key", bare, finding("list: [{a: 1, v: 1, w: 1}]", "list[0].a"), false},
	} {
		t.Run(row.name, func(t *testing.T) {
			text := record(t, row.before)
			tracker, path := suppress.NewTracker(false), writeBaseline(t, text)
			entry := testchart.Must(tracker.Baseline(path)).Sorted()[0]
			if got := reason(tracker, caseWith(path), row.after); (got != "") != row.covered || tracker.HasMatched(path, entry) != row.covered {
				t.Errorf("got %q, and the entry has matched: %t, under\n%s", got, tracker.HasMatched(path, entry), text)
			}
			if strings.Contains(text, "hunter2") {
				t.Errorf("the baseline holds text of the template:\n%s", text)
			}
		})
	}
}

func TestHowManyFindingsAnEntryCovers(t *testing.T) {
	const entry = "chart: app, file: pod.yaml, object: Pod/web, rule: wrong-type, path: "
	var findings []lint.Finding
	for _, path := range []string{"env[0].value", "env[0].value", "env[1].value", "env[2].value"} {
		findings = append(findings, finding("env: [{name: A}, {name: A}, {name: A}]", path))
	}
	// The first two findings are one, reported twice.
	for _, row := range []struct {
		name, text string
		want       int
	}{
		{"one by default", "{version: 2, findings: [{" + entry + "'env[A].value'}]}", 2},
		{"its count", "{version: 2, findings: [{" + entry + "'env[A].value', count: 2}]}", 3},
		{"the larger count of two equal entries", "{version: 2, findings: [{" + entry + "'env[A].value', count: 2}, {" + entry + "'env[A].value'}]}", 3},
		{"as many as were recorded", record(t, findings[:3]...), 3},
		{"any number in format 1", "{version: 1, findings: [{" + entry + "'env[].value', source: 'value: hunter2'}]}", 4},
	} {
		t.Run(row.name, func(t *testing.T) {
			rewritten := testchart.Must(suppress.ParseBaseline(&source.File{Text: row.text})).Text()
			tracker, path := suppress.NewTracker(false), writeBaseline(t, row.text)
			// Each case has the whole count to itself, and writing the file again changes nothing.
			for _, c := range []*suppress.Case{caseWith(path), caseWith(path), caseWith(writeBaseline(t, rewritten))} {
				for i, f := range findings {
					if got := reason(tracker, c, f); (got != "") != (i < row.want) {
						t.Errorf("finding %d has the reason %q", i, got)
					}
				}
			}
		})
	}
}

func TestABaselineRecordsNoNotes(t *testing.T) {
	tracker, c, note := suppress.NewTracker(true), caseWith(filepath.Join(t.TempDir(), "new.yaml")), finding("a: 1", "a")
	note.Severity = result.Note
	if got := reason(tracker, c, note); got != "" || len(tracker.Seen(c.Baseline)) > 0 {
		t.Errorf("got %q and %v", got, tracker.Seen(c.Baseline))
	}
}

func TestBaselinesThatCannotBeUsed(t *testing.T) {
	for _, row := range []struct {
		name, path string
		writing    bool
		want       string
	}{
		{"a missing file", filepath.Join(t.TempDir(), "absent.yaml"), false, "--write-baseline creates it"},
		{"no file to write", "", true, "--write-baseline needs a file"},
		{"a newer format is not overwritten", writeBaseline(t, "version: 3"), true, "install a newer one"},
		{"a count of nothing", writeBaseline(t, "{version: 2, findings: [{count: 0}]}"), false, "count must be at least 1"},
		{"an unknown key", writeBaseline(t, "{version: 2, findings: [{line: 3}]}"), false, `"line"`},
	} {
		t.Run(row.name, func(t *testing.T) {
			_, err := suppress.NewTracker(row.writing).Baseline(row.path)
			testchart.WantError(t, err, row.want)
		})
	}
}
