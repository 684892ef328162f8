package chart

import (
	"fmt"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/helm/sdk"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// These steps of an audit compare what is in a vendored subchart, while those in audit.go go by its version.

func (a *audit) differsFromSource(d declaration, declarations []declaration, subs []*sdk.Tree) *Mismatch {
	// Aliases of one source share one mismatch.
	first := declarations[slices.IndexFunc(declarations, func(other declaration) bool { return other.source == d.source })]
	if d.source == "" || d.index != first.index {
		return nil
	}
	original, _ := a.load(d.source) // an earlier step has seen that it loads
	copies := slices.DeleteFunc(slices.Clone(subs), func(sub *sdk.Tree) bool { return sub.Metadata.Version != original.Metadata.Version })
	if len(copies) == 0 {
		return d.mismatch(updateHint, "charts/ holds %s %s, but %s is %s", d.Name, versionsOf(subs), d.Repository, original.Metadata.Version)
	}
	for _, vendored := range copies {
		loaded := a.loader.charts.of(vendored)
		if loaded.origin == fromElsewhere || loaded.origin == vendoredAsFolder && source.SameFile(loaded.folder, d.source) {
			continue
		}
		hint := "The copy is what renders. "
		if len(copies) > 1 {
			hint = anyCopyHint
		}
		if loaded.origin == vendoredAsFolder {
			hint += "Copy the source again, or delete the copy."
		} else {
			hint += updateHint
		}
		if files := a.loader.differences(a.loadSeparately(vendored), original); len(files) > 0 {
			found := d.mismatch(hint, "the copy of %s in charts/ differs from %s, first in %s", d.Name, d.Repository, files[0])
			found.Facts = append(found.Facts, files)
			return found
		}
	}
	return nil
}

const anyCopyHint = "Helm renders either of them, by chance. "

// loadSeparately loads a vendored folder by itself, so that it goes by its own .helmignore, as in packaging.
func (a *audit) loadSeparately(vendored *sdk.Tree) *sdk.Tree {
	if loaded := a.loader.charts.of(vendored); loaded.origin == vendoredAsFolder {
		if tree, err := a.load(loaded.folder); err == nil {
			return tree
		}
	}
	return vendored
}

// copiesDiffer compares the copies of one version, whether they are declared or not. Subcharts are in order.
func (a *audit) copiesDiffer(parent *loadedChart, declarations []declaration, subs []*sdk.Tree) {
	for i := 1; i < len(subs); i++ {
		first, second := subs[i-1], subs[i]
		if first.Metadata.Version != second.Metadata.Version {
			continue
		}
		// Folders come first, and an archive is made of a folder.
		if files := a.loader.differences(a.loadSeparately(second), a.loadSeparately(first)); len(files) > 0 {
			at := parent.metadataPlace("dependencies")
			if len(declarations) > 0 {
				at = parent.dependencyPlace(declarations[0].index)
			}
			a.found = append(a.found, Mismatch{
				At: at, Hint: anyCopyHint + "Delete one.", Facts: []any{first.Name(), first.Metadata.Version, files},
				Message: fmt.Sprintf("charts/ holds two copies of %s %s that differ, first in %s", first.Name(), first.Metadata.Version, files[0]),
			})
			return
		}
	}
}

// absentSource names a copy that cannot be compared. A chart that was downloaded, or checked out loadSeparately, has such copies.
func (a *audit) absentSource(declarations []declaration) {
	i := slices.IndexFunc(declarations, func(d declaration) bool { return d.sourceIsAbsent })
	if i < 0 {
		return
	}
	d := declarations[i]
	found := d.mismatch("That is usual in a chart that was downloaded. In one of your own, correct the path.",
		"the copy of %s in charts/ cannot be compared with %s, where there is no chart", d.Name, d.Repository)
	found.Unchecked = true
	a.found = append(a.found, *found)
}
