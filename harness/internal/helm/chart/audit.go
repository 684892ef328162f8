package chart

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/chartrig/chartrig/harness/internal/helm/fetch"
	"github.com/chartrig/chartrig/harness/internal/helm/sdk"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A Mismatch is a way in which the subcharts that render are not the declared ones.
type Mismatch struct {
	// At is the declaration, and Locked its entry in the lock file, if that has a part.
	At, Locked    source.Place
	Message, Hint string
	// Facts are the names and versions in the message, without its wording.
	Facts []any
	// Unchecked says that there may be no mismatch: the source to compare with is absent.
	Unchecked bool
}

// Mismatches holds the subcharts to their declarations, their lock entries and their file:// sources. It looks
// at the chart itself and at every chart below it that is a folder, since those can be put right.
func (c *Chart) Mismatches() []Mismatch { return c.audited() }

type audit struct {
	found []Mismatch
	// loader knows the chart's own subcharts, and also the file:// sources that only the audit loads.
	loader  *loader
	loaded  map[string]loadedSource // by absolute path
	visited map[*sdk.Tree]bool
}

type loadedSource struct {
	tree *sdk.Tree
	err  error
}

func (c *Chart) auditDependencies() []Mismatch {
	a := &audit{
		loader: &loader{options: c.options, overlay: c.overlay, charts: maps.Clone(c.charts)},
		loaded: map[string]loadedSource{}, visited: map[*sdk.Tree]bool{},
	}
	for _, tree := range sdk.Flatten(c.Tree) {
		if loaded := c.charts.of(tree); loaded.origin == fromElsewhere {
			a.loaded[source.Absolute(loaded.folder)] = loadedSource{tree: tree}
		}
	}
	a.loader.options.Cache = fetch.Cache{} // a source is compared as it is written
	a.chart(c.Tree, IsChart(c.Path))
	return append(a.found, c.unfetchedBelow()...)
}

func (a *audit) load(path string) (*sdk.Tree, error) {
	key := source.Absolute(path)
	if _, known := a.loaded[key]; !known {
		tree, err := a.loader.load(path, nil)
		a.loaded[key] = loadedSource{tree, err}
	}
	return a.loaded[key].tree, a.loaded[key].err
}

// chart audits one chart's declarations, and then the charts below it. Its file:// paths mean something only
// where it was written, and not in an archive or a download.
func (a *audit) chart(tree *sdk.Tree, inPlace bool) {
	if a.visited[tree] {
		return
	}
	a.visited[tree] = true
	loaded := a.loader.charts.of(tree)
	lock := loaded.lock()
	byName := map[string][]declaration{}
	for i, dependency := range tree.Metadata.Dependencies {
		d := declaration{Dependency: dependency, parent: loaded, index: i}
		if path, isLocal := sourceOf(dependency, loaded.folder); isLocal && inPlace {
			if info, err := os.Stat(path); err == nil && (info.Mode().IsRegular() || IsChart(path)) {
				d.source = path
			} else {
				d.sourceIsAbsent = true
			}
		}
		byName[d.Name] = append(byName[d.Name], d)
	}
	names := slices.Collect(maps.Keys(byName))
	for _, sub := range tree.Dependencies() {
		names = append(names, sub.Name())
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if byName[name] != nil && a.loader.options.Dependencies[name] != "" {
			continue
		}
		before := len(a.found)
		a.dependency(byName[name], subchartsNamed(tree, name), lock)
		if len(a.found) == before {
			a.copiesDiffer(loaded, byName[name], subchartsNamed(tree, name))
		}
		if hasSubchart(tree, name) {
			a.absentSource(byName[name])
		}
	}
	for i, entry := range lock.entries {
		if byName[entry.Name] == nil && hasSubchart(tree, entry.Name) {
			a.found = append(a.found, Mismatch{
				At:      entryPlace(lock.file, i),
				Facts:   []any{entry.Name},
				Message: fmt.Sprintf("%s is no longer declared, but it is still locked and in charts/", entry.Name),
				Hint:    "Helm renders it all the same. Delete it, and run `helm dependency update`.",
			})
		}
	}
	for _, sub := range tree.Dependencies() {
		a.below(sub, byName[sub.Name()], inPlace)
	}
}

// below audits a subchart where it can be edited: in its sources or, with none, in its own folder.
func (a *audit) below(sub *sdk.Tree, declarations []declaration, inPlace bool) {
	loaded := a.loader.charts.of(sub)
	if loaded.origin == fromElsewhere {
		if IsChart(loaded.folder) {
			a.chart(sub, true)
		}
		return
	}
	hasSource := false
	for _, d := range declarations {
		inPlace = inPlace && d.Repository == ""
		if d.source == "" {
			continue
		}
		hasSource = true
		if tree, err := a.load(d.source); err == nil && IsChart(d.source) {
			a.chart(tree, true)
		}
	}
	if !hasSource && loaded.origin == vendoredAsFolder && IsChart(loaded.folder) {
		a.chart(sub, inPlace)
	}
}

// A declaration is one entry of a chart's dependencies.
type declaration struct {
	*sdk.Dependency
	parent *loadedChart
	index  int
	// source is the path that its file:// repository names, if a chart is there.
	source         string
	sourceIsAbsent bool
}

func (d declaration) String() string {
	if d.Alias == "" {
		return d.Name
	}
	return fmt.Sprintf("%s (as %s)", d.Name, d.Alias)
}

