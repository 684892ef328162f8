package rules

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// YAMLSyntax is for output that does not parse, for a reason other than indentation.
var YAMLSyntax = &lint.Rule{
	ID: "yaml-syntax", Severity: result.Error, Fatal: true,
	Summary: "The output is not YAML that Helm can read",
	Doc:     "Helm counts lines in the output, and often names the start of the enclosing block. This finding is at the template line that wrote the first line which cannot be parsed.",
	Example: example("yaml-syntax"),
	Needs:   lint.NeedsDocuments,
	Release: checkSyntax,
	Explain: explainSyntax,
	Repair:  repairSyntax,
}

func checkSyntax(p *lint.Pass) {
	for i, d := range p.Documents {
		at := lint.Target{InDocument: true, Document: i}
		switch {
		case d.Err != nil:
			at.Offset = new(max(d.Err.At.Offset, 0))
			p.Report(lint.Finding{At: at, Fatal: true, Message: d.Err.Message})
		case d.Refusal == "":
		case len(d.Objects) == 0:
			at.Offset = new(0)
			p.Report(lint.Finding{
				At: at, Fatal: true, Message: fmt.Sprintf("the document is %s, not an object", describe(d.Data)),
				Hint: "Some text stands outside any object. Look for output before the first key or after a ---.",
			})
		case !hasFindingInHead(p, i):
			at.Object = d.Objects[0]
			at.Path = fieldpath.Keys(strings.Split(d.Refusal, ".")...)
			p.Report(lint.Finding{
				At: at, Fatal: true, Message: fmt.Sprintf("%s has a shape that Helm cannot read in %s", d.Refusal, at.Object),
				Hint: "kind, apiVersion, the name and each annotation must be a single value, and metadata and annotations must be maps.",
			})
		}
	}
}

// hasFindingInHead reports whether another rule has an error in the part of a document that Helm cannot read.
func hasFindingInHead(p *lint.Pass, document int) bool {
	inHead := func(path fieldpath.Path) bool { return strings.HasPrefix(path.String(), p.Documents[document].Refusal) }
	return slices.ContainsFunc(p.Objects(), func(o lint.CaseObject) bool {
		return o.DocumentIndex == document && slices.ContainsFunc(o.RejectedPaths(), inHead)
	})
}

// explainSyntax looks for a glued separator and a missing quote, and then for changes of indentation, which hand the
// finding over to Indent.
func explainSyntax(p *lint.TracedPass, f *lint.Finding) {
	fault := p.Document.Err
	if fault == nil {
		return
	}
	problem := strings.TrimPrefix(fault.Message, "invalid YAML: ")
	name := p.Document.Output.Template.Name
	if p.Release != nil {
		name = release.BelowRoot(name)
		f.Message = fmt.Sprintf("the output of %s is not valid YAML: %s", name, problem)
		f.Hint = fmt.Sprintf("The line that does not parse is %s.", strconv.Quote(shorten(strings.TrimSpace(fault.At.LineText()))))
	}
	if explainGluedSeparator(p, f) || quotingRepairs(p, f) {
		return
	}
	hidden := lint.Finding{At: f.At, Fatal: true}
	for i, step := range repairAll(p) {
		if i > 0 { // the parser stops at the first
			f = p.Report(hidden)
		}
		f.Rule = Indent
		f.Message = fmt.Sprintf("wrong indentation breaks the YAML of %s: %s", name, strings.TrimPrefix(step.fault.Message, "invalid YAML: "))
		step.explain(p, f)
	}
}

// quotingRepairs tests whether the faulty line parses once a value that an action printed is quoted.
func quotingRepairs(p *lint.TracedPass, f *lint.Finding) bool {
	text := p.Document.File.Text
	end := p.Offset + strings.IndexByte(text[p.Offset:]+"\n", '\n')
	for _, action := range p.Prints(p.Offset, end) {
		before := strings.TrimRight(text[p.Offset:max(action.Start, p.Offset)], " ")
		if action.Indenter != "" || action.End > end || strings.Contains(action.Text, "toYaml") || !strings.HasSuffix(before, ":") && before != "-" {
			continue
		}
		if manifest.Parse(text[:action.Start]+strconv.Quote(text[action.Start:end])+"\n").Err == nil {
			origin := p.Origin(action.Start)
			p.Move(f, action.At)
			f.Hint += "\nThe value holds characters that mean something in YAML. Pipe it through quote."
			p.RelateOrigins(f, origin, origin)
			return true
		}
	}
	return false
}
