package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// Indent is for indentation that breaks a document or changes its meaning.
var Indent = &Rule{
	ID: "indent", Severity: result.Error,
	Summary: "Indentation breaks the YAML, or puts something in the wrong place",
	Doc: "This covers output that no longer parses, a key that landed under the wrong parent, list items that were folded into one string, " +
		"and a block that spilled out of its key. The indentation that the hint gives has been tried on the output.",
}

// adviseRepair adds the remedy, if a change of indentation is one.
func (p *objectPass) adviseRepair(f *Finding, site Site) bool {
	if fix := bestRepair(site, p.cluster); fix != nil {
		fix.explain(f, site)
	}
	return true
}

// checkMisplacedKeys explains a schema's problem with a key that would be right at another depth.
func checkMisplacedKeys(p *objectPass) {
	var problems []schema.Problem
	for _, problem := range p.problems {
		inMap := problem.Fault == schema.WrongType && p.schema.At(problem.Path.Parent()).IsMap()
		if problem.Fault == schema.UnknownField || inMap {
			problems = append(problems, problem)
		}
	}
	slices.SortFunc(problems, func(a, b schema.Problem) int { return p.Entry(a.Path).Start().Line - p.Entry(b.Path).Start().Line })
	// Keys that follow one another to the same home are one fault.
	homes := map[*yaml.Node]fieldpath.Path{}
	for _, problem := range problems {
		path, key := problem.Path, p.Entry(problem.Path).Key
		home, continues := homes[p.previousSibling(path).Key]
		if continues && p.fits(path, home) {
			homes[key] = home
			p.claim(path)
			continue
		}
		if home, found := p.homeOf(path); found {
			homes[key] = home
			p.claim(path)
			p.problems = slices.DeleteFunc(p.problems, func(other schema.Problem) bool {
				return other.Fault == schema.MissingField && slices.Equal(other.Path, home.Join(path.Last()))
			})
			where := "at the top level"
			if len(home) > 0 {
				where = "under " + home.String()
			}
			f := p.report(Indent, path, "belongs "+where, "The key is not a field where it stands. Check its indentation.")
			f.Rejected, f.Refine = true, p.adviseRepair
			p.explained = append(p.explained, home)
		}
	}
}

// checkUnevenBlocks takes a second look at each unknown field, which may be the later line of a block
// whose first line alone was indented.
func checkUnevenBlocks(p *objectPass) {
	for i, f := range p.findings {
		if f.Rule != UnknownField || f.Refine != nil {
			continue
		}
		p.findings[i].Refine = func(f *Finding, site Site) bool {
			if !slices.ContainsFunc(site.prints(site.Offset, site.Offset+1), site.uneven) {
				return true
			}
			if fix := bestRepair(site, p.cluster); fix != nil && fix.print != nil && site.uneven(*fix.print) {
				f.Rule = Indent
				fix.explain(f, site)
			}
			return true
		}
	}
}

func (p *objectPass) previousSibling(path fieldpath.Path) fieldpath.Entry {
	siblings := fieldpath.Entries(fieldpath.Resolve(p.Entry(path.Parent()).Value))
	if i := slices.IndexFunc(siblings, func(e fieldpath.Entry) bool { return e.Key.Value == path.Last().Key }); i > 0 {
		return siblings[i-1]
	}
	return fieldpath.Entry{}
}

// homeOf finds where a key would stand with other indentation: inside the block that ends just before
// it, or in a map around it.
func (p *objectPass) homeOf(path fieldpath.Path) (fieldpath.Path, bool) {
	var homes []fieldpath.Path
	if before := p.previousSibling(path); before.Key != nil {
		for at, node := path.Parent().Key(before.Key.Value), before.Value; ; {
			homes = append(homes, at)
			last := len(node.Content) - 1
			if last < 0 || node.Style == yaml.FlowStyle {
				break
			}
			if node.Kind == yaml.SequenceNode {
				at = at.Index(last)
			} else {
				at = at.Key(node.Content[last-1].Value)
			}
			node = node.Content[last]
		}
	}
	for depth := len(path) - 2; depth >= max(len(path)-4, 0); depth-- {
		homes = append(homes, path[:depth])
	}
	// A map of free keys takes anything, so it is a home only if it is empty and comes right before.
	i := slices.IndexFunc(homes, func(home fieldpath.Path) bool {
		return p.fits(path, home) && (!p.schema.At(home).IsMap() || p.value(home) == nil)
	})
	if i < 0 {
		return nil, false
	}
	return homes[i], true
}

var jsonTypes = map[string]string{"{}": "object", "[]": "array"}

// fits reports whether a key's value would be valid, in outline, under another parent that lacks the key.
func (p *objectPass) fits(path, home fieldpath.Path) bool {
	field := p.schema.At(home).Step(path.Last())
	if _, taken := home.Join(path.Last()).Get(p.Data); taken || field == nil {
		return false
	}
	if shape := shapeOf(p.value(path)); shape != "" {
		return field.Is(jsonTypes[shape])
	}
	return p.value(path) == nil || !field.Is("object") && !field.Is("array")
}

