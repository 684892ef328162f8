package safefile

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

func TestAWriteStaysInsideItsFolder(t *testing.T) {
	outside, folder := t.TempDir(), Folder{Path: t.TempDir()}
	if err := os.Symlink(outside, filepath.Join(folder.Path, "link")); err != nil {
		t.Skip("no symbolic links here:", err)
	}
	for _, name := range []string{"link/a.yaml", "../" + filepath.Base(outside) + "/a.yaml"} {
		if folder.Write(name, "text") == nil {
			t.Errorf("%s was written", name)
		}
	}
	if entries, _ := os.ReadDir(outside); len(entries) > 0 {
		t.Errorf("%v appeared outside the folder", entries)
	}
}

func TestReadersNeverSeeHalfAWrite(t *testing.T) {
	folder, texts := Folder{Path: t.TempDir()}, []string{strings.Repeat("a", 1<<18), strings.Repeat("b", 1<<17)}
	done := make(chan error)
	go func() {
		var err error
		for i := 0; i < 20 && err == nil; i++ {
			err = folder.Write("chart/case.yaml", texts[i%2])
		}
		done <- err
	}()
	for {
		if text, err := os.ReadFile(filepath.Join(folder.Path, "chart/case.yaml")); err == nil && !slices.Contains(texts, string(text)) {
			t.Errorf("read %d bytes of a write under way", len(text))
		}
		select {
		case err := <-done:
			if entries, _ := os.ReadDir(filepath.Join(folder.Path, "chart")); err != nil || len(entries) != 1 {
				t.Fatalf("got %v and the files %v", err, entries)
			}
			return
		default:
		}
	}
}

// One writer's tidying and pruning take away the other's temporary file and its empty folder.
func TestWritersDoNotFailEachOther(t *testing.T) {
	folder := Folder{Path: t.TempDir()}
	var group sync.WaitGroup
	for _, name := range []string{"chart/deep/a.yaml", "chart/deep/b.yaml"} {
		group.Go(func() {
			for range 15 {
				if err := folder.Write(name, name); err != nil {
					t.Error(err)
				} else if text, _ := os.ReadFile(filepath.Join(folder.Path, name)); string(text) != name {
					t.Errorf("%s holds %q", name, text)
				}
				if err := folder.Remove(name); err != nil {
					t.Error(err)
				}
				folder.Tidy()
			}
		})
	}
	group.Wait()
}

func TestRespell(t *testing.T) {
	folder := Folder{Path: t.TempDir()}
	if err := cmp.Or(folder.Write("app/CI/Tls.yaml", "kept"), folder.Respell("app/CI/Tls.yaml", "app/ci/tls.yaml")); err != nil {
		t.Fatal(err)
	}
	if names, _ := fs.Glob(os.DirFS(folder.Path), "*/*/*"); !slices.Equal(names, []string{"app/ci/tls.yaml"}) {
		t.Errorf("got %q", names)
	}
}

func TestWriteCreatesTheFoldersAboveAFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "new", "deep", "report.json")
	if err := cmp.Or(Write(file, "older"), Write(file, "new")); err != nil {
		t.Fatal(err)
	}
	if text, err := os.ReadFile(file); string(text) != "new" {
		t.Errorf("got %q, %v", text, err)
	}
}
