package gitops

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/fetch"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/yamldata"
)

// A merge is the values of a release while its tool puts them together.
type merge struct {
	data  map[string]any
	parts []part
}

// A part is the values that one place gives. Its data is never changed.
type part struct {
	data     map[string]any
	locate   locator
	gaps     []Gap
	isSecret bool
}

// newPart takes values that an object supplies.
func (o *object) newPart(data map[string]any, locate locator) part {
	p := part{data: data, locate: locate, isSecret: o.kind == "Secret"}
	if strings.HasPrefix(manifest.Text(data, "sops", "mac"), sopsMark) { // a whole file that Flux decrypts
		delete(data, "sops")
	}
	p.gaps = o.unknownIn(data, locate)
	hideCiphertext(data)
	return p
}

func valueAt(data any, path fieldpath.Path) any {
	value, _ := path.Get(data)
	return value
}

// encrypted stands for each encrypted value, whose own text changes whenever its file is saved.
const encrypted = "encrypted"

var wholePlaceholder = regexp.MustCompile(`^(?:` + encrypted + `|` + unknownValue + `|\$\{[^}]*\})$`)

func hideCiphertext(data any) any {
	switch data := data.(type) {
	case string:
		if strings.HasPrefix(data, sopsMark) {
			return encrypted
		}
	case []any:
		for i, item := range data {
			data[i] = hideCiphertext(item)
		}
	case map[string]any:
		for key, value := range data {
			data[key] = hideCiphertext(value)
		}
	}
	return data
}

// inlinePart takes the values that stand as a map in the object.
func (o *object) inlinePart(at fieldpath.Path) part {
	var data map[string]any
	_ = json.Unmarshal(asJSON(valueAt(o.data, at)), &data) // its spec is decoded, so it is a map
	return o.newPart(data, o.locatorBelow(at))
}

// textPart takes the values that stand as YAML in a string of the object. Helm says how many documents count.
func (o *object) textPart(text string, at fieldpath.Path, helm int) (part, error) {
	data, err := parseValues(&source.File{Text: text}, helm)
	if placed, ok := errors.AsType[*source.Error](err); ok {
		err = source.Errorf(o.locate(at, placed.At.Line()), "%s", placed.Message)
	}
	return o.newPart(data, locatorOf(readBy(helm, documentsIn(text, o.locate, at)), o.locate(at, 0))), err
}

func filePart(file *source.File, helm int) (part, error) {
	data, err := parseValues(file, helm)
	locate := locatorOf(readBy(helm, documentsOf(file)), file.Whole())
	p := (&object{identity: identity{kind: "file"}}).newPart(data, locate)
	for i := range p.gaps {
		p.gaps[i].Message, p.gaps[i].Hint = "it is encrypted", ""
	}
	return p, err
}

func parseValues(file *source.File, helm int) (map[string]any, error) {
	return values.Overrides{Layers: []*values.Layer{values.Parse(file)}}.ReadBy(helm).Merge()
}

func readBy(helm int, documents []document) []document {
	if helm == 3 {
		return documents[:min(len(documents), 1)]
	}
	return documents
}

// add lays a part over the values so far.
func (m *merge) add(p part) {
	m.data = mergeMaps(m.data, copyOf(p.data))
	m.parts = append(m.parts, p)
}

func copyOf(data map[string]any) map[string]any {
	copied, _ := yamldata.Copy(data).(map[string]any)
	return copied
}

// mergeMaps changes neither map. The result shares with each all that the other lacks, as in Flux.
func mergeMaps(below, above map[string]any) map[string]any {
	merged := map[string]any{}
	maps.Copy(merged, below)
	for key, value := range above {
		lower, lowerIsMap := merged[key].(map[string]any)
		if upper, isMap := value.(map[string]any); isMap && lowerIsMap {
			value = mergeMaps(lower, upper)
		}
		merged[key] = value
	}
	return merged
}

