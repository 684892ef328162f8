package chart

import (
	"fmt"
	"slices"

	helmchart "helm.sh/helm/v3/pkg/chart"

	"github.com/chartrig/chartrig/harness/internal/source"
)

// These steps of an audit compare what is in a vendored subchart, where the others go by its version.

func (a *audit) unlikeSource(d declaration, declarations []declaration, subs []*helmchart.Chart) *Mismatch {
	// Aliases of one source share one mismatch.
	first := declarations[slices.IndexFunc(declarations, func(other declaration) bool { return other.source == d.source })]
	if d.source == "" || d.index != first.index {
		return nil
	}
	original, _ := a.load(d.source) // an earlier step has seen that it loads
	copies := slices.DeleteFunc(slices.Clone(subs), func(sub *helmchart.Chart) bool { return sub.Metadata.Version != original.Metadata.Version })
	if len(copies) == 0 {
		return d.mismatch(update, "charts/ holds %s %s, but %s is %s", d.Name, versionsOf(subs), d.Repository, original.Metadata.Version)
	}
	for _, vendored := range copies {
		m := a.sources.member(vendored)
		if m.origin == fromElsewhere || m.origin == vendoredAsFolder && source.SameFile(m.folder, d.source) {
			continue
		}
		hint := "The copy is what renders. "
		if len(copies) > 1 {
			hint = anyCopy
		}
		if m.origin == vendoredAsFolder {
			hint += "Copy the source again, or delete the copy."
		} else {
			hint += update
		}
		if files := a.sources.differences(a.alone(vendored), original); len(files) > 0 {
			found := d.mismatch(hint, "the copy of %s in charts/ differs from %s, first in %s", d.Name, d.Repository, files[0])
			found.Facts = append(found.Facts, files)
			return found
		}
	}
	return nil
}

const anyCopy = "Helm renders either of them, by chance. "

// alone loads a vendored folder by itself, so that it goes by its own .helmignore, as in packaging.
func (a *audit) alone(vendored *helmchart.Chart) *helmchart.Chart {
	if m := a.sources.member(vendored); m.origin == vendoredAsFolder {
		if tree, err := a.load(m.folder); err == nil {
			return tree
		}
	}
	return vendored
}

// unlikeEachOther compares the copies of one version, whether they are declared or not. Subcharts are in order.
func (a *audit) unlikeEachOther(parent *member, declarations []declaration, subs []*helmchart.Chart) {
	for i := 1; i < len(subs); i++ {
		first, second := subs[i-1], subs[i]
		if first.Metadata.Version != second.Metadata.Version {
			continue
		}
		// Folders come first, and an archive is made of a folder.
		if files := a.sources.differences(a.alone(second), a.alone(first)); len(files) > 0 {
			at := parent.metadataPlace("dependencies")
			if len(declarations) > 0 {
				at = parent.dependencyPlace(declarations[0].index)
			}
			a.found = append(a.found, Mismatch{
				At: at, Hint: anyCopy + "Delete one.", Facts: []any{first.Name(), first.Metadata.Version, files},
				Message: fmt.Sprintf("charts/ holds two copies of %s %s that differ, first in %s", first.Name(), first.Metadata.Version, files[0]),
			})
			return
		}
	}
}

// absentSource names a copy that cannot be compared. A chart that was downloaded, or checked out alone, has such copies.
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