func (d declaration) mismatch(hint, format string, args ...any) *Mismatch {
	return &Mismatch{At: d.parent.dependencyPlace(d.index), Message: fmt.Sprintf(format, args...), Hint: hint, Facts: args}
}

const updateHint = "Run `helm dependency update`."

// dependency audits all the declarations of one name. One cause gives one mismatch, so each step runs only
// if those before it have found nothing.
func (a *audit) dependency(declarations []declaration, subs []*sdk.Tree, lock lock) {
	if len(subs) == 0 {
		return // loading says so, where Helm minds
	}
	for _, step := range []func(declaration) *Mismatch{
		a.sourceOutOfRange,
		func(d declaration) *Mismatch { return outOfRange(d, subs) },
		lock.outOfRange,
		func(d declaration) *Mismatch { return lock.unmet(d, subs) },
		func(d declaration) *Mismatch { return leftover(d, declarations, subs, lock) },
		func(d declaration) *Mismatch { return a.differsFromSource(d, declarations, subs) },
	} {
		before := len(a.found)
		for _, d := range declarations {
			if found := step(d); found != nil {
				a.found = append(a.found, *found)
			}
		}
		if len(a.found) > before {
			return
		}
	}
}

// meets is Helm's test, except that a declaration without a version takes any. Helm loses only its alias.
func meets(d *sdk.Dependency, sub *sdk.Tree) bool {
	return sdk.InRange(d.Version, sub.Metadata.Version) || d.Version == "" && d.Alias == ""
}

func subchartsNamed(tree *sdk.Tree, name string) []*sdk.Tree {
	return slices.DeleteFunc(slices.Clone(tree.Dependencies()), func(sub *sdk.Tree) bool { return sub.Name() != name })
}

func versionsOf(subs []*sdk.Tree) string {
	var versions []string
	for _, sub := range subs {
		versions = append(versions, sub.Metadata.Version)
	}
	return strings.Join(slices.Compact(versions), " and ")
}

func (a *audit) sourceOutOfRange(d declaration) *Mismatch {
	if d.source == "" {
		return nil
	}
	tree, err := a.load(d.source)
	switch {
	case err != nil:
		return d.mismatch("So the copy in charts/ cannot be compared with it. Run `chartrig check` on the source.", "the source of %s, %s, does not load", d, d.Repository)
	case !meets(d.Dependency, tree):
		return d.mismatch(rangeHint(d, tree, "Helm cannot build the dependency. Change one of the two versions."),
			"%s is declared as %q, but %s is %s", d, d.Version, d.Repository, tree.Metadata.Version)
	}
	return nil
}

func outOfRange(d declaration, subs []*sdk.Tree) *Mismatch {
	if slices.ContainsFunc(subs, func(sub *sdk.Tree) bool { return meets(d.Dependency, sub) }) {
		return nil
	}
	hint := "Helm renders it all the same. "
	if d.Alias != "" {
		hint = "Helm renders it under its own name, without the alias's values and condition. "
	}
	if d.Repository == "" {
		hint += "Change one of the two versions."
	} else {
		hint += updateHint
	}
	return d.mismatch(rangeHint(d, subs[0], hint), "%s is declared as %q, but charts/ holds %s", d, d.Version, versionsOf(subs))
}

// rangeHint explains the two ways in which a range surprises, and otherwise gives the usual hint.
func rangeHint(d declaration, sub *sdk.Tree, usual string) string {
	constraint, err := semver.NewConstraint(d.Version)
	if err != nil {
		return "That is no range of versions, so nothing meets it. Write one such as 1.2.3, 1.x or *."
	}
	constraint.IncludePrerelease = true
	if version, err := semver.NewVersion(sub.Metadata.Version); err == nil && constraint.Check(version) {
		return "A range takes a pre-release only if it names one, as >=1.0.0-0 does."
	}
	return usual
}

// leftover reports, at the first declaration, the versions that no declaration would fetch.
func leftover(d declaration, declarations []declaration, subs []*sdk.Tree, lock lock) *Mismatch {
	if d.index != declarations[0].index {
		return nil
	}
	wanted := map[string]bool{}
	for _, each := range declarations {
		fitting := slices.DeleteFunc(slices.Clone(subs), func(sub *sdk.Tree) bool { return !meets(each.Dependency, sub) })
		wanted[slices.MaxFunc(fitting, compareVersions).Metadata.Version] = true
	}
	// A lock can hold a range back from the newest version.
	if entries := lock.named(d.Name); len(entries) > 0 && !slices.ContainsFunc(entries, isRange) {
		clear(wanted)
		for _, sub := range subs {
			wanted[sub.Metadata.Version] = slices.ContainsFunc(entries, func(entry *sdk.Dependency) bool { return meets(entry, sub) })
		}
	}
	unwanted := slices.DeleteFunc(slices.Clone(subs), func(sub *sdk.Tree) bool { return wanted[sub.Metadata.Version] })
	if len(unwanted) == 0 {
		return nil
	}
	return d.mismatch("Helm may render it beside the declared version, or in its place. Delete it.", "%s %s is left over in charts/", d.Name, versionsOf(unwanted))
}

func compareVersions(a, b *sdk.Tree) int {
	first, firstErr := semver.NewVersion(a.Metadata.Version)
	second, secondErr := semver.NewVersion(b.Metadata.Version)
	if firstErr != nil || secondErr != nil {
		return 0 // loading has refused these
	}
	return first.Compare(second)
}
