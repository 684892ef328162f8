package report_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"github.com/chartrig/chartrig/harness/internal/report"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// readSARIF validates a log against the schema of SARIF 2.1.0. The library validates what it has read and
// not the text, so it must also have read every property of the text.
func readSARIF(text string) (*sarif.Report, error) {
	log, err := sarif.FromString(text)
	if err != nil {
		return nil, err
	}
	again, err := json.Marshal(log)
	if err != nil {
		return nil, err
	}
	var written, read any
	if err := json.Unmarshal([]byte(text), &written); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(again, &read); err != nil {
		return nil, err
	}
	if err := checkKept("log", written, read); err != nil {
		return nil, err
	}
	// The library writes these optional properties even when they are empty, which the schema refuses.
	for _, run := range log.Runs {
		run.Language = "en-US"
		run.Tool.Driver.Language = "en-US"
		run.NewlineSequences = []string{"\n"}
	}
	return log, log.Validate()
}

// checkKept names a value of one JSON document that another lacks.
func checkKept(path string, written, read any) error {
	switch written := written.(type) {
	case map[string]any:
		properties, _ := read.(map[string]any)
		for name, value := range written {
			if err := checkKept(path+"."+name, value, properties[name]); err != nil {
				return err
			}
		}
	case []any:
		items, _ := read.([]any)
		if len(items) != len(written) {
			return fmt.Errorf("%s is not read", path)
		}
		for i, item := range written {
			if err := checkKept(path+"[]", item, items[i]); err != nil {
				return err
			}
		}
	default:
		if written == nil || written != read {
			return fmt.Errorf("%s is not read", path)
		}
	}
	return nil
}

func TestSARIFIsValid(t *testing.T) {
	for name, r := range map[string]*result.Result{"hostile": hostileResult(), "empty": result.New()} {
		if _, err := readSARIF(write(t, "sarif", r)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestBrokenSARIFIsRefused(t *testing.T) {
	valid := write(t, "sarif", hostileResult())
	for name, row := range map[string]struct{ old, broken, reason string }{
		"an unknown level":       {`"level": "warning"`, `"level": "fatal"`, "level must be one of"},
		"line 0":                 {`"startLine": 2`, `"startLine": 0`, "startLine"},
		"an unknown property":    {`"startLine": 2`, `"line": 2`, "region.line is not read"},
		"a property's case":      {`"ruleId"`, `"ruleID"`, "ruleID is not read"},
		"another version":        {`"version": "2.1.0"`, `"version": "2.0.0"`, "version must be one of"},
		"a tool with no name":    {`"name": "chartrig",`, ``, "name is required"},
		"a message with no text": {`"text": "write {{{{ . }}}}"`, ``, "text is required"},
		"no verdict":             {`"executionSuccessful": false,`, ``, "executionSuccessful is required"},
		"a URI with no escapes":  {`my%20app/a%20b.yaml`, `100%/a b.yaml`, "uri-reference"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := readSARIF(strings.Replace(valid, row.old, row.broken, 1)); err == nil || !strings.Contains(err.Error(), row.reason) {
				t.Errorf("got %v, want %q", err, row.reason)
			}
		})
	}
}

func TestSARIFEscapes(t *testing.T) {
	text := write(t, "sarif", hostileResult())
	for _, want := range []string{`"write {{{{ . }}}}"`, `[f\\](https`, `"uri": "my%20app/a%20b.yaml"`} {
		if !strings.Contains(text, want) {
			t.Errorf("no %s in:\n%s", want, text)
		}
	}
}

func TestSARIFUsesTheGivenRulesAndRoot(t *testing.T) {
	r := result.New()
	for _, rule := range []string{"indent", "acme/own"} {
		r.Findings = append(r.Findings, result.Finding{Rule: rule, Severity: result.Error, Message: "wrong", Chart: "app", Place: result.Place{File: "a.yaml"}})
	}
	text, err := report.Formats["sarif"](r, report.TextOptions{Root: "..", Rules: []report.Rule{{ID: "indent", Summary: "A summary", Doc: "A doc"}}})
	if err != nil {
		t.Fatal(err)
	}
	log, err := readSARIF(text)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for i, rule := range log.Runs[0].Tool.Driver.Rules {
		got = append(got, *rule.ShortDescription.Text, *log.Runs[0].Results[i].Locations[0].PhysicalLocation.ArtifactLocation.URI)
	}
	if want := "A summary, report/app/a.yaml, acme/own, report/app/a.yaml"; strings.Join(got, ", ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}
