package delta

import (
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/snapshot/diff"
	"github.com/chartrig/chartrig/harness/internal/yamldata"
)

// Between returns the delta that turns a base into a target.
func Between(base, target any) *Delta {
	d := &Delta{Set: map[string]any{}, Add: map[string]map[string]any{}, Items: map[string][]map[string]any{}, Lines: map[string]string{}}
	if !yamldata.Equal(base, target) {
		d.compare(root, base, target)
	}
	slices.Sort(d.Remove)
	return d
}

// compare takes two values that differ. It changes the parts of the base where enough of them stay, and else replaces it.
func (d *Delta) compare(path string, base, target any) {
	inParts := false
	switch base := base.(type) {
	case map[string]any:
		inParts = d.compareMaps(path, base, manifest.Map(target))
	case []any:
		inParts = d.compareLists(path, base, manifest.List(target))
	case string:
		inParts = d.compareTexts(path, base, manifest.Text(target))
	}
	if !inParts {
		d.Set[path] = target
	}
}

func (d *Delta) compareMaps(path string, base, target map[string]any) bool {
	if len(base) == 0 || len(target) == 0 {
		return false
	}
	for key := range base {
		if _, isKept := target[key]; !isKept {
			d.Remove = append(d.Remove, keyPath(path, key))
		}
	}
	added := map[string]any{}
	for key, value := range target {
		if old, existed := base[key]; !existed {
			added[key] = value
		} else if !yamldata.Equal(old, value) {
			d.compare(keyPath(path, key), old, value)
		}
	}
	if len(added) > 0 {
		d.Add[path] = added
	}
	return true
}

func (d *Delta) compareLists(path string, base, target []any) bool {
	way := labelsOf(base)
	edits := way.edits(base, target)
	if len(base) == 0 || len(target) == 0 || len(edits) == 1 && edits[0].OldEnd-edits[0].OldStart == len(base) {
		return false
	}
	// Between the edits lie the items that correspond.
	old, updated := 0, 0
	for _, edit := range append(slices.Clip(edits), diff.Edit{OldStart: len(base)}) {
		for ; old < edit.OldStart; old, updated = old+1, updated+1 {
			if !yamldata.Equal(base[old], target[updated]) {
				d.compare(itemPath(path, way.labels[old]), base[old], target[updated])
			}
		}
		old, updated = edit.OldEnd, edit.NewEnd
	}
	if len(edits) > 0 {
		d.Items[path] = writeItemSteps(stepsFor(way.labels, target, edits))
	}
	return true
}

// edits lists the items that are removed and added. All others correspond, in their order.
func (way labelling) edits(base, target []any) []diff.Edit {
	if way.field != "" {
		return diff.Edits(way.names(base), way.names(target))
	}
	edits := diff.Edits(diff.Fingerprints(base), diff.Fingerprints(target))
	if way.byValue {
		return edits
	}
	// An item with no name that stands in the place of another is taken for a change to it.
	for i, edit := range edits {
		paired := min(edit.OldEnd-edit.OldStart, edit.NewEnd-edit.NewStart)
		edits[i].OldStart += paired
		edits[i].NewStart += paired
	}
	return slices.DeleteFunc(edits, func(edit diff.Edit) bool { return edit.OldStart == edit.OldEnd && edit.NewStart == edit.NewEnd })
}

func (way labelling) names(list []any) []string {
	names := make([]string, len(list))
	for i, item := range list {
		names[i] = manifest.Text(item, way.field)
	}
	return names
}

func (d *Delta) compareTexts(path, base, target string) bool {
	if !hasParts(base) || !hasParts(target) {
		return false
	}
	old, updated := strings.Split(base, "\n"), strings.Split(target, "\n")
	steps := stepsFor(asList(old), asList(updated), diff.Edits(old, updated))
	if len(steps) >= len(updated) {
		return false
	}
	d.Lines[path] = writeLineSteps(steps)
	return true
}
