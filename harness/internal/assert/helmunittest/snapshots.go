package helmunittest

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/chartrig/chartrig/harness/internal/assert"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/snapshot"
	"github.com/chartrig/chartrig/harness/internal/source"
)

const snapshotFolder = "__snapshot__"

// SnapshotPath is the file that holds the snapshots of a suite file, or of the suite in it that has an id.
func SnapshotPath(suiteFile, id string) string {
	name := filepath.Base(suiteFile)
	if id != "" {
		name += "_" + strings.NewReplacer("/", "_", "\\", "_").Replace(id)
	}
	return filepath.Join(filepath.Dir(suiteFile), snapshotFolder, name+".snap")
}

// An Entry is the place of one test's snapshots.
type Entry struct {
	File, Key string
	// Checkout is as in a snapshot.Store.
	Checkout string
	// keys, if known, are all that belong in the file.
	keys map[string]bool
}

// Snapshots holds the .snap files of a run. Its zero value never writes, and it is safe for concurrent use.
type Snapshots struct {
	// Create stores the snapshots that are missing. Update also replaces those that differ, and drops those of
	// tests that are gone.
	Create, Update bool
	// DryRun makes Write only say what it would do. Only, if not nil, lists the files that Update applies to.
	DryRun bool
	Only   []string

	mu    sync.Mutex
	files map[string]*snapshotFile
}

// numbered holds a test's snapshots, counted from 1.
type numbered = map[int]string

type snapshotFile struct {
	store snapshot.Store
	err   error
	// stored is what the run found, recorded what its tests gave, and written what the disk holds now.
	stored, recorded, written map[string]numbered
	keys                      map[string]bool
	// ofSecret holds the tests that store a piece of a Secret's data.
	ofSecret map[string]bool
}

func (s *Snapshots) open(e Entry) *snapshotFile {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.files == nil {
		s.files = map[string]*snapshotFile{}
	}
	if s.files[e.File] == nil {
		f := &snapshotFile{store: snapshot.Store{Folder: filepath.Dir(e.File), Checkout: e.Checkout}, recorded: map[string]numbered{}, keys: e.keys, ofSecret: map[string]bool{}}
		if s.Update && !s.DryRun {
			f.store.Tidy()
		}
		f.stored, f.err = readSnapshots(e.File)
		s.files[e.File], f.written = f, f.stored
	}
	return s.files[e.File]
}

func readSnapshots(path string) (map[string]numbered, error) {
	file, err := source.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if !strings.HasSuffix(file.Text, "\n") {
		file.Text += "\n" // it belongs to the last value
	}
	stored, fault := readAs[map[string]numbered](file)
	if fault != nil {
		return nil, fault
	}
	return stored, nil
}

// Check runs assertions on a render, with the snapshots of an entry at hand.
func (s *Snapshots) Check(e Entry, asserts []*assert.Assertion, r *assert.Render) []assert.Verdict {
	var file *snapshotFile
	if s.Update && e.keys != nil || slices.ContainsFunc(asserts, (*assert.Assertion).UsesSnapshot) {
		file = s.open(e)
	}
	current := numbered{}
	r.Snapshot = func(text string) (string, error) {
		number := len(current) + 1
		stored, exists := file.stored[e.Key][number]
		switch current[number] = text; {
		case file.err != nil:
			return "", file.err
		case exists && !s.updates(e.File):
			current[number] = stored
		case !s.updates(e.File) && !s.Create:
			return "", errors.New("there is no snapshot of it in " + filepath.ToSlash(e.File) + "; store one with -u")
		}
		return current[number], nil
	}
	verdicts, last, sound := make([]assert.Verdict, len(asserts)), -1, true
	for i, a := range asserts {
		if verdicts[i] = a.Check(r); a.UsesSnapshot() {
			last, sound = i, sound && len(verdicts[i].Failures) == 0
		}
	}
	// A test that did not get through its snapshots keeps the old ones.
	if last < 0 || !sound {
		return verdicts
	}
	if err := s.record(file, e, current, slices.ContainsFunc(asserts, r.StoresSecretData)); err != nil {
		verdicts[last].Failures = []assert.Failure{asserts[last].Failf("%v", err)}
	}
	return verdicts
}

func (s *Snapshots) record(file *snapshotFile, e Entry, current numbered, ofSecret bool) error {
	key := e.Key
	s.mu.Lock()
	defer s.mu.Unlock()
	if stored := len(file.stored[key]); stored > len(current) && !s.updates(e.File) {
		return fmt.Errorf("the test has %d stored snapshots, but the render gives only %d; accept that with -u", stored, len(current))
	}
	if other, taken := file.recorded[key]; taken && !maps.Equal(other, current) {
		return errors.New("another test in the file has the same name, and so the same snapshots; rename one")
	}
	file.recorded[key], file.ofSecret[key] = current, ofSecret
	return nil
}

// Write stores what has changed since it was last called, and says which files that were.
func (s *Snapshots) Write() (changed []Written, errs []error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, path := range slices.Sorted(maps.Keys(s.files)) {
		f, wanted := s.files[path], map[string]numbered{}
		maps.Copy(wanted, f.stored)
		maps.Copy(wanted, f.recorded)
		maps.DeleteFunc(wanted, func(key string, texts numbered) bool {
			return len(texts) == 0 || s.Update && f.keys != nil && !f.keys[key]
		})
		if f.err != nil || !s.updates(path) && !s.Create || maps.EqualFunc(wanted, f.written, maps.Equal) {
			continue
		}
		state, err := s.write(f.store, path, wanted)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		if len(f.written) == 0 {
			state = result.SnapshotCreated
		}
		changed, f.written = append(changed, Written{path, state, f.edits(wanted)}), wanted
	}
	return changed, errs
}

func writeSnapshots(store snapshot.Store, path string, snapshots map[string]numbered) (result.SnapshotState, error) {
	if len(snapshots) == 0 {
		return result.SnapshotRemoved, store.Remove(filepath.Base(path))
	}
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := encoder.Encode(snapshots); err != nil {
		return "", source.PathError(path, err)
	}
	return result.SnapshotUpdated, store.Write(filepath.Base(path), text.String())
}
