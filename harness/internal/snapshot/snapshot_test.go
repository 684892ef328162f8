package snapshot

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/snapshot/diff"
	"github.com/chartrig/chartrig/harness/internal/source"
)

var pieces = []string{
	"", " ", "\n", "\t", "\r", "a", "name", "on", "No", "~", "null", "1", "0755", "1.10", "1e3", "1.2.3", "500m", "1:30", "2001-02-03", ".inf", "0x1f",
	":", ": ", " #", "-", "- ", "---", "...", "<<", "=", "|", ">", "'", `"`, `\`, "{", "[", "*", "&", "!", "%", "@", "é", "\u00a0", "\u0085", "\u2028", "\ufeff", "\x1b", "\x00", "😀",
	"Y", "NULL", "True", "0o7", "0b1", "1_0", "+1", "-.5", ".NaN", "12e03", "1:2:3", "2001-02-03T04:05:06Z", "1Gi", "5%", "0", "e", ".", "_", "/", "?", "? ", ",", "]", "}", "`", "#",
	"\r\n", "\n\n", "\n ", "\n---\n", "\n...\n", "\n<<<<<<< a\n", "\n# chartrig snapshot, format 9\n", "\u2029", "\u200b", "\ufffd", "\ufffe", "\x7f", "e\u0301", "!!binary ",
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
		return []any{nil, true, false, json.Number("0"), json.Number("-1.5"), json.Number("1e+21"), json.Number("9007199254740993"),
			json.Number("18446744073709551615"), json.Number("1e-7"), json.Number("100000000000000000000")}[random.IntN(10)]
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

func checkCanonical(t *testing.T, data any) {
	t.Helper()
	text := Canonical(data)
	parts := manifest.Split(text)
	if len(parts) != 1 || strings.Contains(text, " \n") {
		t.Fatalf("%#v splits, or has spaces that an editor would trim:\n%s", data, text)
	}
	back := manifest.ParseWhole(parts[0].Text)
	if !reflect.DeepEqual(back.Data, data) || Canonical(back.Data) != text {
		t.Fatalf("%#v reads back as %#v (%v) from:\n%s", data, back.Data, back.Err, text)
	}
}

func TestCanonicalFormKeepsMeaningAndIsIdempotent(t *testing.T) {
	checkCanonical(t, map[string]any{strings.Repeat("long", 300): []any{"a\nb"}, strings.Repeat("é", 600): map[string]any{"a": "b"}})
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		checkCanonical(t, map[string]any{randomText(random): randomData(random, 3)})
	}
}

func TestSpellingsOfOneNumberAreOneText(t *testing.T) {
	for _, spellings := range [][]string{{"0", "-0", "0.0", "-0.0"}, {"1000000", "1e6", "1_000_000", "1000000.0", "0xF4240"}, {"1e21", "1000000000000000000000"}} {
		for _, spelling := range spellings {
			data := manifest.Parse("a: " + spelling).Data
			if checkCanonical(t, data); Canonical(data) != Canonical(manifest.Parse("a: "+spellings[0]).Data) {
				t.Errorf("%s is not %s", spelling, spellings[0])
			}
		}
	}
}

// randomObject draws from few choices, so that identities and the names of list items often repeat.
func randomObject(random *rand.Rand) any {
	pick := func(choices ...any) any { return choices[random.IntN(len(choices))] }
	items := []any{}
	for range random.IntN(5) {
		field, _ := pick("name", "name", "port", "key").(string)
		item := map[string]any{field: pick("a", "b", "1", json.Number("1"), true, "true", nil), "v": pick(nil, "", []any{}, map[string]any{}, randomData(random, 2))}
		items = append(items, pick(item, item, item, item, item, "a", nil, []any{item}))
	}
	return map[string]any{
		"apiVersion": pick("v1", "g/v1", "g/v2"), "kind": pick("A", "B"), "items": items,
		"metadata": map[string]any{"name": pick("a", "b"), "namespace": pick("", "n")},
	}
}

// edited copies data, and now and then swaps, repeats, drops or replaces a part, which may change nothing.
func edited(random *rand.Rand, data any) any {
	const rarity = 60
	switch data := data.(type) {
	case map[string]any:
		table := map[string]any{}
		for _, key := range slices.Sorted(maps.Keys(data)) {
			if random.IntN(4*rarity) > 0 {
				table[key] = edited(random, data[key])
			}
		}
		return table
	case []any:
		list := []any{}
		for _, item := range data {
			for range max(1-random.IntN(rarity), 0) + min(random.IntN(rarity), 1) {
				list = append(list, edited(random, item))
			}
		}
		if random.IntN(6) == 0 {
			random.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
		}
		return list
	}
	if random.IntN(rarity) == 0 {
		return randomData(random, 0)
	}
	return data
}

