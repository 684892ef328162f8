package rules

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// YAMLSyntax is for output that does not parse, for a reason other than indentation.
var YAMLSyntax = &Rule{
	ID: "yaml-syntax", Severity: result.Error, Fatal: true,
	Summary: "The output is not YAML that Helm can read",
	Doc:     "Helm counts lines in the output, and often names the start of the enclosing block. This finding is at the template line that wrote the first line which cannot be parsed.",
}

func brokenDocument(d release.Document, cluster schema.Cluster) Finding {
	return Finding{
		Rule: YAMLSyntax, Fatal: true, Message: d.Err.Message, Offset: new(max(d.Err.At.Offset, 0)),
		Refine: func(f *Finding, site Site) bool {
			problem := strings.TrimPrefix(d.Err.Message, "invalid YAML: ")
			line := strings.TrimSpace(d.Err.At.LineText())
			if site.Release != nil {
				f.Message = fmt.Sprintf("the output of %s is not valid YAML: %s", site.fileName(), problem)
				f.Hint = fmt.Sprintf("The line that does not parse is %s.", strconv.Quote(shorten(line)))
			}
			if quotingRepairs(f, site) {
				return true
			}
			if fix := bestRepair(site, cluster); fix != nil {
				f.Rule = Indent
				f.Message = fmt.Sprintf("wrong indentation breaks the YAML of %s: %s", site.fileName(), problem)
				fix.explain(f, site)
			}
			return true
		},
	}
}

// fileName is the template whose output holds the document, as Helm's own errors name it.
func (s Site) fileName() string {
	if s.Release == nil {
		return s.Output.Template.Name
	}
	_, name, _ := strings.Cut(s.Output.Template.Name, "/")
	return name
}

// quotingRepairs tests whether the faulty line parses once a value that an action printed is quoted.
func quotingRepairs(f *Finding, site Site) bool {
	text := site.File.Text
	end := site.Offset + strings.IndexByte(text[site.Offset:]+"\n", '\n')
	for _, p := range site.prints(site.Offset, end) {
		before := strings.TrimRight(text[site.Offset:max(p.Start, site.Offset)], " ")
		if p.Indenter != "" || p.End > end || strings.Contains(p.Text, "toYaml") || !strings.HasSuffix(before, ":") && before != "-" {
			continue
		}
		if manifest.Parse(text[:p.Start]+strconv.Quote(text[p.Start:end])+"\n").Err == nil {
			origin := site.Origin(p.Start)
			f.At, f.moved = p.At, true
			f.Hint += "\nThe value holds characters that mean something in YAML. Pipe it through quote."
			site.relateOrigins(f, origin, origin)
			return true
		}
	}
	return false
}

func refusedDocument(d release.Document) Finding {
	f := Finding{Rule: YAMLSyntax, Fatal: true, Offset: new(0)}
	if len(d.Objects) == 0 {
		f.Message = fmt.Sprintf("the document is %s, not an object", describe(d.Data))
		f.Hint = "Some text stands outside any object. Look for output before the first key or after a ---."
		return f
	}
	f.Object, f.Offset = d.Objects[0], nil
	f.Path = fieldpath.Keys(strings.Split(d.Refusal, ".")...)
	f.Message = fmt.Sprintf("%s has a shape that Helm cannot read in %s", d.Refusal, f.Object)
	f.Hint = "kind, apiVersion, the name and each annotation must be a single value, and metadata and annotations must be maps."
	return f
}
