package chart

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"sigs.k8s.io/yaml"

	"github.com/chartrig/chartrig/harness/internal/helm/sdk"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A lock is a chart's Chart.lock or requirements.lock. Its file is nil if there is neither.
type lock struct {
	file    *source.File
	entries []*sdk.Dependency
}

// lock prefers requirements.lock, which the SDK reads last.
func (c *loadedChart) lock() lock {
	return parseLock(cmp.Or(c.file("requirements.lock"), c.file("Chart.lock")))
}

// readLock is lock for a chart folder that is not loaded.
func readLock(folder string) lock {
	for _, name := range []string{"requirements.lock", "Chart.lock"} {
		if file, err := (Info{path: folder}).Read(name); err == nil && IsPackaged(folder, name) && values.CheckAliases(file, false) == nil {
			return parseLock(file)
		}
	}
	return lock{}
}

func parseLock(file *source.File) lock {
	var parsed sdk.Lock
	if file == nil || yaml.Unmarshal([]byte(file.Text), &parsed) != nil {
		return lock{} // loading has refused one that does not parse
	}
	for i, entry := range parsed.Dependencies {
		parsed.Dependencies[i] = cmp.Or(entry, &sdk.Dependency{})
	}
	return lock{file, parsed.Dependencies}
}

func (l lock) named(name string) []*sdk.Dependency {
	return slices.DeleteFunc(slices.Clone(l.entries), func(entry *sdk.Dependency) bool { return entry.Name != name })
}

// isRange is true of an entry that Helm has copied from a declaration, having no repository to ask.
func isRange(entry *sdk.Dependency) bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(entry.Version, "v"))
	return err != nil
}

// locks reports whether an entry could have been written for a declaration. Entries have no alias.
func locks(entry *sdk.Dependency, d declaration) bool {
	return isRange(entry) || d.Version == "" || sdk.InRange(d.Version, entry.Version)
}

func (l lock) mismatch(d declaration, entry *sdk.Dependency, hint, format string, args ...any) *Mismatch {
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
	const hint = "`helm dependency build` refuses such a lock. " + updateHint
	name := filepath.Base(l.file.Path)
	if len(entries) == 0 {
		return d.mismatch(hint, "%s is declared, but %s does not list it", d, name)
	}
	if !slices.ContainsFunc(entries, func(entry *sdk.Dependency) bool { return locks(entry, d) }) {
		return l.mismatch(d, entries[0], hint, "%s is declared as %q, but %s has %s", d, d.Version, name, entries[0].Version)
	}
	// Helm locks a repository that is given by name under its address, which only the user's settings know.
	if strings.Contains(d.Repository, "://") && !slices.ContainsFunc(entries, func(entry *sdk.Dependency) bool {
		return strings.TrimSuffix(entry.Repository, "/") == strings.TrimSuffix(d.Repository, "/")
	}) {
		return l.mismatch(d, entries[0], hint, "%s has %s from another repository than the declared one", name, d)
	}
	return nil
}

func (l lock) unmet(d declaration, subs []*sdk.Tree) *Mismatch {
	for _, entry := range l.named(d.Name) {
		if !locks(entry, d) || slices.ContainsFunc(subs, func(sub *sdk.Tree) bool { return meets(entry, sub) }) {
			continue
		}
		hint := "Run `helm dependency build` for the locked version, or `helm dependency update` for the newest."
		if d.source != "" || d.Repository == "" {
			hint = updateHint
		}
		return l.mismatch(d, entry, hint, "%s is locked at %s, but %s is what renders", d, entry.Version, versionsOf(subs))
	}
	return nil
}
