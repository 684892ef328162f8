package snapshot

import (
	"cmp"
	"os"
	"path/filepath"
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
	// Layout is the one that an update gives the file. With none, the file keeps its own, and a new file has NewLayout.
	Layout, NewLayout Layout
}

// FileAt places a file that is known only by its path. Its chart's folder is the nearest that has copies for it.
func FileAt(path string) File {
	copies := filepath.Base(CopiesName("chart/" + filepath.Base(path)))
	folder, found := source.FindAbove(filepath.Dir(path), func(folder string) bool {
		_, err := os.Stat(filepath.Join(folder, copies))
		return err == nil
	})
	if !found {
		folder = filepath.Dir(path)
	}
	store := filepath.Join(folder, "..")
	return File{Store: Store{Folder: store}, Name: source.Relative(store, path)}
}

// Path is where the file lies.
func (f File) Path() string { return f.Store.Path(f.Name) }

// Parse reads a text as if it were the file's.
func (f File) Parse(codec *Codec, held *source.File) (*Snapshot, error) {
	return codec.Parse(held, func() *Copies { return codec.ReadCopies(f.Store, f.Name) })
}

// parts returns the text that the file should have, in pieces that the cases share.
func (f File) parts(codec *Codec, s *Snapshot, layout Layout) ([]string, error) {
	if layout == Whole {
		return s.wholeParts(), nil
	}
	copies := codec.ReadCopies(f.Store, f.Name)
	if copies.isForeign {
		return nil, copies.err
	}
	return []string{codec.compactText(s, copies)}, nil
}

// A Comparison says how a file stands to what it should hold, and what differed. After an error it is empty.
type Comparison struct {
	State   result.SnapshotState
	Changes []diff.Change
	// Layout is the one that the file has now, or would have if this were no dry run.
	Layout Layout
	// wasDamaged says that the changes are unknown.
	wasDamaged bool
}

// Reconcile compares a file with the snapshot that it should hold. It changes no other file, so a compact one is
// written against the copies as they are.
func (k Keeper) Reconcile(codec *Codec, file File, current *Snapshot) (Comparison, error) {
	layout := k.layoutOf(file)
	parts, err := file.parts(codec, current, layout)
	if err != nil {
		return Comparison{}, err
	}
	if file.Store.has(file.Name, parts) {
		return Comparison{State: result.SnapshotMatches, Layout: layout}, nil
	}
	text := strings.Join(parts, "")
	write := func() error { return file.Store.Write(file.Name, text) }
	held, err := file.Store.Read(file.Name)
	switch {
	case err != nil:
		return Comparison{}, err
	case held == nil && !k.MayChange(file.Path()):
		return Comparison{State: result.SnapshotMissing}, nil
	case held == nil:
		return k.change(Comparison{State: result.SnapshotCreated, Layout: layout}, write)
	case holds(held, text):
		return Comparison{State: result.SnapshotMatches, Layout: layout}, nil
	}
	var changes []diff.Change
	stored, damage := file.Parse(codec, held)
	if damage == nil && !stored.Equal(current) {
		changes = diff.Documents(stored.Documents(), current.Documents())
	}
	switch {
	case k.mayReplace(file):
		if err := file.CheckOwner(held); err != nil {
			return Comparison{}, err
		}
		return k.change(Comparison{result.SnapshotUpdated, changes, layout, damage != nil}, write)
	case damage != nil:
		return Comparison{}, damage
	case !stored.Equal(current):
		return Comparison{State: result.SnapshotDiffers, Changes: changes, Layout: layout}, nil
	}
	return Comparison{State: result.SnapshotMatches, Layout: layout}, nil
}

// layoutOf is the layout that a file has or, if it may be written, the one that it should have.
func (k Keeper) layoutOf(file File) Layout {
	header, _ := file.Store.header(file.Name) // reading the file reports a failure
	if header.isKnown() && (file.Layout == 0 || !k.mayReplace(file)) {
		return header.Format
	}
	return cmp.Or(file.Layout, file.NewLayout, Whole)
}

// holds reports whether there is a file, and it has a text with either kind of line ending.
func holds(file *source.File, text string) bool {
	return file != nil && (file.Text == text || unixText(file) == text)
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
	stored, damage := file.Parse(codec, held)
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
		return k.change(Comparison{State: result.SnapshotRemoved, Changes: changes}, func() error { return file.Store.Remove(file.Name) })
	case damage != nil:
		return Comparison{}, damage
	}
	return Comparison{State: result.SnapshotDiffers, Changes: changes}, nil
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
