package snapshot

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/chartrig/chartrig/harness/internal/parallel"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A Group is a file of copies, and the compact snapshots that a run has for it.
type Group struct {
	Store Store
	// Name and Owner are those of the file of copies.
	Name, Owner string
	Members     []Member
}

// Repack moves what the members have in common into the copies, and reports whether that changes a file. It changes the
// meaning of no snapshot, even if it is killed. So it does nothing while a snapshot that is no member may use the copies.
func (k Keeper) Repack(ctx context.Context, workers *parallel.Pool, codec *Codec, g Group) (isChanged bool, err error) {
	isMember := map[string]bool{}
	for _, m := range g.Members {
		isMember[m.file.Name] = true
	}
	if isUsed, err := g.Store.isUsed(g.Name, func(name string) bool { return isMember[name] }); isUsed || err != nil {
		return false, err
	}
	// Another update may be writing the same files. Whichever writes last looks again, and finds or makes them consistent.
	const mostRounds = 10
	for range mostRounds {
		r := &repacking{Keeper: k, Group: g, ctx: ctx, workers: workers, codec: codec}
		err := r.run()
		isChanged = isChanged || r.hasWritten.Load()
		if err != nil || !r.hasWritten.Load() || k.DryRun {
			return isChanged, err
		}
		g.Members = slices.Clone(g.Members)
		for i := range g.Members {
			g.Members[i].changed = nil // the copies have followed
		}
	}
	return isChanged, nil
}

// A repacking is one round of Repack.
type repacking struct {
	Keeper
	Group
	ctx        context.Context
	workers    *parallel.Pool
	codec      *Codec
	hasWritten atomic.Bool
}

func (r *repacking) run() error {
	held, old, err := r.read(r.codec)
	if err != nil || held != nil && r.OnlyNew {
		return err
	}
	chosen := r.codec.chooseCopies(old, r.Members)
	if text := chosen.text(r.Owner); !holds(held, text) {
		// A file that is not yet in its final form first takes one that is right under both the old copies and the new.
		lasting := &Copies{byID: maps.Clone(chosen.byID), path: chosen.path}
		maps.DeleteFunc(lasting.byID, func(id string, c objectCopy) bool {
			return !c.isSame(old.byID[id])
		})
		if err := r.writeMembers(lasting, chosen); err != nil {
			return err
		}
		if err := r.write(r.Name, text); err != nil {
			return err
		}
	}
	return r.writeMembers(chosen)
}

// read returns the file of copies as it is now, or nil. Its error is for a file that must not be replaced.
func (g Group) read(codec *Codec) (*source.File, *Copies, error) {
	held, err := g.Store.Read(g.Name)
	if held == nil {
		return nil, &Copies{path: g.Store.Path(g.Name)}, err
	}
	return held, codec.parseCopies(held), ReadHeader(held.Text).Check(held)
}

// writeMembers writes each file against the first of some copies, unless it is already written against one of them.
func (r *repacking) writeMembers(copies ...*Copies) error {
	errs := make([]error, len(r.Members))
	ended := r.workers.Each(r.ctx, len(r.Members), func(i int) { errs[i] = r.writeMember(r.Members[i], copies) })
	return cmp.Or(append(errs, ended)...)
}

func (r *repacking) writeMember(m Member, copies []*Copies) error {
	held, err := r.Store.Read(m.file.Name)
	if err != nil || slices.ContainsFunc(copies, func(c *Copies) bool { return holds(held, r.codec.compactText(m.snapshot, c)) }) {
		return err
	}
	if held != nil {
		if err := m.file.CheckOwner(held); err != nil {
			return err
		}
	}
	return r.write(m.file.Name, r.codec.compactText(m.snapshot, copies[0]))
}

func (r *repacking) write(name, text string) error {
	r.hasWritten.Store(true)
	if r.DryRun {
		return nil
	}
	return r.Store.Write(name, text)
}

// Seed creates a file of copies before any snapshot uses it. It calls members only if there is no such file.
func (g Group) Seed(codec *Codec, members func() ([]Member, error)) error {
	held, none, err := g.read(codec)
	if held != nil || err != nil {
		return nil // a file that cannot be used is reported where it is needed
	}
	if isUsed, err := g.Store.isUsed(g.Name, func(string) bool { return false }); isUsed || err != nil {
		return err
	}
	all, err := members()
	if err != nil || len(all) == 0 {
		return err
	}
	return g.Store.Write(g.Name, codec.chooseCopies(none, all).text(g.Owner))
}

// PruneCopies deals with a file of copies once the only snapshots that use it are leaving. Its state is "" for a file
// that stays, or is not there.
func (k Keeper) PruneCopies(file File, isLeaving func(name string) bool) (result.SnapshotState, error) {
	header, err := file.Store.header(file.Name)
	if err != nil || !header.isKnown() {
		return "", err
	}
	// A review may accept this removal, and refuse that of a snapshot.
	leaves := func(name string) bool {
		return isLeaving(name) && (k.MayChange(file.Store.Path(name)) || !k.mayReplace(file))
	}
	if isUsed, err := file.Store.isUsed(file.Name, leaves); isUsed || err != nil {
		return "", err
	}
	pruned, err := k.Prune(file, "")
	return pruned.State, err
}
