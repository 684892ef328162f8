package snapshot

import (
	"strings"

	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/snapshot/diff"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A Keeper holds stored files against what they should be and, in an update, makes them so.
type Keeper struct {
	// MayChange says whether the file at a path may be written or removed.
	MayChange func(path string) bool
	// OnlyNew creates files, and changes or removes none. DryRun reports as an update would, and writes nothing.
	OnlyNew, DryRun bool
}

// A File is one snapshot's place in a store.
type File struct {
	Store Store
	Name  string
	// CheckOwner says why what is stored there must not be replaced.
	CheckOwner func(*source.File) error
}

// Path is where the file lies.
func (f File) Path() string { return f.Store.Path(f.Name) }

// A Comparison says how a file stands to what it should hold, and what differed. After an error it is empty.
type Comparison struct {
	State   result.SnapshotState
	Changes []diff.Change
}

// Reconcile compares a file with the snapshot that it should hold.
func (k Keeper) Reconcile(codec *Codec, file File, current *Snapshot) (Comparison, error) {
	text := current.Text()
	write := func() error { return file.Store.Write(file.Name, text) }
	held, err := file.Store.Read(file.Name)
	switch {
	case err != nil:
		return Comparison{}, err
	case held == nil && !k.MayChange(file.Path()):
		return Comparison{State: result.SnapshotMissing}, nil
	case held == nil:
		return k.change(Comparison{State: result.SnapshotCreated}, write)
	case held.Text == text || strings.ReplaceAll(held.Text, "\r\n", "\n") == text:
		return Comparison{State: result.SnapshotMatches}, nil
	}
	var changes []diff.Change
	stored, damage := codec.Parse(held)
	if damage == nil && !stored.Equal(current) {
		changes = diff.Documents(stored.Documents(), current.Documents())
	}
	switch {
	case k.mayReplace(file):
		if err := file.CheckOwner(held); err != nil {
			return Comparison{}, err
		}
		return k.change(Comparison{result.SnapshotUpdated, changes}, write)
	case damage != nil:
		return Comparison{}, damage
	case !stored.Equal(current):
		return Comparison{result.SnapshotDiffers, changes}, nil
	}
	return Comparison{State: result.SnapshotMatches}, nil
}

// ReconcileEmpty is Reconcile for a file that has nothing to hold, and so should not exist.
func (k Keeper) ReconcileEmpty(codec *Codec, file File) (Comparison, error) {
	held, err := file.Store.Read(file.Name)
	if err != nil {
		return Comparison{}, err
	}
	if held == nil {
		return Comparison{State: result.SnapshotMatches}, nil
	}
	var changes []diff.Change
	stored, damage := codec.Parse(held)
	if damage == nil {
		changes = diff.Documents(stored.Documents(), nil)
	}
	switch {
	case damage == nil && len(changes) == 0:
		return Comparison{State: result.SnapshotMatches}, nil
	case k.mayReplace(file):
		if err := file.CheckOwner(held); err != nil {
			return Comparison{}, err
		}
		return k.change(Comparison{result.SnapshotRemoved, changes}, func() error { return file.Store.Remove(file.Name) })
	case damage != nil:
		return Comparison{}, damage
	}
	return Comparison{result.SnapshotDiffers, changes}, nil
}

// Prune deals with a file that no case makes any more. Where the file system ignores letter case, a case may reach
// it under another spelling, and it is renamed to that and not removed.
func (k Keeper) Prune(file File, otherSpelling string) (Comparison, error) {
	if !k.mayReplace(file) {
		return Comparison{State: result.SnapshotOrphaned}, nil
	}
	return k.change(Comparison{State: result.SnapshotRemoved}, func() error {
		if otherSpelling != "" {
			return file.Store.Respell(file.Name, otherSpelling)
		}
		return file.Store.Remove(file.Name)
	})
}

func (k Keeper) mayReplace(file File) bool { return k.MayChange(file.Path()) && !k.OnlyNew }

func (k Keeper) change(done Comparison, act func() error) (Comparison, error) {
	if k.DryRun {
		return done, nil
	}
	if err := act(); err != nil {
		return Comparison{}, err
	}
	return done, nil
}
