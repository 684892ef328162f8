package rules

import (
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// RetypedScalar is for a bare word that YAML changes, where nothing refuses the result.
var RetypedScalar = &Rule{
	ID: "retyped-scalar", Severity: result.Warning,
	Summary: "YAML reads a bare word as something else, and the changed text is used",
	Doc: "1.10 becomes 1.1, 0755 becomes 493 and on becomes true. This is reported when a value like that is printed into a string, " +
		"and for such a key or version in the output. Where the schema wants a string, the finding is wrong-type.",
}

// checkBareScalars words the commonest type error with the text as it was written.
func checkBareScalars(p *objectPass) {
	for _, problem := range slices.Clone(p.problems) {
		value := p.value(problem.Path)
		if problem.Fault != schema.WrongType || shapeOf(value) != "" || value == nil || !p.schema.At(problem.Path).Is("string") {
			continue
		}
		p.claim(problem.Path)
		written, hint := fieldpath.Resolve(p.Entry(problem.Path).Value).Value, "Quote it, or pipe it through quote."
		if written != fmt.Sprint(value) {
			hint = fmt.Sprintf("YAML reads the bare %s as %v. %s", written, value, hint)
		}
		p.report(WrongType, problem.Path, fmt.Sprintf("is %s, not a string,", describe(value)), hint).Rejected = true
	}
	fieldpath.Walk(p.Data, func(path fieldpath.Path, value any) bool {
		key := path.Last().Key
		if number, ok := value.(json.Number); ok && versionKey.MatchString(key) && !p.reported(path) {
			if written := p.Entry(path).Value.Value; trailingZero.MatchString(written) && !p.schema.At(path).Is("number") {
				p.report(RetypedScalar, path, fmt.Sprintf("is written %s but read as %s", written, number), "Quote it.")
			}
		}
		if key != "true" && key != "false" {
			return key != "openAPIV3Schema"
		}
		for _, entry := range fieldpath.Entries(p.Entry(path.Parent()).Value) {
			if entry.Key.Style == 0 && boolWord.MatchString(entry.Key.Value) && !p.reported(path) {
				f := p.report(RetypedScalar, path, fmt.Sprintf("is written with the key %s", entry.Key.Value), "YAML reads that bare word as a boolean. Quote it.")
				f.Offset = new(p.Document.Offset(entry.Key))
				break
			}
		}
		return true
	})
}

var (
	trailingZero = regexp.MustCompile(`^\d+\.\d*0$`)
	leadingZero  = regexp.MustCompile(`^0\d+$`)
	boolWord     = regexp.MustCompile(`^(?:[yYnN]|[oO]n|ON|[oO]ff|OFF|[yY]es|YES|[nN]o|NO)$`)
	hashLike     = regexp.MustCompile(`^\d+e\d+$`)
	versionKey   = regexp.MustCompile(`(?i)(?:version|tag|release|revision)$`)
	// mayBeRetyped spares most values files a second parse.
	mayBeRetyped = regexp.MustCompile(`(?im)^[^#\n]*[:-] +(?:\d+\.\d*0|0\d+|\d+e\d+|y|n|on|off|yes|no) *(?:[#,}\]].*)?\r?$`)
)

// A retyped value is one whose text in a values file is not what templates get.
type retyped struct {
	path          fieldpath.Path
	at            source.Place
	written, read string
}

func (c *Checker) retypedIn(layer *values.Layer) []retyped {
	return c.retyped.Get(layer, func() (found []retyped) {
		if layer.File == nil || !c.mayRetype.Get(layer.File, func() bool { return mayBeRetyped.MatchString(layer.File.Text) }) {
			return nil
		}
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
}

func checkRetypedValues(p *releasePass) {
	var candidates []retyped
	for _, layer := range p.Release.Overrides.Layers {
		candidates = append(candidates, p.retypedIn(layer)...)
	}
	for _, defaults := range p.Release.Defaults() {
		for _, r := range p.retypedIn(defaults.Layer) {
			r.path = defaults.Prefix.Join(r.path...)
			candidates = append(candidates, r)
		}
	}
	index := &retypedIndex{byPath: map[string]retyped{}, reads: map[string]bool{}}
	for _, r := range candidates {
		if at, _ := p.Release.Locate(r.path, 0); at.File == r.at.File && at.Line() == r.at.Line() { // and so not overridden
			index.add(r)
		}
	}
	if len(index.byPath) == 0 {
		return
	}
	for i, d := range p.Documents {
		if d.Output.Template.Chart == "" {
			continue
		}
		shown := map[string]bool{}
		for _, o := range d.Objects {
			for _, t := range p.objectPass(o).texts() {
				for _, read := range index.occurrences(t.text) {
					shown[read] = true
				}
			}
		}
		if len(shown) > 0 {
			message := "a string holds " + strings.Join(slices.Sorted(maps.Keys(shown)), " and ")
			p.add(i, Finding{Rule: RetypedScalar, Offset: new(0), Message: message, Refine: index.confirm})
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

// confirm replaces a document's candidate with a finding for each value that was printed into a string. As a
// number or a boolean it is what was meant.
func (x *retypedIndex) confirm(candidate *Finding, site Site) bool {
	var paths []fieldpath.Path
	var starts []int
	fieldpath.WalkNodes(site.Syntax(), func(path fieldpath.Path, entry fieldpath.Entry) {
		paths = append(paths, slices.Clone(path))
		starts = append(starts, site.Document.Offset(entry.Start()))
	})
	reported := map[string]bool{}
	for offset, read := range x.occurrences(site.File.Text) {
		origin := site.Origin(offset)
		name := origin.Value.String()
		r := x.byPath[name]
		entry := sort.SearchInts(starts, offset+1) - 1
		if r.read != read || reported[name] || entry < 0 {
			continue
		}
		value, _ := paths[entry].Get(site.Data)
		if text, _ := value.(string); !strings.Contains(text, read) {
			continue
		}
		f := *candidate
		f.At, f.Path, f.Hint = r.at, r.path, "Quote it in the values."
		f.Message = fmt.Sprintf("%s is written %s, but templates get %s", r.path, r.written, r.read)
		f.relate(origin.At, "it is printed into a string here")
		*site.confirmed = append(*site.confirmed, f)
		reported[name] = true
	}
	return false
}
