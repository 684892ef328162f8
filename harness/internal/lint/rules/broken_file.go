package rules

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// BrokenFile is for a config file that its program will refuse.
var BrokenFile = &lint.Rule{
	ID: "broken-file", Severity: result.Warning,
	Summary: "A JSON or YAML file in a ConfigMap or a Secret does not parse",
	Doc: "The key must end in .json, .yaml or .yml. A file that comes whole and already broken from one value is the user's, and is a note. " +
		"A file with comments in JSON, or with placeholders such as ${PORT} or {{ .Name }}, is left alone, since something else may read it first.",
	Example: example("broken-file"),
	Object:  checkEmbeddedFiles,
	Explain: explainBrokenFile,
}

var (
	placeholder = regexp.MustCompile(`\$[{(A-Za-z_]|\{\{|\{%|<%|%[A-Z_]+%|__[A-Z_]+__|@[A-Z_]+@`)
	quoted      = regexp.MustCompile(`"[^"]*"|'[^']*'`)
	// otherTemplate matches an action of another template language that stands outside quotes, and so can break any line.
	otherTemplate = regexp.MustCompile(`(?m)(?:^[ \t-]*|:[ \t]+)(?:\{\{|\{%|<%)`)
	jsonComment   = regexp.MustCompile(`^(?://|/\*|#)`)
)

func checkEmbeddedFiles(p *lint.ObjectPass) {
	if !p.IsBuiltIn("ConfigMap", "Secret") {
		return
	}
	for _, t := range texts.Of(p.Object) {
		name := t.path.Last().Key
		if len(t.path) != 2 || !slices.Contains(dataFields, t.path[0].Key) || t.text == name || strings.TrimSpace(t.text) == "" {
			continue
		}
		format, fault := parseFile(name, t.text)
		if fault == nil || placeholder.MatchString(quoted.ReplaceAllString(fault.At.LineText(), "")) || otherTemplate.MatchString(t.text) {
			continue
		}
		line := max(fault.At.Line(), 1)
		hint := fault.Message + "."
		if p.Kind == "Secret" {
			hint = "" // the parser may quote the text
		}
		f := p.Report(t.path, fmt.Sprintf("is not valid %s at its line %d", format, line), hint)
		f.At.TextLine = line
	}
}

// parseFile goes by the name's ending, and finds no fault in a file of another format.
func parseFile(name, text string) (format string, fault *source.Error) {
	file := &source.File{Text: text}
	switch path.Ext(name) {
	case ".json":
		if json.Valid([]byte(text)) {
			return "JSON", nil
		}
		syntax, isSyntax := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage)))
		if !isSyntax {
			return "JSON", nil
		}
		at := source.Place{File: file, Offset: max(int(syntax.Offset)-1, 0)}
		if jsonComment.MatchString(text[at.Offset:]) {
			return "JSON", nil
		}
		// A comma that is missing or too much lies at the end of the line before the one that shows it.
		if before := strings.TrimRight(text[:at.Offset], " \t\r\n"); before != "" && (strings.Contains(syntax.Error(), " after ") || strings.HasSuffix(before, ",") && strings.ContainsAny(text[at.Offset:at.Offset+1], "]}")) {
			at.Offset = len(before) - 1
		}
		return "JSON", source.Errorf(at, "The parser says: %v", syntax)
	case ".yaml", ".yml":
		if _, err := file.Documents(); err != nil {
			fault = file.YAMLError(err)
			return "YAML", source.Errorf(fault.At, "The parser says: %s", strings.TrimPrefix(fault.Message, "invalid YAML: "))
		}
	}
	return "", nil
}

// explainBrokenFile makes a note of a file that the template only hands on.
func explainBrokenFile(p *lint.TracedPass, f *lint.Finding) {
	content := ""
	for _, t := range texts.Of(objectAt(p.Pass, f.At).Object) {
		if t.path.Equal(f.At.Path) {
			content = t.text
		}
	}
	isWhole := func(input engine.Input) bool {
		given, _ := p.Release.Value(input.Value).(string)
		_, fault := parseFile(f.At.Path.Last().Key, given)
		return given != "" && fault != nil && slices.Equal(strings.Fields(given), strings.Fields(content))
	}
	if p.Release != nil && slices.ContainsFunc(p.Inputs(f.At), isWhole) {
		f.Severity = result.Note
	}
}
