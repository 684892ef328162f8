package explore

import (
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/memo"
)

// A generator knows which values a chart might take.
type generator struct {
	defaults              *values.Layer
	schema                any
	conditions, subcharts []fieldpath.Path
	samples               memo.Cache[string, []Setting]
}

func newGenerator(loaded *chart.Chart) *generator {
	g := &generator{defaults: loaded.DefaultsLayer()}
	g.conditions, g.subcharts = loaded.SwitchPaths()
	_ = json.Unmarshal(loaded.Schema(), &g.schema) // a broken one fails the first render
	return g
}

var (
	countKey     = regexp.MustCompile(`(?i)(?:replicas|count|shards|nodes)$`)
	boundKey     = regexp.MustCompile(`^(?:min|max)(?:imum)?(?:[^a-z]|replicas$|count$|shards$|nodes$)`)
	switchKey    = regexp.MustCompile(`(?i)^(?:enable|disable|create$)|(?:enabled|disabled)$`)
	likelySwitch = regexp.MustCompile(`^(?:create|use|allow|allocate)[A-Z]`)
	serviceTypes = []string{"ClusterIP", "NodePort", "LoadBalancer"}
)

// own reports whether a path is the chart's own to vary: not a subchart's, unless it switches that.
func (g *generator) own(path fieldpath.Path) bool {
	return !slices.ContainsFunc(g.subcharts, path.HasPrefix) || slices.ContainsFunc(g.conditions, path.Equal)
}

// candidates lists the settings worth trying for a value that was read, the likeliest first.
func (g *generator) candidates(read *engine.ValueRead) []Setting {
	path, key := read.Path, read.Path.Last().Key
	described := g.described(path)
	var words []any
	switch data := read.Data.(type) {
	case bool:
		return []Setting{{path, !data, declared}}
	case float64:
		if countKey.MatchString(key) && !boundKey.MatchString(key) {
			words = []any{1.0, 3.0}
		} else if data == 0 {
			return []Setting{{path, 10.0, guessed}}
		}
	case string:
		if slices.Contains(serviceTypes, data) {
			words = []any{"ClusterIP", "NodePort", "LoadBalancer"}
		}
	case nil:
		if switchKey.MatchString(key) || strings.Contains(jsonOf(described["type"]), "boolean") {
			return []Setting{{path, true, declared}}
		}
		if likelySwitch.MatchString(key) { // though useExistingRole takes a name
			return []Setting{{path, true, guessed}}
		}
	}
	for _, literal := range read.Literals {
		words = append(words, literal)
	}
	if listed := manifest.List(described, "enum"); len(listed) > 0 {
		words = listed
	}
	var settings []Setting
	for _, word := range words {
		if word != nil && !reflect.DeepEqual(word, read.Data) && !slices.ContainsFunc(settings, func(s Setting) bool { return reflect.DeepEqual(s.Value, word) }) {
			settings = append(settings, Setting{path, word, declared})
		}
	}
	if standard, _ := path.Get(g.defaults.Data); len(settings) == 0 && isEmpty(read.Data) && isEmpty(standard) {
		return g.samples.Get(path.String(), func() []Setting { return g.samplesFor(path, standard) })
	}
	return settings
}

func jsonOf(data any) string { return Setting{Value: data}.JSON() }

// described returns what values.schema.json says about a path.
func (g *generator) described(path fieldpath.Path) map[string]any {
	schema := g.schema
	for _, step := range path {
		if named := manifest.Get(schema, "properties", step.Key); named != nil {
			schema = named
		} else {
			schema = manifest.Get(schema, "additionalProperties")
		}
	}
	return manifest.Map(schema)
}

func isEmpty(data any) bool {
	return slices.Contains([]string{"null", `""`, "[]", "{}"}, jsonOf(data))
}

func isCollection(data any) bool {
	return values.Describe(data) == "a list" || values.Describe(data) == "a map"
}

// samplesFor fills an empty value. A sample may be of another shape than the default, which may be wrong.
func (g *generator) samplesFor(path fieldpath.Path, standard any) []Setting {
	var settings []Setting
	// The schema knows the type of a value whose default is null.
	types := jsonOf(g.described(path)["type"])
	for _, kind := range []struct {
		name  string
		empty any
	}{{"array", []any{}}, {"object", map[string]any{}}, {"integer", 0.0}, {"number", 0.0}, {"string", ""}} {
		if standard == nil && strings.Contains(types, kind.name) {
			standard = kind.empty
		}
	}
	fits := func(data any) bool {
		return data != nil && (standard == nil || isCollection(data) == isCollection(standard)) &&
			(types == "null" || values.Describe(data) == values.Describe(standard)) &&
			!slices.ContainsFunc(settings, func(s Setting) bool { return values.Describe(s.Value) == values.Describe(data) })
	}
	if at, isDeclared := g.defaults.Locate(path, 0); isDeclared && at.Line() > 0 {
		if example := commentedExample(at, path.Last().Key); fits(example) {
			settings = append(settings, Setting{path, example, documented})
		}
	}
	known := sampleFor(path.Last().Key)
	if parent := path.Parent().Last().Key; known == nil && strings.HasSuffix(parent, "orts") {
		known = sampleFor(strings.TrimSuffix(parent, "s")) // such as nodePorts.http
	}
	if fits(known) {
		settings = append(settings, Setting{path, known, typed})
	}
	if guess := probe(path, standard); len(settings) == 0 || isCollection(standard) && fits(guess.Value) {
		settings = append(settings, guess)
	}
	return settings
}

var mentionedPath = regexp.MustCompile(`[A-Za-z]\w*(?:\.[A-Za-z]\w*)*`)

// guardSettings lists the settings that might satisfy a refusal: for the values that its message names, and
// then for those that were read just before it.
func (g *generator) guardSettings(o *observation) []Setting {
	var reads []*engine.ValueRead
	for _, word := range mentionedPath.FindAllString(o.refusal, -1) {
		word = strings.TrimPrefix(word, "Values.")
		i := slices.IndexFunc(o.coverage.Reads, func(read *engine.ValueRead) bool { return read.Path.String() == word })
		path := fieldpath.Keys(strings.Split(word, ".")...)
		if data, isDeclared := path.Get(g.defaults.Data); i < 0 && (isDeclared || g.described(path) != nil) {
			reads = append(reads, &engine.ValueRead{Path: path, Data: data})
		} else if i >= 0 {
			reads = append(reads, o.coverage.Reads[i])
		} else if strings.Contains(word, ".") {
			// Messages outlive a move of the value to another parent.
			reads = append(reads, slices.DeleteFunc(slices.Clone(o.coverage.Reads), func(read *engine.ValueRead) bool {
				return len(read.Path) < 2 || !slices.Equal(read.Path[len(read.Path)-2:], path[len(path)-2:])
			})...)
		}
	}
	const recent = 6
	for _, read := range slices.Backward(o.coverage.Last[max(len(o.coverage.Last)-recent, 0):]) {
		reads = append(reads, read)
	}
	var settings []Setting
	for _, read := range reads {
		for _, s := range g.candidates(read) {
			if !slices.ContainsFunc(settings, func(other Setting) bool { return other.String() == s.String() }) {
				settings = append(settings, s)
			}
		}
	}
	return settings
}
