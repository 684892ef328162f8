package snapshot

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/diff"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

var pieces = []string{
	"", " ", "\n", "\t", "\r", "a", "name", "on", "No", "~", "null", "1", "0755", "1.10", "1e3", "1.2.3", "500m", "1:30", "2001-02-03", ".inf", "0x1f",
	":", ": ", " #", "-", "- ", "---", "...", "<<", "=", "|", ">", "'", `"`, `\`, "{", "[", "*", "&", "!", "%", "@", "é", "\u00a0", "\u0085", "\u2028", "\ufeff", "\x1b", "\x00", "😀",
}

func randomText(random *rand.Rand) string {
	var text strings.Builder
	for range random.IntN(6) {
		text.WriteString(pieces[random.IntN(len(pieces))])
	}
	return text.String()
}

func randomData(random *rand.Rand, depth int) any {
	switch choice := random.IntN(8); {
	case choice == 0:
		return []any{nil, true, false, json.Number("0"), json.Number("-1.5"), json.Number("1e+21"), json.Number("9007199254740993")}[random.IntN(7)]
	case choice < 4 || depth == 0:
		return randomText(random)
	case choice < 6:
		list := []any{}
		for range random.IntN(4) {
			list = append(list, randomData(random, depth-1))
		}
		return list
	}
	table := map[string]any{}
	for range random.IntN(4) {
		table[randomText(random)] = randomData(random, depth-1)
	}
	return table
}

func TestCanonicalFormKeepsMeaning(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 20000 {
		data := map[string]any{"key": randomData(random, 3)}
		if i == 0 {
			data[strings.Repeat("long", 300)] = []any{"a\nb"}
		}
		text := Canonical(data)
		parts := manifest.Split(text)
		if len(parts) != 1 || strings.Contains(text, " \n") {
			t.Fatalf("%#v splits, or has spaces that an editor would trim:\n%s", data, text)
		}
		if back := manifest.Parse(parts[0].Text); !reflect.DeepEqual(back.Data, data) {
			t.Fatalf("%#v reads back as %#v (%v) from:\n%s", data, back.Data, back.Err, text)
		}
	}
}

func TestDiffIsEmptyExactlyForEqualData(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	document := func() *manifest.Document {
		items := []any{}
		for range random.IntN(4) {
			items = append(items, []any{"a", nil, map[string]any{"name": "1"}, map[string]any{"name": json.Number("1")}, map[string]any{"name": "b", "v": []any{}}, map[string]any{"name": "b", "v": map[string]any{}}}[random.IntN(6)])
		}
		return &manifest.Document{Data: map[string]any{"kind": "K", "items": items}}
	}
	for range 20000 {
		a, b := document(), document()
		if changes := diff.Documents([]*manifest.Document{a}, []*manifest.Document{b}); (len(changes) == 0) != reflect.DeepEqual(a.Data, b.Data) {
			t.Fatalf("%v against %v gives %v", a.Data, b.Data, changes)
		}
	}
}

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