// set runs a parser of the --set family on the values so far. The object has the text at a place.
func (m *merge) set(parse func(text string, into map[string]any) error, text string, from *object, at source.Place) error {
	alone := map[string]any{}
	if m.data == nil {
		m.data = map[string]any{}
	}
	if err := errors.Join(parse(text, alone), parse(text, m.data)); err != nil {
		if from.kind == "Secret" { // the parser quotes the value
			return source.Errorf(at, "Helm's --set parser refuses the value; put it in quotes, or escape its commas")
		}
		first, _, _ := strings.Cut(err.Error(), "\n")
		return source.Errorf(at, "Helm's --set parser refuses the value: %s", first)
	}
	m.parts = append(m.parts, from.newPart(alone, func(fieldpath.Path, int) source.Place { return at }))
	return nil
}

// finish gives a release its values, and says which of them are unknown or secret.
func (m *merge) finish(r *Release) {
	hideCiphertext(m.data)
	r.Values = values.Located(m.data, func(path fieldpath.Path, line int) source.Place {
		if line > 0 {
			line++
		}
		if i := m.supplier(path); i >= 0 {
			return m.parts[i].locate(path, line)
		}
		return r.At
	})
	emptied := copyOf(m.data)
	for i, p := range m.parts {
		for _, gap := range p.gaps {
			if m.supplier(gap.Value) == i {
				parent := manifest.Map(valueAt(emptied, gap.Value.Parent()))
				if text := manifest.Text(parent, gap.Value.Last().Key); wholePlaceholder.MatchString(text) {
					parent[gap.Value.Last().Key], r.Emptied = "", values.Parsed(nil, emptied)
				}
				gap.Message = fmt.Sprintf("the value %s is unknown: %s", gap.Value, gap.Message)
				r.Gaps = append(r.Gaps, gap)
			}
		}
	}
	fieldpath.Walk(m.data, func(path fieldpath.Path, value any) bool {
		switch value.(type) {
		case map[string]any, []any, bool, nil:
			return true
		}
		const shortestPart = 4
		text := strings.Trim(string(asJSON(value)), `"`)
		isIn := func(secret string) bool {
			return text == secret || len(secret) >= shortestPart && strings.Contains(fmt.Sprint(value), secret)
		}
		if i := m.supplier(path); text != "" && text != encrypted && (i >= 0 && m.parts[i].isSecret || slices.ContainsFunc(r.SecretTexts, isIn)) {
			r.SecretValues = append(r.SecretValues, slices.Clone(path))
		}
		return false
	})
}

// supplier is the index of the part that has given a path its value, or -1.
func (m *merge) supplier(path fieldpath.Path) int {
	final, isSet := path.Get(m.data)
	last := -1
	for i, p := range slices.Backward(m.parts) {
		if own, sets := path.Get(p.data); isSet && sets && yamldata.Equal(own, final) {
			return i
		} else if isSet && sets {
			last = max(last, i)
		}
	}
	return last
}

// filesInChart lists the files of a published chart that a glob matches. Until it is downloaded, isKnown is false.
func filesInChart(published fetch.Chart, glob string) (files []*source.File, isKnown bool) {
	archive, isCached := fetch.UserCache().Chart(published)
	if !isCached {
		return nil, false
	}
	info := chart.ReadMetadata(archive.Path)
	for _, name := range info.Glob(glob) {
		if file, err := info.Read(name); err == nil { // it is in memory
			files = append(files, &source.File{Path: name, Text: file.Text})
		}
	}
	return files, true
}

// addFromChart adds a values file of a published chart. Its places are the line that names it.
func (m *merge) addFromChart(file *source.File, helm int, at source.Place) error {
	p, err := filePart(file, helm)
	if err != nil {
		return source.Errorf(at, "in the chart, %v", err)
	}
	p.locate = func(fieldpath.Path, int) source.Place { return at }
	for i := range p.gaps {
		p.gaps[i].At = at
	}
	m.add(p)
	return nil
}

// addFile adds a values file of the repository.
func (c *cluster) addFile(m *merge, name string, helm int) error {
	c.addRead(name)
	file, err := c.readFile(name)
	if err != nil {
		return err
	}
	p, err := filePart(file, helm)
	m.add(p)
	return err
}
