package rules

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/symbolic"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/spelling"
)

// A knownKey is a path that a chart declares or names, and can read.
type knownKey struct {
	path  fieldpath.Path
	words []string
	// standard is its default, and children the keys that are known below it.
	standard any
	children []string
}

// keyVersions holds the keys of two versions of a chart, by their paths.
type keyVersions struct{ before, after map[string]*knownKey }

var renames = lint.NewCaseFact(func(p *lint.Pass) keyVersions {
	return keyVersions{knownKeys(p, p.Base.Release.Chart), knownKeys(p, p.Release.Chart)}
})

func knownKeys(p *lint.Pass, loaded *chart.Chart) map[string]*knownKey {
	usage, known := readableIn.Of(p, loaded), map[string]*knownKey{}
	add := func(path fieldpath.Path, standard any) {
		if known[path.String()] != nil {
			return
		}
		known[path.String()] = &knownKey{path: path, words: wordsOfPath(path), standard: standard}
		if parent := known[path.Parent().String()]; parent != nil {
			parent.children = append(parent.children, path.Last().Key)
		}
	}
	for _, part := range loaded.Parts() {
		fieldpath.Walk(part.Defaults.Data, func(below fieldpath.Path, data any) bool {
			path := part.Prefix.Join(below...)
			if len(path) == 0 {
				return true
			}
			isKnown := !path.Last().IsIndex && usage.has(path)
			if isKnown {
				add(path, data)
			}
			return isKnown
		})
	}
	usage.Walk(nil, func(path fieldpath.Path, _ *symbolic.Usage) {
		if !slices.Contains(path, symbolic.Each) {
			add(path, nil)
		}
	})
	return known
}

var wordInKey = regexp.MustCompile(`[A-Z]+[a-z0-9]*|[a-z0-9]+`)

// wordsOfPath makes logLevels and log.level the same.
func wordsOfPath(path fieldpath.Path) (words []string) {
	for _, step := range path {
		for _, word := range wordInKey.FindAllString(step.Key, -1) {
			words = append(words, strings.TrimSuffix(strings.ToLower(word), "s"))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(words)))
}

// newName returns the one key of the new chart that is most like a key which it has lost, or nil.
func (r keyVersions) newName(path fieldpath.Path) (name fieldpath.Path) {
	old := r.before[path.String()]
	if old == nil {
		old = &knownKey{path: path, words: wordsOfPath(path)}
	}
	best := 0
	for id, candidate := range r.after {
		// A key that the base had too is another setting, unless it is the same in other words.
		if r.before[id] != nil && !slices.Equal(old.words, candidate.words) || path.HasPrefix(candidate.path) {
			continue
		}
		switch score := likeness(old, candidate); {
		case score > best:
			best, name = score, candidate.path
		case score == best:
			name = nil
		}
	}
	return name
}

// likeness is positive if a key may have replaced another, and the higher the likelier that is.
func likeness(old, candidate *knownKey) int {
	const mostAddedWords = 3
	oldKey, newKey := old.path.Last().Key, candidate.path.Last().Key
	shared, sharedChildren := countShared(old.words, candidate.words), countShared(old.children, candidate.children)
	isSibling := old.path.Parent().Equal(candidate.path.Parent())
	isSwitch := old.standard == true || old.standard == false
	hasSameDefault := !isEmpty(old.standard) && !isSwitch && reflect.DeepEqual(old.standard, candidate.standard)
	hasSameChildren := sharedChildren >= 3 && 3*sharedChildren >= 2*max(len(old.children), len(candidate.children))
	keyWords := wordsOfPath(old.path[len(old.path)-1:])
	isLikely := shared == len(old.words) && len(candidate.words)-shared <= mostAddedWords ||
		shared == len(candidate.words) && countShared(keyWords, candidate.words) == len(keyWords) ||
		isSibling && spelling.IsSlip(oldKey, newKey) ||
		(hasSameDefault || hasSameChildren) && (isSibling || oldKey == newKey)
	if !isLikely {
		return 0
	}
	hasSameShape := shapeOf(old.standard) == shapeOf(candidate.standard) && (len(old.children) == 0) == (len(candidate.children) == 0)
	differing := len(old.words) + len(candidate.words) - 2*shared
	return max(1, 100-4*differing+penalty(hasSameShape, 5)+penalty(hasSameDefault || hasSameChildren, 10)+penalty(oldKey == newKey, 1))
}

func countShared(a, b []string) (count int) {
	for _, word := range a {
		if slices.Contains(b, word) {
			count++
		}
	}
	return count
}

// A move is a key's old name and its likely new one.
type move struct{ from, to fieldpath.Path }

// movesOf finds new names for what a user has set at a path: for the entries of a map, or else for the map. IsComplete
// says that all of it has one.
func (r keyVersions) movesOf(path fieldpath.Path, data any) (moves []move, isComplete bool) {
	entries := manifest.Map(data)
	if old := r.before[path.String()]; old != nil && len(old.children) > 0 && len(entries) > 0 {
		isComplete = true
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			below, hasAll := r.movesOf(path.Key(key), entries[key])
			moves, isComplete = append(moves, below...), isComplete && hasAll
		}
	}
	if len(moves) > 0 {
		return moves, isComplete
	}
	if name := r.newName(path); name != nil {
		return []move{{path, name}}, len(entries) == 0
	}
	return nil, false
}
