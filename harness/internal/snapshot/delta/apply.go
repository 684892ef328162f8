package delta

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Apply returns what a delta makes of a base, with which it shares the parts that stay. Every change must fit the base.
func (d *Delta) Apply(base any) (any, error) {
	a := &application{Delta: d, paths: d.paths(), removed: map[string]bool{}, applied: map[string]int{}}
	for _, path := range d.Remove {
		a.removed[path] = true
	}
	target := a.apply(root, base)
	for _, path := range a.paths {
		if a.applied[path]--; a.applied[path] < 0 && a.err == nil {
			return nil, fmt.Errorf("the change at %s does not fit", path)
		}
	}
	return target, a.err
}

// An application is one walk through a base.
type application struct {
	*Delta
	paths   []string
	removed map[string]bool
	// applied counts the changes that were made, by path.
	applied map[string]int
	err     error
}

// mayChange is false if no change lies at or below a path.
func (a *application) mayChange(path string) bool {
	next, _ := slices.BinarySearch(a.paths, path)
	return path == root || next < len(a.paths) && strings.HasPrefix(a.paths[next], path)
}

func (a *application) apply(path string, base any) any {
	if !a.mayChange(path) {
		return base
	}
	if value, isSet := a.Set[path]; isSet {
		a.applied[path]++
		return value
	}
	switch base := base.(type) {
	case map[string]any:
		return a.applyToMap(path, base)
	case []any:
		return a.applyToList(path, base)
	case string:
		return a.applyToText(path, base)
	}
	return base
}

func (a *application) applyToMap(path string, base map[string]any) map[string]any {
	target := make(map[string]any, len(base))
	for key, value := range base {
		if below := keyPath(path, key); a.removed[below] {
			a.applied[below]++
		} else {
			target[key] = a.apply(below, value)
		}
	}
	if added, has := a.Add[path]; has {
		maps.Copy(target, added)
		a.applied[path]++
	}
	return target
}

func (a *application) applyToList(path string, base []any) []any {
	way, items := labelsOf(base), slices.Clone(base)
	if !way.byValue {
		for i, label := range way.labels {
			items[i] = a.apply(itemPath(path, label), base[i])
		}
	}
	written, has := a.Items[path]
	if !has {
		return items
	}
	steps, unreadable := readItemSteps(written)
	items, err := follow(steps, way.labels, items)
	a.record(path, cmp.Or(unreadable, err))
	return items
}

func (a *application) applyToText(path, base string) string {
	written, has := a.Lines[path]
	if !has {
		return base
	}
	old := asList(strings.Split(base, "\n"))
	steps, unreadable := readLineSteps(written)
	edited, err := follow(steps, old, old)
	a.record(path, cmp.Or(unreadable, err))
	lines := make([]string, len(edited))
	for i, line := range edited {
		lines[i], _ = line.(string)
	}
	return strings.Join(lines, "\n")
}

// record keeps, of several errors, the same one whatever the order of the walk.
func (a *application) record(path string, err error) {
	a.applied[path]++
	if err == nil {
		return
	}
	if err = fmt.Errorf("at %s, %w", path, err); a.err == nil || err.Error() < a.err.Error() {
		a.err = err
	}
}
