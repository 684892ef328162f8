package fieldpath

import (
	"sync"

	"go.yaml.in/yaml/v3"
)

// A Finder looks many paths up in syntax trees that no longer change, and goes through each map only once.
// Its zero value is ready, and it is safe for concurrent use.
type Finder struct {
	mu    sync.Mutex
	byKey map[*yaml.Node]map[string]Entry
}

// Find returns what Path.Find does.
func (f *Finder) Find(path Path, root *yaml.Node) (Entry, int) { return path.find(root, f.entry) }

func (f *Finder) entry(mapping *yaml.Node, key string) (Entry, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.byKey == nil {
		f.byKey = map[*yaml.Node]map[string]Entry{}
	}
	if f.byKey[mapping] == nil {
		f.byKey[mapping] = map[string]Entry{}
		for _, entry := range Entries(mapping) { // the last of two equal keys wins
			f.byKey[mapping][Resolve(entry.Key).Value] = entry
		}
	}
	entry, found := f.byKey[mapping][key]
	return entry, found
}
