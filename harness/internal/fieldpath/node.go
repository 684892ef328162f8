package fieldpath

import (
	"slices"

	"go.yaml.in/yaml/v3"
)

// An Entry is a value in a YAML syntax tree, with its key. Key is nil for a list item or a document.
type Entry struct {
	Key, Value *yaml.Node
}

// Start returns the node where the entry begins.
func (e Entry) Start() *yaml.Node {
	if e.Key != nil {
		return e.Key
	}
	return e.Value
}

// Find follows the path through a syntax tree as far as it exists, and says how many steps that was.
// A Finder does that faster for many paths.
func (p Path) Find(root *yaml.Node) (Entry, int) { return p.find(root, entryOf) }

// A keyLookup finds a key's entry in a mapping.
type keyLookup func(mapping *yaml.Node, key string) (Entry, bool)

func (p Path) find(root *yaml.Node, lookUp keyLookup) (Entry, int) {
	entry := Entry{Value: Resolve(root)}
	for depth, step := range p {
		next, ok := step.find(Resolve(entry.Value), lookUp)
		if !ok {
			return entry, depth
		}
		entry = next
	}
	return entry, len(p)
}

// Resolve steps through a document or an alias to the node that holds the data.
func Resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.DocumentNode && len(node.Content) > 0 {
		node = node.Content[0]
	}
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	return node
}

func (s Step) find(node *yaml.Node, lookUp keyLookup) (Entry, bool) {
	if s.IsIndex {
		if node.Kind != yaml.SequenceNode || s.Index >= len(node.Content) {
			return Entry{}, false
		}
		return Entry{Value: node.Content[s.Index]}, true
	}
	return lookUp(node, s.Key)
}

func entryOf(mapping *yaml.Node, key string) (Entry, bool) {
	// The last of two equal keys wins, and any key of the map's own wins over a merged one.
	for i := len(mapping.Content) - 2; i >= 0 && mapping.Kind == yaml.MappingNode; i -= 2 {
		if own := mapping.Content[i]; Resolve(own).Value == key && own.Tag != "!!merge" {
			return Entry{own, mapping.Content[i+1]}, true
		}
	}
	for _, entry := range slices.Backward(Entries(mapping)) {
		if Resolve(entry.Key).Value == key {
			return entry, true
		}
	}
	return Entry{}, false
}

// Entries lists a mapping's entries in order. Those that a merge key brings in come first, and a merge
// key that brings in something else than maps is listed itself.
func Entries(mapping *yaml.Node) []Entry {
	return entries(mapping, map[*yaml.Node]bool{})
}

func entries(mapping *yaml.Node, seen map[*yaml.Node]bool) []Entry {
	if mapping.Kind != yaml.MappingNode || seen[mapping] {
		return nil
	}
	seen[mapping] = true
	var merged, own []Entry
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Tag != "!!merge" {
			own = append(own, Entry{pair[0], pair[1]})
			continue
		}
		sources := []*yaml.Node{pair[1]}
		if pair[1].Kind == yaml.SequenceNode {
			sources = pair[1].Content
		}
		for _, source := range sources {
			if Resolve(source).Kind != yaml.MappingNode {
				own = append(own, Entry{pair[0], pair[1]})
			}
			merged = append(entries(Resolve(source), seen), merged...)
		}
	}
	return append(merged, own...)
}

// WalkNodes visits every entry of a syntax tree in the order of the text. It does not follow aliases.
// The path is only valid during the call.
func WalkNodes(root *yaml.Node, visit func(Path, Entry)) {
	walkNodes(make(Path, 0, 16), Entry{Value: Resolve(root)}, visit)
}

func walkNodes(path Path, entry Entry, visit func(Path, Entry)) {
	visit(path, entry)
	switch node := entry.Value; node.Kind {
	case yaml.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			walkNodes(append(path, Step{Key: pair[0].Value}), Entry{pair[0], pair[1]}, visit)
		}
	case yaml.SequenceNode:
		for i, item := range node.Content {
			walkNodes(append(path, Step{Index: i, IsIndex: true}), Entry{Value: item}, visit)
		}
	default:
	}
}
