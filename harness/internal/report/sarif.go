package report

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/rules"
	"github.com/chartrig/chartrig/harness/internal/source"
)

type sarifText struct {
	Text string `json:"text"`
}

type sarifRegion struct {
	Line   int `json:"startLine"`
	Column int `json:"startColumn,omitempty"`
}

type sarifLocation struct {
	ID       int `json:"id,omitempty"`
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region sarifRegion `json:"region"`
	} `json:"physicalLocation"`
	Message sarifText `json:"message,omitzero"`
}

type sarifResult struct {
	Rule      string          `json:"ruleId,omitempty"`
	Level     result.Severity `json:"level"`
	Message   sarifText       `json:"message"`
	Locations []sarifLocation `json:"locations,omitempty"`
	Related   []sarifLocation `json:"relatedLocations,omitempty"`
}

type sarifRule struct {
	ID    string    `json:"id"`
	Short sarifText `json:"shortDescription,omitzero"`
	Full  sarifText `json:"fullDescription,omitzero"`
}

type sarifInvocation struct {
	Successful    bool          `json:"executionSuccessful"`
	Notifications []sarifResult `json:"toolExecutionNotifications,omitempty"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name  string      `json:"name"`
			Rules []sarifRule `json:"rules,omitempty"`
		} `json:"driver"`
	} `json:"tool"`
	Invocations []sarifInvocation `json:"invocations"`
	ColumnKind  string            `json:"columnKind"`
	Results     []sarifResult     `json:"results"`
}

// sarifMessage keeps a chart's text from being read as a link.
func sarifMessage(message string) sarifText {
	return sarifText{strings.ReplaceAll(plain(message), "](", `\](`)}
}

// fromHere spells a file from the working folder where it can, since that is how CI systems know it.
func fromHere(file string) string {
	if name, inside := source.Within(".", filepath.FromSlash(file)); inside {
		return name
	}
	return file
}

func sarifPlace(p problem) (location sarifLocation) {
	location.Physical.Artifact.URI = (&url.URL{Path: fromHere(p.file())}).String()
	location.Physical.Region = sarifRegion{max(p.at.Line, 1), p.at.Column}
	return location
}

func sarif(r *result.Result, options TextOptions) (string, error) {
	invocation := sarifInvocation{Successful: len(r.Errors) == 0}
	for _, message := range r.Errors {
		invocation.Notifications = append(invocation.Notifications, sarifResult{Level: result.Error, Message: sarifMessage(message)})
	}
	run := sarifRun{Invocations: []sarifInvocation{invocation}, ColumnKind: "unicodeCodePoints", Results: []sarifResult{}}
	driver := &run.Tool.Driver
	driver.Name = "chartrig"
	for _, p := range problems(r, options) {
		entry := sarifResult{Rule: p.rule, Level: p.severity, Message: sarifMessage(p.message)}
		if p.file() != "" {
			entry.Locations = []sarifLocation{sarifPlace(p)}
		}
		for i, other := range p.related {
			location := sarifPlace(problem{chart: p.chart, at: other.Place})
			location.ID, location.Message = i+1, sarifMessage(other.Message)
			entry.Related = append(entry.Related, location)
		}
		run.Results = append(run.Results, entry)
		if !slices.ContainsFunc(driver.Rules, func(known sarifRule) bool { return known.ID == p.rule }) {
			described := sarifRule{ID: p.rule}
			if rule, err := rules.Find(p.rule); err == nil {
				described.Short.Text, described.Full.Text = rule.Summary, rule.Doc
			}
			driver.Rules = append(driver.Rules, described)
		}
	}
	return jsonText(struct {
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}{"2.1.0", []sarifRun{run}})
}