var foldedItem = regexp.MustCompile(`\n +- `)

// checkFoldedItems finds a dash that is indented so far that it continues the string before it.
func checkFoldedItems(p *objectPass) {
	fieldpath.Walk(p.Data, func(path fieldpath.Path, value any) bool {
		text, _ := value.(string)
		if !path.Last().IsIndex || !strings.Contains(text, " - ") {
			return path.Last().Key != "openAPIV3Schema"
		}
		node := p.Entry(path).Value
		start := p.Document.Offset(node)
		written := writtenText(p.Document.File.Text[start:], text)
		if match := foldedItem.FindStringIndex(written); match != nil && node.Style == 0 {
			f := p.report(Indent, path, fmt.Sprintf("swallows the list items after it, and reads %s", show(text)),
				"The dashes are indented too far, so YAML reads them as more of this string.")
			f.Offset = new(start + match[1] - len("- "))
			f.Refine = func(f *Finding, site Site) bool {
				// toYaml folds long strings, and may do so just before a dash.
				first, dash := site.Origin(start), site.Origin(site.Offset)
				return (first.Value == nil || !slices.Equal(first.Value, dash.Value)) && p.adviseRepair(f, site)
			}
		}
		return true
	})
}

// writtenText returns the start of a text that holds as many words as a folded string.
func writtenText(text, folded string) string {
	end := 0
	for word := range strings.FieldsSeq(folded) {
		i := strings.Index(text[end:], word)
		if i < 0 {
			break
		}
		end += i + len(word)
	}
	return text[:end]
}

// checkSpilledBlocks covers what no schema can: a key is left empty, and the block that the template
// writes directly under it became its siblings.
func checkSpilledBlocks(p *objectPass) {
	fieldpath.Walk(p.Data, func(path fieldpath.Path, value any) bool {
		parent := p.schema.At(path.Parent())
		if value != nil && value != "" || len(path) == 0 || path.Last().IsIndex || parent.Closed() {
			return path.Last().Key != "openAPIV3Schema"
		}
		entry := p.Entry(path)
		if value == "" && entry.Value.Style&(yaml.LiteralStyle|yaml.FoldedStyle) == 0 {
			return true
		}
		siblings := fieldpath.Entries(fieldpath.Resolve(p.Entry(path.Parent()).Value))
		i := slices.Index(siblings, entry)
		if i < 0 || i+1 == len(siblings) {
			return true
		}
		keyOffset, next := p.Document.Offset(entry.Key), siblings[i+1].Key
		f := p.report(Indent, path, fmt.Sprintf("is empty, and %s and the rest of its block stand beside it", next.Value), "")
		f.Offset, f.Tentative = new(p.Document.Offset(next)), true
		f.Refine = func(f *Finding, site Site) bool { return confirmSpill(f, site, keyOffset) }
		return true
	})
}

// betweenKeyAndBlock matches the template text from a key to an action that is meant as its value: the
// rest of the key's line, and at most the opening of a with or a range.
var betweenKeyAndBlock = regexp.MustCompile(`^[^\n]*:[ |>+-]*\s*(?:\{\{-? *(?:with|range|if)\b[^}]*\}\}\s*)*$`)

func confirmSpill(f *Finding, site Site, keyOffset int) bool {
	key := site.Origin(keyOffset)
	for _, p := range site.prints(site.Offset, site.Offset+1) {
		if key.Literal && p.Indenter != "" && p.Spaces >= 0 && p.Start > keyOffset && p.At.File == key.At.File && p.At.Offset > key.At.Offset &&
			betweenKeyAndBlock.MatchString(p.At.File.Text[key.At.Offset:p.At.Offset]) {
			fix := repair{print: &p, spaces: key.At.Column() + 1}
			fix.explain(f, site)
			return true
		}
	}
	return false
}

// checkFragileBlocks finds a block that lines up only because it has one entry.
func checkFragileBlocks(p *releasePass) {
	for _, event := range p.Rendered.Events {
		if event.Kind == engine.FragileBlock && !strings.HasSuffix(event.Output, "NOTES.txt") {
			at := source.Place{File: event.At.File, Offset: max(strings.LastIndex(event.At.File.Text[:event.At.Offset], "{{"), 0)}
			p.findings = append(p.findings, Finding{
				Rule: Indent, Severity: result.Warning, At: at, Message: "this block lines up only while it is one line long",
				Hint: fmt.Sprintf("A second entry would be indented differently from the first.\nWrite {{- %s | nindent N }}, with N the depth of the block.", indenterCall.ReplaceAllString(event.Text, "")),
			})
		}
	}
}
