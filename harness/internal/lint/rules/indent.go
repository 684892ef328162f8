package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// Indent is for indentation that breaks a document or changes its meaning.
var Indent = &lint.Rule{
	ID: "indent", Severity: result.Error,
	Summary: "Indentation breaks the YAML, or puts something in the wrong place",
	Doc: "This covers output that no longer parses, a key that landed under the wrong parent, list items that were folded into one string, " +
		"and a block that spilled out of its key. The indentation that the hint gives has been tried on the output.",
	Example: example("indent"),
	Object: func(p *lint.ObjectPass) {
		reportRefusals(p, misplacedKey)
		checkFoldedItems(p)
		checkSpilledBlocks(p)
	},
	Needs:   lint.NeedsRender,
	Release: checkFragileBlocks,
	Confirm: confirmIndent,
	Explain: explainIndent,
	Repair:  repairIndent,
}

var foldedItem = regexp.MustCompile(`\n +- `)

// checkFoldedItems finds a dash that is indented so far that it continues the string before it.
func checkFoldedItems(p *lint.ObjectPass) {
	p.Walk(func(path fieldpath.Path, value any) {
		text, _ := value.(string)
		if !path.Last().IsIndex || !strings.Contains(text, " - ") {
			return
		}
		node := p.Entry(path).Value
		start := p.Document.Offset(node)
		written := writtenText(p.Document.File.Text[start:], text)
		if match := foldedItem.FindStringIndex(written); match != nil && node.Style == 0 {
			f := p.Report(path, fmt.Sprintf("swallows the list items after it, and reads %s", show(text)),
				"The dashes are indented too far, so YAML reads them as more of this string.")
			f.At.Offset = new(start + match[1] - len("- "))
			f.Earlier = atNode(p.Object, node)
		}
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
// writes directly under it became its siblings. Most empty keys are innocent, so the findings are tentative.
func checkSpilledBlocks(p *lint.ObjectPass) {
	p.Walk(func(path fieldpath.Path, value any) {
		if value != nil && value != "" || len(path) == 0 || path.Last().IsIndex || p.Schema.At(path.Parent()).Closed() {
			return
		}
		entry := p.Entry(path)
		if value == "" && entry.Value.Style&(yaml.LiteralStyle|yaml.FoldedStyle) == 0 {
			return
		}
		siblings := fieldpath.Entries(fieldpath.Resolve(p.Entry(path.Parent()).Value))
		i := slices.Index(siblings, entry)
		if i < 0 || i+1 == len(siblings) {
			return
		}
		next := siblings[i+1].Key
		f := p.Report(path, fmt.Sprintf("is empty, and %s and the rest of its block stand beside it", next.Value), "")
		f.At.Offset = new(p.Document.Offset(next))
		f.Earlier = atNode(p.Object, entry.Key)
		f.Tentative = true
	})
}

// checkFragileBlocks finds a block that lines up only because it has one entry.
func checkFragileBlocks(p *lint.Pass) {
	for _, event := range p.Rendered.Events {
		if event.Kind == engine.FragileBlock && !strings.HasSuffix(event.Output, "NOTES.txt") {
			at := source.Place{File: event.At.File, Offset: max(strings.LastIndex(event.At.File.Text[:event.At.Offset], "{{"), 0)}
			p.Report(lint.Finding{
				Severity: result.Warning, At: lint.Target{Place: at}, Cause: lint.Cause{TemplateLogic: true},
				Message: "this block lines up only while it is one line long",
				Hint:    fmt.Sprintf("A second entry would be indented differently from the first.\nWrite {{- %s | nindent N }}, with N the depth of the block.", indenterCall.ReplaceAllString(event.Text, "")),
			})
		}
	}
}

func confirmIndent(p *lint.TracedPass, f lint.Finding) bool {
	switch {
	case f.Tentative: // a spilled block
		return repairOfSpill(p, *f.Earlier.Offset) != nil
	case f.Earlier != nil: // folded items; toYaml folds long strings, and may do so just before a dash
		first, dash := p.Origin(*f.Earlier.Offset), p.Origin(p.Offset)
		return first.Value == nil || !first.Value.Equal(dash.Value)
	}
	return true
}

// explainIndent adds the repair, if a change of indentation is one.
func explainIndent(p *lint.TracedPass, f *lint.Finding) {
	if f.Tentative {
		repairOfSpill(p, *f.Earlier.Offset).explain(p, f)
	} else if fix := bestRepair(p); fix != nil {
		fix.explain(p, f)
	}
}

// betweenKeyAndBlock matches the template text from a key to an action that is meant as its value: the
// rest of the key's line, and at most the opening of a with or a range.
var betweenKeyAndBlock = regexp.MustCompile(`^[^\n]*:[ |>+-]*\s*(?:\{\{-? *(?:with|range|if)\b[^}]*\}\}\s*)*$`)

// repairOfSpill looks for the action that wrote a key's block beside the key. It returns nil if there is none.
func repairOfSpill(p *lint.TracedPass, keyOffset int) *repair {
	key := p.Origin(keyOffset)
	for _, action := range p.Prints(p.Offset, p.Offset+1) {
		followsKey := action.Start > keyOffset && action.At.File == key.At.File && action.At.Offset > key.At.Offset
		if key.Literal && action.Indenter != "" && action.Spaces >= 0 && followsKey &&
			betweenKeyAndBlock.MatchString(action.At.File.Text[key.At.Offset:action.At.Offset]) {
			return &repair{print: &action, spaces: key.At.Column() + 1}
		}
	}
	return nil
}
