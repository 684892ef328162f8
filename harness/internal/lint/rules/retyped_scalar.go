package rules

import (
	"encoding/json"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// RetypedScalar is for a bare word that YAML changes, where nothing refuses the result.
var RetypedScalar = &lint.Rule{
	ID: "retyped-scalar", Severity: result.Warning,
	Summary: "YAML reads a bare word as something else, and the changed text is used",
	Doc: "1.10 becomes 1.1, 0755 becomes 493 and on becomes true. This is reported when a value like that is printed into a string, " +
		"and for such a key or version in the output. Where the schema wants a string, the finding is wrong-type.",
	Example: example("retyped-scalar"),
	Object:  checkRetypedOutput,
	Needs:   lint.NeedsRender,
	Release: checkRetypedValues,
	Confirm: confirmRetyped,
	Yields:  []*lint.Rule{Indent},
}

var (
	trailingZero = regexp.MustCompile(`^\d+\.\d*0$`)
	leadingZero  = regexp.MustCompile(`^0\d+$`)
	boolWord     = regexp.MustCompile(`^(?:[yYnN]|[oO]n|ON|[oO]ff|OFF|[yY]es|YES|[nN]o|NO)$`)
	hashLike     = regexp.MustCompile(`^\d+e\d+$`)
	versionKey   = regexp.MustCompile(`(?i)(?:version|tag|release|revision)$`)
	// retypedWord matches at the start of a value.
	retypedWord = regexp.MustCompile(`(?i)^(?:\d+\.\d*0|0\d+|\d+e\d+|y|n|on|off|yes|no) *(?:[#,}\]]|\r?\n?$)`)
)

// checkRetypedOutput finds a version or a key that the template writes bare.
func checkRetypedOutput(p *lint.ObjectPass) {
	isRefused := func(path fieldpath.Path) bool {
		return typeRefusals(p.Object).rejectAbove(path) ||
			slices.ContainsFunc(placedProblems.Of(p.Object), func(problem schema.Problem) bool { return problem.Path.Equal(path) && isBareScalar(p.Object, problem) })
	}
	p.Walk(func(path fieldpath.Path, value any) {
		key := path.Last().Key
		if number, ok := value.(json.Number); ok && versionKey.MatchString(key) && !isRefused(path) {
			if written := p.Entry(path).Value.Value; trailingZero.MatchString(written) && !p.Schema.At(path).Is("number") {
				p.Report(path, fmt.Sprintf("is written %s but read as %s", written, number), "Quote it.").Certain = true
			}
		}
		if key != "true" && key != "false" {
			return
		}
		for _, entry := range fieldpath.Entries(p.Entry(path.Parent()).Value) {
			if entry.Key.Style == 0 && boolWord.MatchString(entry.Key.Value) && !isRefused(path) {
				f := p.Report(path, fmt.Sprintf("is written with the key %s", entry.Key.Value), "YAML reads that bare word as a boolean. Quote it.")
				f.At.Offset = new(p.Document.Offset(entry.Key))
				f.Certain = true
				break
			}
		}
	})
}

// A retyped value is one whose text in a values file is not what templates get.
type retyped struct {
	path          fieldpath.Path
	at            source.Place
	written, read string
}

// mayHoldRetyped spares most values files a second parse. It is by file, since all the cases of a config have their
// layers in it.
var mayHoldRetyped = lint.NewSharedFact(func(file *source.File) bool {
	for line := range strings.Lines(file.Text) {
		for i := 0; i+1 < len(line) && line[i] != '#'; i++ {
			if (line[i] == ':' || line[i] == '-') && line[i+1] == ' ' && retypedWord.MatchString(strings.TrimLeft(line[i+1:], " ")) {
				return true
			}
		}
	}
	return false
})

var retypedInLayer = lint.NewSharedFact(func(layer *values.Layer) (found []retyped) {
	fieldpath.Walk(layer.Data, func(path fieldpath.Path, value any) bool {
		if _, isText := value.(string); isText || value == nil || shapeOf(value) != "" {
			return true
		}
		node := layer.Node(path)
		if node == nil || node.Kind != yaml.ScalarNode {
			return true
		}
		// A quantity such as 0.50 means the same without its zero. A version does not.
		versioned := trailingZero.MatchString(node.Value) && versionKey.MatchString(path.Last().Key)
		if read := fmt.Sprint(value); read != node.Value && (versioned || leadingZero.MatchString(node.Value) || boolWord.MatchString(node.Value) || hashLike.MatchString(node.Value)) {
			found = append(found, retyped{slices.Clone(path), layer.File.AtNode(node), node.Value, read})
		}
		return true
	})
	slices.SortFunc(found, func(a, b retyped) int { return a.at.Offset - b.at.Offset })
	return found
})

// retypedValues are those of a case that nothing overrides.
var retypedValues = lint.NewCaseFact(func(p *lint.Pass) *retypedIndex {
	var layers []release.Defaults
	for _, layer := range p.Release.Overrides.Layers {
		layers = append(layers, release.Defaults{Layer: layer})
	}
	index := &retypedIndex{byPath: map[string]retyped{}, reads: map[string]bool{}}
	for _, layer := range append(layers, p.Release.Defaults()...) {
		if layer.File == nil || !mayHoldRetyped.Of(p, layer.File) {
			continue
		}
		for _, r := range retypedInLayer.Of(p, layer.Layer) {
			r.path = layer.Prefix.Join(r.path...)
			if at, _ := p.Release.Locate(r.path, 0); at.File == r.at.File && at.Line() == r.at.Line() {
				index.add(r)
			}
		}
	}
	return index
})

// checkRetypedValues makes a candidate of each document with a string that holds what such a value is read as.
func checkRetypedValues(p *lint.Pass) {
	index := retypedValues.Of(p)
	if len(index.byPath) == 0 {
		return
	}
	shown := make([][]string, len(p.Documents))
	for _, o := range p.Objects() {
		if p.Documents[o.DocumentIndex].Output.Template.Chart == "" {
			continue
		}
		for _, t := range texts.Of(o.Object) {
			for _, read := range index.occurrences(t.text) {
				shown[o.DocumentIndex] = append(shown[o.DocumentIndex], read)
			}
		}
	}
	for i, reads := range shown {
		if len(reads) > 0 {
			slices.Sort(reads)
			p.Report(lint.Finding{At: lint.Target{InDocument: true, Document: i, Offset: new(0)}, Message: "a string holds " + strings.Join(slices.Compact(reads), " and ")})
		}
	}
}

// A retypedIndex finds any number of retyped values in one pass over a text.
type retypedIndex struct {
	byPath map[string]retyped
	reads  map[string]bool
	// lengths are those of the reads, by their first byte.
	lengths [256][]int
}

func (x *retypedIndex) add(r retyped) {
	x.byPath[r.path.String()] = r
	x.reads[r.read] = true
	if first := r.read[0]; !slices.Contains(x.lengths[first], len(r.read)) {
		x.lengths[first] = append(x.lengths[first], len(r.read))
	}
}

// occurrences yields each offset at which a text has what templates get for one of the values.
func (x *retypedIndex) occurrences(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for start := range len(text) {
			for _, length := range x.lengths[text[start]] {
				if end := start + length; end <= len(text) && x.reads[text[start:end]] && !yield(start, text[start:end]) {
					return
				}
			}
		}
	}
}

