package snapshot

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/source"
)

// A Member is a compact snapshot that shares its copies with others. It keeps only the text of its documents, so that
// those of a whole run fit in memory.
type Member struct {
	file     File
	snapshot *Snapshot
	// changed holds the ids of the objects that this update has changed in a snapshot that was there.
	changed map[string]bool
}

// NewMember takes a file, what it now holds, and how that differs from what it held.
func NewMember(file File, current *Snapshot, found Comparison) Member {
	m := Member{file, &Snapshot{Owner: current.Owner, Entries: slices.Clone(current.Entries)}, map[string]bool{}}
	for i, e := range m.snapshot.Entries {
		m.snapshot.Entries[i].Document = nil
		if found.wasDamaged {
			m.changed[e.id] = true
		}
	}
	for _, change := range found.Changes {
		m.changed[change.Object] = true
	}
	return m
}

// DefaultsName is the case that has no values of its own.
const DefaultsName = "defaults"

// name is that of the case, without its chart and its versions.
func (m Member) name() string {
	_, name, _ := strings.Cut(m.file.Name, "/")
	return strings.TrimSuffix(name, VersionSuffix(name)+".yaml")
}

// A candidate is the object that one case has under some id.
type candidate struct {
	objectCopy
	isChanged bool
}

// chooseCopies picks a copy of each object that the members have.
func (c *Codec) chooseCopies(old *Copies, members []Member) *Copies {
	// The defaults come first, so that a case's file shows what its values change.
	rank := func(m Member) string {
		if m.name() == DefaultsName {
			return ""
		}
		return m.name()
	}
	candidates := map[string][]candidate{}
	for _, m := range slices.SortedFunc(slices.Values(members), func(a, b Member) int { return strings.Compare(rank(a), rank(b)) }) {
		name := m.name()
		for _, e := range m.snapshot.Entries {
			// Of two objects with one id, the first stands for the case.
			if others := candidates[e.id]; len(others) == 0 || others[len(others)-1].origin != name {
				candidates[e.id] = append(others, candidate{objectCopy{text: e.text, source: onOneLine(e.Source), origin: name}, m.changed[e.id]})
			}
		}
	}
	chosen := &Copies{byID: map[string]objectCopy{}, path: old.path}
	for id, all := range candidates {
		chosen.byID[id] = choose(c.inCanonicalForm(old.byID[id], id, all), all)
	}
	return chosen
}

// inCanonicalForm returns the empty copy for one that is missing or damaged.
func (c *Codec) inCanonicalForm(held objectCopy, id string, all []candidate) objectCopy {
	if slices.ContainsFunc(all, func(other candidate) bool { return other.text == held.text }) {
		return held
	}
	document, err := c.parseCopy(held)
	if err != nil || document.Data == nil || IDOf(document.Data) != id {
		return objectCopy{}
	}
	held.text, held.at = Canonical(document.Data), source.Place{}
	return held
}

// choose keeps the cases' files as still as it can. A copy follows the case that it was taken from, so a change that all
// cases share shows only in the copy. Cases that come and go move no copy.
func choose(old objectCopy, all []candidate) objectCopy {
	equalTo := func(wanted objectCopy) []candidate {
		return slices.DeleteFunc(slices.Clone(all), func(c candidate) bool { return !c.isSame(wanted) })
	}
	unchanged := equalTo(old)
	i := slices.IndexFunc(all, func(c candidate) bool { return c.origin == old.origin })
	if i < 0 {
		switch {
		case len(unchanged) > 0:
			return unchanged[0].objectCopy
		case old.text == "" || slices.ContainsFunc(all, func(c candidate) bool { return c.isChanged }):
			return all[0].objectCopy
		}
		old.origin, old.keptFor = all[0].origin, old.digestWith(all[0].objectCopy)
		return old
	}
	followed := all[i].objectCopy
	switch {
	case old.keptFor == old.digestWith(followed):
		return old
	case !followed.isSame(old) && followed.origin != DefaultsName && len(unchanged) >= len(equalTo(followed)):
		return unchanged[0].objectCopy // it is that case's own values that have changed
	}
	return followed
}

func (held objectCopy) isSame(other objectCopy) bool {
	return held.text == other.text && held.source == other.source
}

func (held objectCopy) digestWith(followed objectCopy) string {
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(strings.Join([]string{held.source, held.text, followed.source, followed.text}, "\x00"))))
}
