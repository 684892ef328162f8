package diff

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// A branch is a map or a list whose parts have been matched with those of its counterpart. Its values
// are branches and leaves. go-cmp's own alignment of slices is unstable on purpose, so it gets none.
type branch map[slot]any

// A slot is one part of a branch. go-cmp visits slots in the order of these fields.
type slot struct {
	Rank  int
	Label string
	// Step leads to the part in the new data, if it Exists there.
	Step   fieldpath.Step
	Exists bool
	// Order marks the slot that holds the sequence of a list's names.
	Order bool
}

// A leaf is compared as a whole.
type leaf struct{ data any }

func align(before, after any) (any, any) {
	oldMap, _ := before.(map[string]any)
	newMap, _ := after.(map[string]any)
	if len(oldMap) > 0 && len(newMap) > 0 {
		return alignMaps(oldMap, newMap)
	}
	oldList, _ := before.([]any)
	newList, _ := after.([]any)
	if len(oldList) > 0 && len(newList) > 0 {
		return alignLists(oldList, newList)
	}
	return leaf{before}, leaf{after}
}

func alignMaps(before, after map[string]any) (branch, branch) {
	left, right := branch{}, branch{}
	at := func(key string, exists bool) slot {
		return slot{Label: fieldpath.Keys("_", key).String()[1:], Step: fieldpath.Step{Key: key}, Exists: exists}
	}
	for key, old := range before {
		if _, kept := after[key]; !kept {
			left[at(key, false)] = leaf{old}
		}
	}
	for key, updated := range after {
		if old, existed := before[key]; !existed {
			right[at(key, true)] = leaf{updated}
		} else if !reflect.DeepEqual(old, updated) {
			left[at(key, true)], right[at(key, true)] = align(old, updated)
		}
	}
	return left, right
}

// nameFields tell the items of a list apart, in order of preference.
var nameFields = [][]string{
	{"name"}, {"metadata", "name"}, {"mountPath"}, {"containerPort"}, {"port"}, {"key"}, {"host"}, {"path"},
	{"topologyKey"}, {"alert"}, {"record"}, {"ip"}, {"type"},
}

// ItemNames lists all that a change's label may call an item of a list, beside its index.
func ItemNames(item any) (found []string) {
	for _, field := range nameFields {
		found = append(found, names([]any{item}, field)...)
	}
	return found
}

// names returns each item's name, or nil unless all have one and no two the same.
func names(list []any, field []string) []string {
	var found []string
	for _, item := range list {
		switch name := manifest.Get(item, field...).(type) {
		case nil, map[string]any, []any:
			return nil
		default:
			found = append(found, fmt.Sprint(name))
		}
	}
	if len(indexes(found)) < len(found) {
		return nil
	}
	return found
}

func indexes(names []string) map[string]int {
	byName := make(map[string]int, len(names))
	for i, name := range names {
		byName[name] = i
	}
	return byName
}

// contains reports whether all includes some. Neither list may repeat a name.
func contains(all, some []string) bool { return len(indexes(slices.Concat(all, some))) == len(all) }

// alignLists matches items by the first of nameFields that identifies them. A field other than the name counts only if
// items were just added or just removed. Otherwise a changed port would show as another item, and not as an edit.
func alignLists(before, after []any) (branch, branch) {
	for _, field := range nameFields {
		if oldNames, newNames := names(before, field), names(after, field); oldNames != nil && newNames != nil &&
			(field[len(field)-1] == "name" || contains(oldNames, newNames) || contains(newNames, oldNames)) {
			return alignNamed(before, after, oldNames, newNames)
		}
	}
	return alignUnnamed(before, after)
}

func item(rank int, label any, index int, exists bool) slot {
	return slot{Rank: rank, Label: fmt.Sprintf("[%v]", label), Step: fieldpath.Step{Index: index, IsIndex: true}, Exists: exists}
}

func alignNamed(before, after []any, oldNames, newNames []string) (branch, branch) {
	left, right := branch{}, branch{}
	var oldOrder, newOrder []any
	oldIndexes, newIndexes := indexes(oldNames), indexes(newNames)
	for i, name := range oldNames {
		if _, kept := newIndexes[name]; kept {
			oldOrder = append(oldOrder, name)
		} else {
			left[item(i-len(before), name, 0, false)] = leaf{before[i]}
		}
	}
	for i, name := range newNames {
		at := item(i, name, i, true)
		if old, existed := oldIndexes[name]; !existed {
			right[at] = leaf{after[i]}
		} else {
			newOrder = append(newOrder, name)
			left[at], right[at] = align(before[old], after[i])
		}
	}
	order := slot{Rank: len(after), Order: true}
	left[order], right[order] = leaf{oldOrder}, leaf{newOrder}
	return left, right
}

// alignUnnamed keeps the longest common runs of items, and pairs up what was replaced between them.
func alignUnnamed(before, after []any) (branch, branch) {
	left, right := branch{}, branch{}
	for _, edit := range Edits(Fingerprints(before), Fingerprints(after)) {
		for old, updated := edit.OldStart, edit.NewStart; old < edit.OldEnd || updated < edit.NewEnd; old, updated = old+1, updated+1 {
			rank := len(left) + len(right)
			switch at := item(rank, updated, updated, true); {
			case updated >= edit.NewEnd:
				left[item(rank, old, 0, false)] = leaf{before[old]}
			case old >= edit.OldEnd:
				right[at] = leaf{after[updated]}
			default:
				left[at], right[at] = align(before[old], after[updated])
			}
		}
	}
	return left, right
}

// Fingerprints gives each item a text that is the same exactly for equal data.
func Fingerprints(list []any) []string {
	texts := make([]string, len(list))
	for i, data := range list {
		texts[i] = fingerprint(data)
	}
	return texts
}

func fingerprint(data any) string {
	text, _ := json.Marshal(data) // it was decoded from JSON
	return string(text)
}