// sameObjects compares two lists without their order, and without the canonical form or the diff.
func sameObjects(a, b []any) bool {
	b = slices.Clone(b)
	for _, data := range a {
		i := slices.IndexFunc(b, func(other any) bool { return reflect.DeepEqual(data, other) })
		if i < 0 {
			return false
		}
		b = slices.Delete(b, i, i+1)
	}
	return len(b) == 0
}

func noCopies() *Copies { return &Copies{} }

func snapshotOf(objects []any) *Snapshot {
	var entries []Entry
	for _, data := range objects {
		entries = append(entries, Entry{Document: &manifest.Document{Data: data}})
	}
	return new(Codec).New("owner", entries)
}

func TestDiffIsEmptyExactlyForEqualObjects(t *testing.T) {
	random, verdicts := rand.New(rand.NewPCG(3, 4)), map[bool]int{}
	for range 6000 {
		before := []any{}
		for range 1 + random.IntN(3) {
			before = append(before, randomObject(random))
		}
		after, _ := edited(random, before).([]any)
		stored, err := new(Codec).Parse(&source.File{Text: snapshotOf(before).Text()}, noCopies)
		if err != nil {
			t.Fatal(err)
		}
		current, equal := snapshotOf(after), sameObjects(before, after)
		changes := diff.Documents(stored.Documents(), current.Documents())
		if verdicts[equal]++; (len(changes) == 0) != equal || stored.Equal(current) != equal {
			t.Fatalf("%#v against %#v gives %v", before, after, changes)
		}
		for _, change := range changes {
			if change.Document == nil {
				continue
			}
			if found, exists := change.Path.Get(change.Document.Data); !exists || change.Action == diff.Changed && !reflect.DeepEqual(found, change.After) {
				t.Fatalf("%+v does not lie in %#v", change, change.Document.Data)
			}
		}
	}
	if min(verdicts[true], verdicts[false]) < 1000 {
		t.Errorf("the pairs are one-sided: %v", verdicts)
	}
}

// FuzzSnapshot reads a stored file. What reads is written and read again unchanged, and differs from another
// snapshot exactly when a diff says so.
func FuzzSnapshot(f *testing.F) {
	const header = "# chartrig snapshot, format 1, owner \"a\"\n"
	const other = "---\nkind: A\nenv:\n- {name: a, v: 1.5}\n- {name: b, v: [x, \"on\"]}\ntext: |\n  a\n   b\n---\n{kind: B, 1: ~}\n"
	for _, seed := range []string{header + other, "<<<<<<< a\n" + header + "=======\n", "# chartrig snapshot, format 2\n", header + "a: -0.0\n--- x\n"} {
		f.Add(seed)
	}
	fixed, err := new(Codec).Parse(&source.File{Text: header + other}, noCopies)
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, text := range []string{text, header + text} {
			s, err := new(Codec).Parse(&source.File{Text: text}, noCopies)
			if err != nil {
				continue
			}
			back, err := new(Codec).Parse(&source.File{Text: s.Text()}, noCopies)
			if err != nil || back.Text() != s.Text() || len(diff.Documents(s.Documents(), back.Documents())) > 0 {
				t.Fatalf("%q does not read back as it was written (%v)", s.Text(), err)
			}
			if changes := diff.Documents(fixed.Documents(), s.Documents()); (len(changes) == 0) != fixed.Equal(s) {
				t.Fatalf("%q gives the changes %v", text, changes)
			}
		}
	})
}

func TestHasIsEqualityOfBytes(t *testing.T) {
	store, random := Store{Folder: t.TempDir()}, rand.New(rand.NewPCG(8, 9))
	for range 60 {
		var parts []string
		for range random.IntN(5) {
			parts = append(parts, strings.Repeat(randomText(random), random.IntN(20000)))
		}
		text := strings.Join(parts, "") + "."
		parts = append(parts, ".")
		at := random.IntN(len(text))
		for _, stored := range []string{text, text[:at], text + " ", text[:at] + "\xff" + text[at+1:]} {
			if err := os.WriteFile(store.Path("a"), []byte(stored), 0o666); err != nil {
				t.Fatal(err)
			}
			if got := store.has("a", parts); got != (stored == text) {
				t.Fatalf("got %v for %d of %d bytes, changed at %d", got, len(stored), len(text), at)
			}
		}
	}
}
