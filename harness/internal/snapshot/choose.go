package snapshot

import (
	"slices"
	"strings"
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
	if err != nil || document.Data == nil || idOf(document.Data) != id {
		return objectCopy{}
	}
	return objectCopy{text: Canonical(document.Data), source: held.source, origin: held.origin}
}

// choose keeps the cases' files as still as it can. A copy follows the case that it was taken from, so a change that all
// cases share shows only in the copy. Cases that come and go move no copy.
func choose(old objectCopy, all []candidate) objectCopy {
	origin := slices.IndexFunc(all, func(c candidate) bool { return c.origin == old.origin })
	changed := slices.DeleteFunc(slices.Clone(all), func(c candidate) bool { return !c.isChanged })
	// A change to one case's own values concerns no other file.
	isOwnEdit := len(changed) == 1 && len(all) > 1 && changed[0].origin != DefaultsName
	switch {
	case origin >= 0 && (!isOwnEdit || !all[origin].isChanged):
		return all[origin].objectCopy
	case old.text == "" || len(changed) > 0 && !isOwnEdit:
		return all[0].objectCopy
	}
	old.origin = ""
	return old
}