// confirmRetyped replaces a document's candidate with a finding for each value that was printed into a string. As a
// number or a boolean it is what was meant.
func confirmRetyped(p *lint.TracedPass, candidate lint.Finding) bool {
	x := retypedValues.Of(p.Pass)
	var paths []fieldpath.Path
	var starts []int
	fieldpath.WalkNodes(p.Document.Syntax(), func(path fieldpath.Path, entry fieldpath.Entry) {
		paths = append(paths, slices.Clone(path))
		starts = append(starts, p.Document.Offset(entry.Start()))
	})
	reported := map[string]bool{}
	for offset, read := range x.occurrences(p.Document.File.Text) {
		origin := p.Origin(offset)
		name := origin.Value.String()
		r := x.byPath[name]
		entry := sort.SearchInts(starts, offset+1) - 1
		if r.read != read || reported[name] || entry < 0 {
			continue
		}
		value, _ := paths[entry].Get(p.Document.Data)
		if text, _ := value.(string); !strings.Contains(text, read) {
			continue
		}
		f := p.Report(candidate)
		f.At.Place, f.At.Path = r.at, r.path
		f.Hint = "Quote it in the values."
		f.Message = fmt.Sprintf("%s is written %s, but templates get %s", r.path, r.written, r.read)
		f.Relate(origin.At, "it is printed into a string here")
		reported[name] = true
	}
	return false
}
