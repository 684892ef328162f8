package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/result"
)

// SuiteFormats are the reports that helm-unittest's -t flag names, by their names in lower case.
var SuiteFormats = map[string]func(*result.Result) (string, error){
	"junit": suiteXML(junitSuites), "nunit": suiteXML(nunitSuites), "xunit": suiteXML(xunitSuites), "sonar": suiteXML(sonarSuites),
}

// An element is written by encoding/xml, which escapes whatever a test's name or a message holds.
type element struct {
	XMLName    xml.Name
	Attributes []xml.Attr `xml:",any,attr"`
	Text       string     `xml:",chardata"`
	Children   []element
}

// tag takes the attributes as names and values in turn.
func tag(name string, attributes ...string) element {
	e := element{XMLName: xml.Name{Local: name}}
	for pair := range slices.Chunk(attributes, 2) {
		e.Attributes = append(e.Attributes, xml.Attr{Name: xml.Name{Local: pair[0]}, Value: pair[1]})
	}
	return e
}

func (e element) with(children ...element) element {
	e.Children = append(e.Children, children...)
	return e
}

func (e element) withText(text string) element {
	e.Text = text
	return e
}

// A testRun is a test with the text of its failure, or the reason for skipping it.
type testRun struct {
	suite, file, name, text string
	status                  result.Status
}

type testRuns []testRun

func (runs testRuns) total() string { return fmt.Sprint(len(runs)) }

func (runs testRuns) count(status result.Status) string {
	return slices.DeleteFunc(slices.Clone(runs), func(run testRun) bool { return run.status != status }).total()
}

func (runs testRuns) suites() (suites []testRuns) {
	for _, group := range groupBy(runs, func(run testRun) string { return run.file + "\x00" + run.suite }) {
		suites = append(suites, group)
	}
	return suites
}

func suiteXML(root func(testRuns) element) func(*result.Result) (string, error) {
	return func(r *result.Result) (string, error) {
		var runs testRuns
		index := indexCases(r)
		for _, c := range r.Cases {
			run := testRun{c.Test.Suite, formatPlace(c.Chart, result.Place{File: c.Test.File}), cmp.Or(c.Test.Name, c.ID), c.Test.SkipReason, c.Status}
			if c.Status == result.Failed {
				alone := result.New()
				alone.Cases = []result.Case{c}
				for _, f := range index.findingsOf(c) {
					f.Cases = nil
					alone.Findings = append(alone.Findings, f)
				}
				run.text = Details(alone, TextOptions{})
			}
			runs = append(runs, run)
		}
		// A run that failed as a whole must not read as a clean one.
		if len(r.Errors) > 0 {
			runs = append(runs, testRun{"chartrig", ".", "the run", strings.Join(r.Errors, "\n"), result.Failed})
		}
		text, err := xml.MarshalIndent(root(runs), "", "\t")
		return xml.Header + string(text) + "\n", err
	}
}

// noTime fills the attributes that the formats require. Reports hold no times, so that equal runs give equal files.
const noTime = "0"

func junitSuites(runs testRuns) element {
	root := tag("testsuites")
	for i, tests := range runs.suites() {
		suite := tag("testsuite", "id", fmt.Sprint(i), "name", tests[0].suite, "file", tests[0].file, "tests", tests.total(),
			"failures", tests.count(result.Failed), "errors", "0", "skipped", tests.count(result.Skipped), "time", noTime)
		for _, run := range tests {
			suite = suite.with(tag("testcase", "classname", run.suite, "name", run.name, "time", noTime).with(run.verdictTag()...))
		}
		root = root.with(suite)
	}
	return root
}

// verdictTag has the form that JUnit and Sonar share.
func (run testRun) verdictTag() []element {
	return map[result.Status][]element{
		result.Failed:  {tag("failure", "message", "Failed").withText(run.text)},
		result.Skipped: {tag("skipped", "message", run.text)},
	}[run.status]
}

func (run testRun) failureTag() element {
	return tag("failure").with(tag("message").withText("Failed"), tag("stack-trace").withText(run.text))
}

func sonarSuites(runs testRuns) element {
	root := tag("testExecutions", "version", "1")
	for _, tests := range groupBy(runs, func(run testRun) string { return run.file }) {
		file := tag("file", "path", tests[0].file)
		for _, run := range tests {
			file = file.with(tag("testCase", "name", run.name, "duration", noTime).with(run.verdictTag()...))
		}
		root = root.with(file)
	}
	return root
}

func nunitSuites(runs testRuns) element {
	words := map[result.Status]string{result.Passed: "Success", result.Failed: "Failure", result.Skipped: "Skipped"}
	verdict := func(name, title, description string, status result.Status) element {
		return tag(name, "name", title, "description", description, "executed", fmt.Sprint(status != result.Skipped),
			"success", fmt.Sprint(status == result.Passed), "result", words[status], "time", noTime)
	}
	root := tag("test-results", "name", "chartrig", "total", runs.total(), "errors", "0", "failures", runs.count(result.Failed),
		"not-run", "0", "inconclusive", "0", "ignored", "0", "skipped", runs.count(result.Skipped), "invalid", "0")
	for _, tests := range runs.suites() {
		results, status := tag("results"), result.Passed
		for _, run := range tests {
			if run.status == result.Failed {
				status = result.Failed
			}
			results = results.with(verdict("test-case", run.name, run.suite+"."+run.name, run.status).with(map[result.Status][]element{
				result.Failed: {run.failureTag()}, result.Skipped: {tag("reason").with(tag("message").withText(run.text))},
			}[run.status]...))
		}
		suite := verdict("test-suite", tests[0].suite, tests[0].file, status)
		suite.Attributes = append(suite.Attributes, tag("", "type", "TestFixture").Attributes...)
		root = root.with(suite.with(results))
	}
	return root
}

func xunitSuites(runs testRuns) element {
	words := map[result.Status]string{result.Passed: "Pass", result.Failed: "Fail", result.Skipped: "Skip"}
	root := tag("assemblies")
	for _, tests := range runs.suites() {
		counts := []string{
			"total", tests.total(), "passed", tests.count(result.Passed), "failed", tests.count(result.Failed),
			"skipped", tests.count(result.Skipped), "time", noTime,
		}
		collection := tag("collection", append([]string{"name", tests[0].suite}, counts...)...)
		for _, run := range tests {
			test := tag("test", "name", run.name, "type", run.suite, "method", "Helm-Validation", "time", noTime, "result", words[run.status])
			collection = collection.with(test.with(map[result.Status][]element{
				result.Failed: {run.failureTag()}, result.Skipped: {tag("reason").withText(run.text)},
			}[run.status]...))
		}
		root = root.with(tag("assembly", append([]string{"name", tests[0].file, "test-framework", "chartrig", "errors", "0"}, counts...)...).with(collection))
	}
	return root
}
