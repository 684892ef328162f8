package report

import (
	"cmp"
	"encoding/xml"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/result"
)

type junitNote struct {
	Message string `xml:"message,attr,omitempty"`
	Text    string `xml:",chardata"`
}

type junitCase struct {
	Name    string     `xml:"name,attr"`
	Class   string     `xml:"classname,attr"`
	Time    string     `xml:"time,attr"`
	Skipped *junitNote `xml:"skipped"`
	Failure *junitNote `xml:"failure"`
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Time     string      `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
}

func (s *junitSuite) add(name string, status result.Status, details func() string) {
	c := junitCase{Name: Plain(name), Class: s.Name, Time: noTime}
	switch status {
	case result.Failed:
		text := details()
		first, _, _ := strings.Cut(text, "\n")
		c.Failure = &junitNote{first, text}
		s.Failures++
	case result.Skipped:
		c.Skipped = &junitNote{Text: details()}
		s.Skipped++
	}
	s.Tests, s.Cases = s.Tests+1, append(s.Cases, c)
}

// junit has a suite for each chart.
func junit(r *result.Result, options TextOptions) (string, error) {
	var suites []junitSuite
	index := indexCases(r)
	for _, cases := range byChart(r) {
		suite := junitSuite{Name: Plain(cmp.Or(cases[0].Chart, "manifests")), Time: noTime}
		for _, c := range cases {
			suite.add(c.ID, c.Status, func() string {
				if c.Status == result.Skipped {
					return Line(strings.TrimPrefix(index.skipReason(c), ": "))
				}
				return Details(index.forCases(c), options)
			})
		}
		suites = append(suites, suite)
	}
	// JUnit has only tests, so a failure outside any case is written as one more test.
	if rest := outsideCases(r); r.Status == result.Failed && (r.Summary.Failed == 0 || len(rest.Errors)+len(problems(rest, TextOptions{})) > 0) {
		suite := junitSuite{Name: "chartrig", Time: noTime}
		suite.add("the run as a whole", result.Failed, func() string { return Details(rest, options) })
		suites = append(suites, suite)
	}
	text, err := xml.MarshalIndent(struct {
		XMLName xml.Name     `xml:"testsuites"`
		Suites  []junitSuite `xml:"testsuite"`
	}{Suites: suites}, "", "  ")
	return xml.Header + string(text) + "\n", err
}
