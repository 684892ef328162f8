package helmunittest

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/snapshot"
	"github.com/chartrig/chartrig/harness/internal/snapshot/diff"
)

// Written says what became of a .snap file.
type Written struct {
	Path  string
	State result.SnapshotState
	// Edits is empty for a file that is created or removed.
	Edits []Edit
}

// An Edit is one snapshot of a test that came, went or changed. The side that is absent is nil.
type Edit struct {
	Key           string
	Number        int
	Before, After *manifest.Document
	// OfSecret says that the snapshot may be a piece of a Secret's data.
	OfSecret bool
}

func (s *Snapshots) updates(path string) bool {
	return s.Update && (s.Only == nil || slices.Contains(s.Only, filepath.ToSlash(path)))
}

func (s *Snapshots) write(store snapshot.Store, path string, snapshots map[string]numbered) (result.SnapshotState, error) {
	switch {
	case !s.DryRun:
		return writeSnapshots(store, path, snapshots)
	case len(snapshots) == 0:
		return result.SnapshotRemoved, nil
	}
	return result.SnapshotUpdated, nil
}

func (f *snapshotFile) edits(wanted map[string]numbered) (edits []Edit) {
	if len(wanted) == 0 || len(f.written) == 0 {
		return nil
	}
	parse := func(text string) *manifest.Document {
		if text == "" {
			return nil
		}
		return manifest.Parse(text)
	}
	keys := slices.AppendSeq(slices.Collect(maps.Keys(wanted)), maps.Keys(f.written))
	for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
		for number := 1; number <= max(len(f.written[key]), len(wanted[key])); number++ {
			if before, after := f.written[key][number], wanted[key][number]; before != after {
				edits = append(edits, Edit{key, number, parse(before), parse(after), f.ofSecret[key]})
			}
		}
	}
	return edits
}

// Changes compares whole objects field by field, and anything else as one value.
func (e Edit) Changes() []diff.Change {
	change := diff.Change{Action: diff.Changed, Object: fmt.Sprintf("snapshot/%d", e.Number)}
	isObject := func(d *manifest.Document) bool { return manifest.Text(d.Data, "kind") != "" }
	switch {
	case e.Before == nil:
		change.Action = diff.Added
	case e.After == nil:
		change.Action = diff.Removed
	case isObject(e.Before) && isObject(e.After):
		return diff.Documents([]*manifest.Document{e.Before}, []*manifest.Document{e.After})
	default:
		change.Label, change.Before, change.After = "value", e.Before.Data, e.After.Data
	}
	return []diff.Change{change}
}
