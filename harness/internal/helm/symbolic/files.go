package symbolic

import (
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
)

// filesMethod gives the term for a method of a part's .Files.
func filesMethod(part *chart.Part, method string, arg *Term) *Term {
	name, isText := arg.text()
	switch {
	case arg.kind == choiceTerm && arg.alternatives <= mostAlternatives:
		return choose(arg.args[0], filesMethod(part, method, arg.args[1]), filesMethod(part, method, arg.args[2]))
	case !isText:
	case (method == "Get" || method == "GetBytes") && part.File(name) != nil:
		return &Term{kind: fileTerm, file: part.File(name)}
	case method == "Glob":
		pattern, err := regexp.Compile("^" + globSyntax.Replace(regexp.QuoteMeta(name)) + "$")
		if err != nil {
			return unknown
		}
		matches := newDict()
		for _, each := range part.FileNames() {
			if pattern.MatchString(each) {
				matches.entries[each] = &Term{kind: fileTerm, file: part.File(each)}
			}
		}
		return matches
	}
	return unknown
}

// globSyntax makes a regular expression of a quoted pattern of .Files.Glob.
var globSyntax = strings.NewReplacer(`\*\*`, `.*`, `\*`, `[^/]*`, `\?`, `[^/]`, `\{`, `(?:`, `,`, `|`, `\}`, `)`, `\[!`, `[^`, `\[`, `[`, `\]`, `]`)

// tplFile walks a file that is given to tpl, and returns the text that it writes. It returns nil for any other term.
func (w *walker) tplFile(text, dot *Term) *Term {
	if text.kind == choiceTerm && text.alternatives <= mostAlternatives && text.isAlwaysFile() {
		var then, otherwise *Term
		w.under(text.args[0], func() { then = w.tplFile(text.args[1], dot) })
		w.under(not(text.args[0]), func() { otherwise = w.tplFile(text.args[2], dot) })
		if then == nil || otherwise == nil {
			return unknown
		}
		return choose(text.args[0], then, otherwise)
	}
	if text.kind != fileTerm || !strings.Contains(text.file.Text, "{{") {
		return nil
	}
	body, isParsed := w.files[text.file]
	if !isParsed {
		if tree := engine.Trees(text.file)[""]; tree != nil {
			body = define{file: text.file, root: tree.Root}
			w.TplFiles = append(w.TplFiles, text.file)
		}
		w.files[text.file] = body
	}
	if body.root == nil || w.isOutOfSteps() || len(w.callers) > deepestCall || slices.Contains(w.callers, body.root) {
		return nil
	}
	outer := w.sinceTpl
	w.sinceTpl = len(w.callers)
	defer func() { w.sinceTpl = outer }()
	return w.enter(body, dot)
}

func (t *Term) isAlwaysFile() bool {
	return t.kind == fileTerm || t.kind == choiceTerm && t.args[1].isAlwaysFile() && t.args[2].isAlwaysFile()
}
