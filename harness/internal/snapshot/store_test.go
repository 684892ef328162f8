package snapshot

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

func TestStoreStaysInsideItsFolder(t *testing.T) {
	outside, store := t.TempDir(), Store{Folder: t.TempDir()}
	if err := os.Symlink(outside, store.Path("link")); err != nil {
		t.Skip("no symbolic links here:", err)
	}
	for _, name := range []string{"link/a.yaml", "../" + filepath.Base(outside) + "/a.yaml"} {
		if store.Write(name, "text") == nil {
			t.Errorf("%s was written", name)
		}
	}
	if entries, _ := os.ReadDir(outside); len(entries) > 0 {
		t.Errorf("%v appeared outside the store", entries)
	}
}

func TestReadersNeverSeeHalfAWrite(t *testing.T) {
	store, texts := Store{Folder: t.TempDir()}, []string{strings.Repeat("a", 1<<18), strings.Repeat("b", 1<<17)}
	done := make(chan error)
	go func() {
		var err error
		for i := 0; i < 20 && err == nil; i++ {
			err = store.Write("chart/case.yaml", texts[i%2])
		}
		done <- err
	}()
	for {
		if file, _ := store.Read("chart/case.yaml"); file != nil && file.Text != texts[0] && file.Text != texts[1] {
			t.Errorf("read %d bytes of a write under way", len(file.Text))
		}
		select {
		case err := <-done:
			if entries, _ := os.ReadDir(store.Path("chart")); err != nil || len(entries) != 1 {
				t.Fatalf("got %v and the files %v", err, entries)
			}
			return
		default:
		}
	}
}

// One writer's tidying and pruning take away the other's temporary file and its empty folder.
func TestWritersDoNotFailEachOther(t *testing.T) {
	store := Store{Folder: t.TempDir()}
	var group sync.WaitGroup
	for _, name := range []string{"chart/deep/a.yaml", "chart/deep/b.yaml"} {
		group.Go(func() {
			for range 15 {
				if err := store.Write(name, name); err != nil {
					t.Error(err)
				} else if file, _ := store.Read(name); file == nil || file.Text != name {
					t.Errorf("%s holds %v", name, file)
				}
				if err := store.Remove(name); err != nil {
					t.Error(err)
				}
				store.Tidy()
			}
		})
	}
	group.Wait()
}

func TestRespell(t *testing.T) {
	store := Store{Folder: t.TempDir()}
	if err := cmp.Or(store.Write("app/CI/Tls.yaml", "kept"), store.Respell("app/CI/Tls.yaml", "app/ci/tls.yaml")); err != nil {
		t.Fatal(err)
	}
	if names, _ := fs.Glob(os.DirFS(store.Folder), "*/*/*"); !slices.Equal(names, []string{"app/ci/tls.yaml"}) {
		t.Errorf("got %q", names)
	}
}
