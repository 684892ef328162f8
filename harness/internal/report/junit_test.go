package report_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/joshdk/go-junit"

	"github.com/chartrig/chartrig/harness/internal/report"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// readJUnit lists the tests as a JUnit reader sees them. The format has no official schema, and the library
// forgives much, so each suite's own counts must also agree with the tests that it finds.
func readJUnit(text string) (tests []string, err error) {
	suites, err := junit.Ingest([]byte(text))
	if err != nil {
		return nil, err
	}
	for _, suite := range suites {
		found := suite.Totals
		for attribute, count := range map[string]int{"tests": found.Tests, "failures": found.Failed, "errors": found.Error, "skipped": found.Skipped} {
			if stated := suite.Properties[attribute]; stated != fmt.Sprint(count) {
				return nil, fmt.Errorf("%s=%q, and there are %d", attribute, stated, count)
			}
		}
		for _, test := range suite.Tests {
			if suite.Name == "" || test.Name == "" || test.Classname == "" {
				return nil, fmt.Errorf("a name is missing in the suite %q: %v", suite.Name, test.Properties)
			}
			line := fmt.Sprintf("%s: %s %s", suite.Name, test.Name, test.Status)
			if test.Error != nil {
				line += ": " + test.Error.Error()
			}
			tests = append(tests, line)
		}
	}
	return tests, nil
}

func mixedResult() *result.Result {
	r := result.New()
	r.Status, r.Summary = result.Failed, result.Summary{Passed: 1, Failed: 1, Skipped: 1}
	for name, status := range map[string]result.Status{"a": result.Passed, "b": result.Failed, "c": result.Skipped} {
		r.Cases = append(r.Cases, result.Case{ID: "app/" + name, Chart: "app", Status: status, Test: &result.Test{Suite: "suite", Name: name}})
	}
	slices.SortFunc(r.Cases, func(a, b result.Case) int { return strings.Compare(a.ID, b.ID) })
	r.Cases[1].Assertions = []result.Assertion{{Type: "equal", Message: "1 < 2"}}
	return r
}

func TestJUnitReadsBack(t *testing.T) {
	noCase := result.New()
	noCase.Status, noCase.Errors = result.Failed, []string{"there is no case"}
	ofUnittest, err := report.SuiteFormats["junit"](mixedResult())
	if err != nil {
		t.Fatal(err)
	}
	const failure = "failed: FAIL app/b\n  app: 1 < 2 [equal]"
	for name, row := range map[string]struct {
		text string
		want []string
	}{
		"an empty run":            {write(t, "junit", result.New()), nil},
		"each verdict":            {write(t, "junit", mixedResult()), []string{"app: app/a passed", "app: app/b " + failure, "app: app/c skipped"}},
		"a failure of no case":    {write(t, "junit", noCase), []string{"chartrig: the run as a whole failed: error: there is no case"}},
		"as helm-unittest has it": {ofUnittest, []string{"suite: a passed", "suite: b " + failure, "suite: c skipped"}},
	} {
		t.Run(name, func(t *testing.T) {
			if got, err := readJUnit(row.text); err != nil || !slices.Equal(got, row.want) {
				t.Errorf("got %q, %v; want %q", got, err, row.want)
			}
		})
	}
}

func TestHostileJUnitReadsBack(t *testing.T) {
	r := hostileResult()
	if tests, err := readJUnit(write(t, "junit", r)); err != nil || len(tests) != len(r.Cases)+1 { // one is the run as a whole
		t.Errorf("got %d tests, %v", len(tests), err)
	}
}

func TestBrokenJUnitIsRefused(t *testing.T) {
	valid := write(t, "junit", mixedResult())
	for name, row := range map[string]struct{ old, broken, reason string }{
		"text with no escapes":  {"1 &lt; 2", "1 < 2", "XML syntax error"},
		"a control character":   {"1 &lt; 2", "\x1b", "XML syntax error"},
		"an unclosed element":   {"</testsuites>", "", "XML syntax error"},
		"a wrong count":         {`tests="3"`, `tests="2"`, `tests="2", and there are 3`},
		"an unknown verdict":    {"<skipped></skipped>", "<ignored></ignored>", `skipped="1", and there are 0`},
		"a test without a name": {`name="app/a" `, "", "a name is missing"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := readJUnit(strings.Replace(valid, row.old, row.broken, 1)); err == nil || !strings.Contains(err.Error(), row.reason) {
				t.Errorf("got %v, want %q", err, row.reason)
			}
		})
	}
}
