package report

import (
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
)

type sarifText struct {
	Text string `json:"text"`
}

type sarifRegion struct {
	Line      int `json:"startLine"`
	Column    int `json:"startColumn,omitempty"`
	EndLine   int `json:"endLine,omitempty"`
	EndColumn int `json:"endColumn,omitempty"`
}

type sarifArtifact struct {
	URI string `json:"uri"`
}

type sarifLocation struct {
	ID       int `json:"id,omitempty"`
	Physical struct {
		Artifact sarifArtifact `json:"artifactLocation"`
		Region   sarifRegion   `json:"region"`
	} `json:"physicalLocation"`
	Message sarifText `json:"message,omitzero"`
}

type sarifResult struct {
	Rule      string          `json:"ruleId,omitempty"`
	Level     result.Severity `json:"level"`
	Message   sarifText       `json:"message"`
	Locations []sarifLocation `json:"locations,omitempty"`
	Related   []sarifLocation `json:"relatedLocations,omitempty"`
	Fixes     []sarifFix      `json:"fixes,omitempty"`
}

type sarifFix struct {
	Description sarifText     `json:"description"`
	Changes     []sarifChange `json:"artifactChanges"`
}

type sarifChange struct {
	Artifact     sarifArtifact      `json:"artifactLocation"`
	Replacements []sarifReplacement `json:"replacements"`
}

type sarifReplacement struct {
	Deleted  sarifRegion `json:"deletedRegion"`
	Inserted sarifText   `json:"insertedContent"`
}

type sarifRule struct {
	ID    string    `json:"id"`
	Short sarifText `json:"shortDescription,omitzero"`
	Full  sarifText `json:"fullDescription,omitzero"`
	Help  sarifText `json:"help,omitzero"`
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

// sarifEscapes keep a chart's text from being read as a link or a placeholder.
var sarifEscapes = strings.NewReplacer("](", `\](`, "{", "{{", "}", "}}")

func sarifMessage(message string) sarifText { return sarifText{sarifEscapes.Replace(Plain(message))} }

// fromRoot returns a file's path from the root, as CI systems expect it. A file outside keeps its path.
func fromRoot(root, file string) string {
	if name, inside := source.Within(root, filepath.FromSlash(file)); inside {
		return name
	}
	return file
}

func sarifPlace(root string, p problem) (location sarifLocation) {
	address := url.URL{Path: fromRoot(root, p.file())}
	if filepath.IsAbs(address.Path) {
		address.Scheme, address.Path = "file", path.Join("/", address.Path)
	}
	location.Physical.Artifact.URI = address.String()
	location.Physical.Region = sarifRegion{Line: max(p.at.Line, 1), Column: p.at.Column}
	return location
}

// sarifFixes leaves out a fix whose edits are hidden.
func sarifFixes(root string, p problem) (fixes []sarifFix) {
	for _, fix := range p.fixes {
		published := sarifFix{Description: sarifMessage(fix.Message)}
		for _, edits := range groupBy(fix.Edits, func(edit result.Edit) string { return edit.File }) {
			change := sarifChange{Artifact: sarifPlace(root, problem{chart: p.chart, at: edits[0].Place}).Physical.Artifact}
			for _, edit := range edits {
				change.Replacements = append(change.Replacements, sarifReplacement{sarifRegion{edit.Line, edit.Column, edit.EndLine, edit.EndColumn}, sarifText{edit.Text}})
			}
			published.Changes = append(published.Changes, change)
		}
		if len(published.Changes) > 0 {
			fixes = append(fixes, published)
		}
	}
	return fixes
}

// otherRules are the problems that no rule reports.
var otherRules = []Rule{
	{ID: "snapshot", Summary: "The output differs from its snapshot", Doc: "If the change is meant, `chartrig update` accepts it."},
	{ID: "assertion", Summary: "An assertion does not hold", Doc: "The assertion itself is among the related places."},
}

func describeRule(builtIn []Rule, id string) sarifRule {
	rule, found := FindRule(slices.Concat(builtIn, otherRules), id)
	if !found {
		rule = Rule{Summary: id, Doc: id} // a team's own rule has only its id
	}
	return sarifRule{id, sarifMessage(rule.Summary), sarifMessage(rule.Doc), sarifMessage(rule.Doc)}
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
		entry := sarifResult{Rule: p.rule, Level: p.severity, Message: sarifMessage(p.message), Fixes: sarifFixes(options.Root, p)}
		if p.file() != "" {
			entry.Locations = []sarifLocation{sarifPlace(options.Root, p)}
		}
		for i, other := range p.related {
			location := sarifPlace(options.Root, problem{chart: p.chart, at: other.Place})
			location.ID, location.Message = i+1, sarifMessage(other.Message)
			entry.Related = append(entry.Related, location)
		}
		run.Results = append(run.Results, entry)
		if !slices.ContainsFunc(driver.Rules, func(known sarifRule) bool { return known.ID == p.rule }) {
			driver.Rules = append(driver.Rules, describeRule(options.Rules, p.rule))
		}
	}
	return jsonText(struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}
