package chart

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"sigs.k8s.io/yaml"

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
	// sources knows the chart's own members, and those of the sources that only the audit loads.
	sources *Chart
	loaded  map[string]loadedSource // by absolute path
	visited map[*helmchart.Chart]bool
}

type loadedSource struct {
	tree *helmchart.Chart
	err  error
}

func (c *Chart) auditDependencies() []Mismatch {
	a := &audit{
		sources: &Chart{options: c.options, sdk: c.sdk, members: maps.Clone(c.members)},
		loaded:  map[string]loadedSource{}, visited: map[*helmchart.Chart]bool{},
	}
	for _, tree := range flatten(c.root) {
		if m := c.member(tree); m.origin == fromElsewhere {
			a.loaded[source.Absolute(m.folder)] = loadedSource{tree: tree}
		}
	}
	a.chart(c.root, IsChart(c.Path))
	return a.found
}

func (a *audit) load(path string) (*helmchart.Chart, error) {
	key := source.Absolute(path)
	if _, known := a.loaded[key]; !known {
		tree, err := a.sources.load(path, nil)
		a.loaded[key] = loadedSource{tree, err}
	}
	return a.loaded[key].tree, a.loaded[key].err
}

// chart audits one chart's declarations, and then the charts below it. Its file:// paths mean something only
// where it was written, and not in an archive or a download.
func (a *audit) chart(tree *helmchart.Chart, inPlace bool) {
	if a.visited[tree] {
		return
	}
	a.visited[tree] = true
	m := a.sources.member(tree)
	lock := m.lock()
	byName := map[string][]declaration{}
	for i, dependency := range tree.Metadata.Dependencies {
		d := declaration{Dependency: dependency, parent: m, index: i}
		if path, isLocal := sourceOf(dependency, m.folder); isLocal && inPlace {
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
		if byName[name] != nil && a.sources.options.Dependencies[name] != "" {
			continue
		}
		before := len(a.found)
		a.dependency(byName[name], subchartsNamed(tree, name), lock)
		if len(a.found) == before {
			a.unlikeEachOther(m, byName[name], subchartsNamed(tree, name))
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
func (a *audit) below(sub *helmchart.Chart, declarations []declaration, inPlace bool) {
	m := a.sources.member(sub)
	if m.origin == fromElsewhere {
		if IsChart(m.folder) {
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
	if !hasSource && m.origin == vendoredAsFolder && IsChart(m.folder) {
		a.chart(sub, inPlace)
	}
}

// A declaration is one entry of a chart's dependencies.
type declaration struct {
	*helmchart.Dependency
	parent *member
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

const update = "Run `helm dependency update`."

// dependency audits all the declarations of one name. One cause gives one mismatch, so each step runs only
// if those before it have found nothing.
func (a *audit) dependency(declarations []declaration, subs []*helmchart.Chart, lock lock) {
	if len(subs) == 0 {
		return // loading says so, where Helm minds
	}
	for _, step := range []func(declaration) *Mismatch{
		a.sourceOutOfRange,
		func(d declaration) *Mismatch { return outOfRange(d, subs) },
		lock.outOfRange,
		func(d declaration) *Mismatch { return lock.unmet(d, subs) },
		func(d declaration) *Mismatch { return leftover(d, declarations, subs, lock) },
		func(d declaration) *Mismatch { return a.unlikeSource(d, declarations, subs) },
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
func meets(d *helmchart.Dependency, sub *helmchart.Chart) bool {
	return chartutil.IsCompatibleRange(d.Version, sub.Metadata.Version) || d.Version == "" && d.Alias == ""
}

func subchartsNamed(tree *helmchart.Chart, name string) []*helmchart.Chart {
	return slices.DeleteFunc(slices.Clone(tree.Dependencies()), func(sub *helmchart.Chart) bool { return sub.Name() != name })
}

func versionsOf(subs []*helmchart.Chart) string {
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

func outOfRange(d declaration, subs []*helmchart.Chart) *Mismatch {
	if slices.ContainsFunc(subs, func(sub *helmchart.Chart) bool { return meets(d.Dependency, sub) }) {
		return nil
	}
	hint := "Helm renders it all the same. "
	if d.Alias != "" {
		hint = "Helm renders it under its own name, without the alias's values and condition. "
	}
	if d.Repository == "" {
		hint += "Change one of the two versions."
	} else {
		hint += update
	}
	return d.mismatch(rangeHint(d, subs[0], hint), "%s is declared as %q, but charts/ holds %s", d, d.Version, versionsOf(subs))
}

// rangeHint explains the two ways in which a range surprises, and otherwise gives the usual hint.
func rangeHint(d declaration, sub *helmchart.Chart, usual string) string {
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
func leftover(d declaration, declarations []declaration, subs []*helmchart.Chart, lock lock) *Mismatch {
	if d.index != declarations[0].index {
		return nil
	}
	wanted := map[string]bool{}
	for _, each := range declarations {
		fitting := slices.DeleteFunc(slices.Clone(subs), func(sub *helmchart.Chart) bool { return !meets(each.Dependency, sub) })
		wanted[slices.MaxFunc(fitting, compareVersions).Metadata.Version] = true
	}
	// A lock can hold a range back from the newest version.
	if entries := lock.named(d.Name); len(entries) > 0 && !slices.ContainsFunc(entries, isRange) {
		clear(wanted)
		for _, sub := range subs {
			wanted[sub.Metadata.Version] = slices.ContainsFunc(entries, func(entry *helmchart.Dependency) bool { return meets(entry, sub) })
		}
	}
	unwanted := slices.DeleteFunc(slices.Clone(subs), func(sub *helmchart.Chart) bool { return wanted[sub.Metadata.Version] })
	if len(unwanted) == 0 {
		return nil
	}
	return d.mismatch("Helm may render it beside the declared version, or in its place. Delete it.", "%s %s is left over in charts/", d.Name, versionsOf(unwanted))
}

func compareVersions(a, b *helmchart.Chart) int {
	first, firstErr := semver.NewVersion(a.Metadata.Version)
	second, secondErr := semver.NewVersion(b.Metadata.Version)
	if firstErr != nil || secondErr != nil {
		return 0 // loading has refused these
	}
	return first.Compare(second)
}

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
		if m.origin == fromElsewhere || m.origin == vendoredAsFolder && isSameFolder(m.folder, d.source) {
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

func isSameFolder(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// A lock is a chart's Chart.lock or requirements.lock. Its file is nil if there is neither.
type lock struct {
	file    *source.File
	entries []*helmchart.Dependency
}

// lock prefers requirements.lock, which the SDK reads last.
func (m *member) lock() lock {
	file := cmp.Or(m.file("requirements.lock"), m.file("Chart.lock"))
	var parsed helmchart.Lock
	if file == nil || yaml.Unmarshal([]byte(file.Text), &parsed) != nil {
		return lock{} // loading has refused one that does not parse
	}
	for i, entry := range parsed.Dependencies {
		parsed.Dependencies[i] = cmp.Or(entry, &helmchart.Dependency{})
	}
	return lock{file, parsed.Dependencies}
}

func (l lock) named(name string) []*helmchart.Dependency {
	return slices.DeleteFunc(slices.Clone(l.entries), func(entry *helmchart.Dependency) bool { return entry.Name != name })
}

// isRange is true of an entry that Helm has copied from a declaration, having no repository to ask.
func isRange(entry *helmchart.Dependency) bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(entry.Version, "v"))
	return err != nil
}

// locks reports whether an entry could have been written for a declaration. Entries have no alias.
func locks(entry *helmchart.Dependency, d declaration) bool {
	return isRange(entry) || d.Version == "" || chartutil.IsCompatibleRange(d.Version, entry.Version)
}

func (l lock) mismatch(d declaration, entry *helmchart.Dependency, hint, format string, args ...any) *Mismatch {
	found := d.mismatch(hint, format, args...)
	found.Locked = entryPlace(l.file, slices.Index(l.entries, entry))
	return found
}

func (l lock) outOfRange(d declaration) *Mismatch {
	entries := l.named(d.Name)
	// A subchart without a repository is never fetched, so it needs no entry.
	if l.file == nil || len(entries) == 0 && d.Repository == "" {
		return nil
	}
	const hint = "`helm dependency build` refuses such a lock. " + update
	name := filepath.Base(l.file.Path)
	if len(entries) == 0 {
		return d.mismatch(hint, "%s is declared, but %s does not list it", d, name)
	}
	if !slices.ContainsFunc(entries, func(entry *helmchart.Dependency) bool { return locks(entry, d) }) {
		return l.mismatch(d, entries[0], hint, "%s is declared as %q, but %s has %s", d, d.Version, name, entries[0].Version)
	}
	// Helm locks a repository that is given by name under its address, which only the user's settings know.
	if strings.Contains(d.Repository, "://") && !slices.ContainsFunc(entries, func(entry *helmchart.Dependency) bool {
		return strings.TrimSuffix(entry.Repository, "/") == strings.TrimSuffix(d.Repository, "/")
	}) {
		return l.mismatch(d, entries[0], hint, "%s has %s from another repository than the declared one", name, d)
	}
	return nil
}

func (l lock) unmet(d declaration, subs []*helmchart.Chart) *Mismatch {
	for _, entry := range l.named(d.Name) {
		if !locks(entry, d) || slices.ContainsFunc(subs, func(sub *helmchart.Chart) bool { return meets(entry, sub) }) {
			continue
		}
		hint := "Run `helm dependency build` for the locked version, or `helm dependency update` for the newest."
		if d.source != "" || d.Repository == "" {
			hint = update
		}
		return l.mismatch(d, entry, hint, "%s is locked at %s, but %s is what renders", d, entry.Version, versionsOf(subs))
	}
	return nil
}
