package symbolic

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/sdk"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// Readable returns all that a chart can read of its values, whatever they are. That takes in every subchart, the texts
// that may go to tpl, and what Helm itself reads. Unlike Analyze, it counts a value as read where it is in doubt. The
// usages have no sites.
func Readable(loaded *chart.Chart) *Usage { return readable(loaded, true) }

// ReadableBySubcharts is Readable without the root chart's own template files.
func ReadableBySubcharts(loaded *chart.Chart) *Usage { return readable(loaded, false) }

func readable(loaded *chart.Chart, withRoot bool) *Usage {
	parts := loaded.Parts()
	w := newWalker(parts)
	w.missesNoRead = true
	trees := sdk.Flatten(loaded.Tree)
	for _, part := range parts {
		for _, file := range part.Templates {
			if body := w.files[file]; body.root == nil && len(engine.Trees(file)) == 0 { // it does not parse
				w.markRead(part.Prefix, Whole)
			} else if body.root != nil && !part.IsLibrary && !IsPartial(file) && (withRoot || len(part.Prefix) > 0) {
				w.walkFile(body, dotWithSubcharts(part, parts), always)
			}
		}
		w.walkDefaults(part, parts)
		for _, tree := range trees {
			if loaded.DefaultsOf(tree) == part.Defaults {
				w.walkOtherFiles(tree, part, parts)
				w.markImports(tree, part)
			}
		}
	}
	conditions, _ := loaded.SwitchPaths()
	for _, condition := range conditions {
		w.markRead(condition, Tested)
	}
	return w.Values
}

func (w *walker) markRead(path fieldpath.Path, how Use) {
	w.usageOf(Value(path), source.Place{}).uses |= how
}

func dotWithSubcharts(part chart.Part, parts []chart.Part) *Term {
	dot, subcharts := topDot(part), newDict()
	for _, sub := range parts {
		if len(sub.Prefix) > 0 && sub.Prefix.Parent().Equal(part.Prefix) {
			subcharts.entries[sub.Name] = dotWithSubcharts(sub, parts)
		}
	}
	dot.entries["Subcharts"] = subcharts
	return dot
}

// walkText walks a text that is no template of the chart, as tpl would run it.
func (w *walker) walkText(text string, part chart.Part, parts []chart.Part) {
	if !strings.Contains(text, "{{") {
		return
	}
	file := &source.File{Text: text}
	if tree := engine.Trees(file)[""]; tree != nil {
		w.walkFile(define{file: file, root: tree.Root}, dotWithSubcharts(part, parts), always)
	}
}

// walkDefaults walks the strings of a part's values.yaml. One that is set for a subchart may run there too.
func (w *walker) walkDefaults(part chart.Part, parts []chart.Part) {
	fieldpath.Walk(part.Defaults.Data, func(path fieldpath.Path, data any) bool {
		if text, _ := data.(string); strings.Contains(text, "{{") {
			for _, runner := range parts {
				if runner.Prefix.HasPrefix(part.Prefix) && part.Prefix.Join(path...).HasPrefix(runner.Prefix) {
					w.walkText(text, runner, parts)
				}
			}
		}
		return true
	})
}

// walkOtherFiles walks what .Files holds, except for the chart's documentation and tests.
func (w *walker) walkOtherFiles(tree *sdk.Tree, part chart.Part, parts []chart.Part) {
	if !slices.ContainsFunc(part.Templates, func(file *source.File) bool { return strings.Contains(file.Text, ".Files") }) {
		return
	}
	for _, file := range tree.Files {
		if !aboutTheChart.MatchString(file.Name) {
			w.walkText(string(file.Data), part, parts)
		}
	}
}

var aboutTheChart = regexp.MustCompile(`^(?:ci/|tests/|[^/]*\.md(?:\.gotmpl)?$)`)

// markImports marks the values that import-values copies from a subchart.
func (w *walker) markImports(tree *sdk.Tree, part chart.Part) {
	for _, d := range tree.Metadata.Dependencies {
		for _, imported := range d.ImportValues {
			child := "exports"
			if mapping, isMap := imported.(map[string]any); isMap {
				child, _ = mapping["child"].(string)
			}
			w.markRead(part.Prefix.Key(cmp.Or(d.Alias, d.Name)).Key(strings.Split(child, ".")...), Whole)
		}
	}
}

// step is the term one step inside another.
func (w *walker) step(node parse.Node, t *Term, step fieldpath.Step) *Term {
	if t.alternatives > mostAlternatives {
		w.loseTrack(node, t)
	}
	return t.at(step)
}

// loseTrack is for a term that the walk can no longer follow. Anything in it may be read.
func (w *walker) loseTrack(node parse.Node, t *Term) {
	if !w.missesNoRead {
		return
	}
	seen := map[*Term]bool{}
	for pending := []*Term{t}; len(pending) > 0; {
		next := pending[0]
		pending = pending[1:]
		switch {
		case seen[next]:
		case next.kind == inputTerm:
			w.useInput(node, next, always, Whole)
		case next.kind == choiceTerm:
			pending = append(pending, next.args[1:]...)
		default:
			pending = append(append(pending, next.args...), next.sortedEntries()...)
		}
		seen[next] = true
	}
}

// oneOfWords is no function of templates. It stands for any of its arguments, which are constants.
const oneOfWords = "|"

// piecesOfPath lists the entries of a split text. Helpers use those to look up a path such as "auth.password". Of a text
// that is chosen among constants, only the words are known.
func piecesOfPath(split *Term) (entries []entry) {
	words, _ := split.data.([]string)
	if len(split.args) == 2 {
		separator, _ := split.args[0].text()
		parts := split.args[1].parts()
		if separator == "" || len(parts.inputs) > 0 {
			return nil
		}
		for _, data := range parts.constants {
			text, _ := data.(string)
			words = append(words, strings.Split(formatVerb.ReplaceAllString(text, ""), separator)...)
		}
	}
	anyWord := &Term{kind: callTerm, name: oneOfWords}
	for i, word := range words {
		entries = append(entries, entry{constant(i), constant(word)})
		anyWord.args = append(anyWord.args, constant(word))
	}
	if len(words) > 0 && len(split.args) == 2 && split.args[1].kind != constantTerm {
		return []entry{{unknown, anyWord}}
	}
	return entries
}

var formatVerb = regexp.MustCompile(`%\w`)

// includeAny walks each helper and each partial file that a name may stand for, by the words that are written out in it.
func (w *walker) includeAny(node parse.Node, name, dot *Term) {
	var words []string
	for _, data := range name.parts().constants {
		text, _ := data.(string)
		words = append(words, slices.DeleteFunc(formatVerb.Split(text, -1), func(word string) bool { return len(word) < 2 })...)
	}
	for _, helper := range slices.Sorted(maps.Keys(w.defines)) {
		if len(words) == 0 || slices.ContainsFunc(words, func(word string) bool { return strings.Contains(helper, word) }) {
			w.includeOnce(node, w.defines[helper], dot)
		}
	}
	for file, body := range w.files {
		if IsPartial(file) && slices.ContainsFunc(words, func(word string) bool { return path.Base(word) == filepath.Base(file.Path) }) {
			w.includeOnce(node, body, dot)
		}
	}
}

// includeOnce keeps helpers that may all include each other from being walked in every order.
func (w *walker) includeOnce(node parse.Node, callee define, dot *Term) {
	if key := (way{w.place(node), callee.root}); w.ways[key] == 0 && !slices.Contains(w.callers, callee.root) {
		w.ways[key]++
		w.enter(callee, dot)
	}
}
