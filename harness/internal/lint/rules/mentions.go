package rules

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// mentions says which values a chart's actions name, whether or not they run. It knows a value by its last two
// keys, as "parent.key". The parent is empty where it cannot be told: at the start of a chain, and for a quoted word.
type mentions struct {
	chart *chart.Chart
	// ofSubcharts has only the actions that can run on a subchart's values. It is nil in that list itself.
	ofSubcharts func() *mentions
	// first holds the first action that names each.
	first map[string]source.Place
	// handedOn holds those that an action does more with than test them. It is true if one takes all that they hold.
	handedOn map[string]bool
	// keys holds every key, under whatever parent.
	keys map[string]bool
}

var takeWhole = strings.Fields("toYaml toJson toToml toPrettyJson toRawJson range omit deepCopy merge mergeOverwrite")

var mentionsInChart = lint.NewSharedFact(func(loaded *chart.Chart) *mentions {
	own, others := loaded.Sources()
	all := mentionsIn(loaded, slices.Concat(own, others))
	all.ofSubcharts = sync.OnceValue(func() *mentions {
		if defaults := loaded.DefaultsLayer().File; defaults != nil { // whose texts a subchart may pass to tpl
			others = append(others, defaults)
		}
		return mentionsIn(loaded, others)
	})
	return all
})

func mentionsIn(loaded *chart.Chart, files []*source.File) *mentions {
	found := &mentions{chart: loaded, first: map[string]source.Place{}, handedOn: map[string]bool{}, keys: map[string]bool{}}
	seen := map[string]bool{}
	for _, file := range files {
		for _, rest, more := strings.Cut(file.Text, "{{"); more; _, rest, more = strings.Cut(rest, "{{") {
			at := source.Place{File: file, Offset: len(file.Text) - len(rest) - len("{{")}
			var action string
			action, rest, _ = strings.Cut(rest, "}}")
			if !seen[action] {
				seen[action] = true
				found.add(action, at)
			}
		}
	}
	return found
}

func (m *mentions) add(action string, at source.Place) {
	var chains []string
	onlyTests, takesWhole := false, false
	for word := range strings.FieldsFuncSeq(action, endsWord) {
		onlyTests = onlyTests || word == "if"
		takesWhole = takesWhole || slices.Contains(takeWhole, word)
		if quoted := strings.Trim(word, `"`); len(quoted) == len(word)-len(`""`) { // as index and dig take their keys
			m.addName("."+quoted, at)
			chains = append(chains, quoted)
		} else if dot := strings.IndexByte(word, '.'); dot >= 0 {
			chains = append(chains, strings.TrimRight(word[dot:], `-",`))
		}
	}
	for _, chain := range chains {
		last := m.addChain(chain, at)
		if strings.HasPrefix(chain, ".") && !onlyTests {
			m.handedOn[last] = m.handedOn[last] || takesWhole
		}
	}
}

func (m *mentions) addName(name string, at source.Place) {
	if _, known := m.first[name]; !known {
		m.first[name] = at
	}
}

func endsWord(r rune) bool { return r <= ' ' || r == '(' || r == ')' || r == '|' || r == '=' }

// addChain names each pair of keys in a chain, and returns the last.
func (m *mentions) addChain(chain string, at source.Place) (pair string) {
	if !strings.HasPrefix(chain, ".") {
		chain = "." + chain
	}
	for parent, start := 0, 1; start < len(chain); {
		end := len(chain)
		if dot := strings.IndexByte(chain[start:], '.'); dot >= 0 {
			end = start + dot
		}
		pair = chain[parent:end]
		m.addName(pair, at)
		m.keys[chain[start:end]] = true
		parent, start = start, end+1
	}
	return pair
}

// namesOf lists the ways in which an action may name a path, the surest first.
func (m *mentions) namesOf(path fieldpath.Path) []string {
	key := "." + path.Last().Key
	if _, subcharts := m.chart.SwitchPaths(); len(path) == 1 || slices.ContainsFunc(subcharts, path.Parent().Equal) {
		return []string{"Values" + key, path.Parent().Last().Key + key, key}
	}
	return []string{path.Parent().Last().Key + key, key}
}

// placeOf returns an action that names a path, or nowhere.
func (m *mentions) placeOf(path fieldpath.Path) source.Place {
	_, subcharts := m.chart.SwitchPaths()
	inSubchart := slices.ContainsFunc(subcharts, path.Parent().Equal)
	for _, name := range m.namesOf(path) {
		// The parent's own .Values.replicas says nothing of db.replicas.
		list := m
		if inSubchart && !strings.HasPrefix(name, path.Parent().Last().Key+".") {
			list = m.ofSubcharts()
		}
		if at, isNamed := list.first[name]; isNamed {
			return at
		}
	}
	return source.Place{}
}

// mayRead reports whether some template might read a path, under other values. It may name the path itself, or hand
// on a map above it, as to a helper that has its own name for that map.
func (m *mentions) mayRead(path fieldpath.Path) bool {
	for above := path.Parent(); len(above) > 0; above = above.Parent() {
		if isWhole, isHandedOn := m.handedOn[m.namesOf(above)[0]]; isWhole || isHandedOn && m.keys[path.Last().Key] {
			return true
		}
	}
	return m.placeOf(path).File != nil
}

// actionAt returns the text of the action that a place lies in.
func actionAt(at source.Place) string {
	action, _, _ := strings.Cut(at.File.Text[max(strings.LastIndex(at.File.Text[:at.Offset], "{{"), 0):], "}}")
	return action
}

// linesAround returns the lines from some before a place to some after it.
func linesAround(at source.Place, before, after int) string {
	lines := strings.SplitN(at.File.Text[at.File.At(max(at.Line()-before, 1), 1).Offset:], "\n", before+after+2)
	return strings.Join(lines[:min(len(lines), before+after+1)], "\n")
}

// countWord counts a key in a text, where it is not part of a longer one.
func countWord(text, word string) int {
	return len(slices.DeleteFunc(keyWord.FindAllString(text, -1), func(each string) bool { return each != word }))
}

var keyWord = regexp.MustCompile(`\w+(?:-\w+)*`)
