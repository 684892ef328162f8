package snapshot

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/snapshot/delta"
	"github.com/chartrig/chartrig/harness/internal/snapshot/diff"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/testchart"
)

// mutated is edited, more often, and also within texts and with new keys and items.
func mutated(random *rand.Rand, data any) any {
	if random.IntN(25) == 0 {
		return randomData(random, 2)
	}
	switch data := data.(type) {
	case map[string]any:
		table := map[string]any{}
		for _, key := range slices.Sorted(maps.Keys(data)) {
			if random.IntN(12) > 0 {
				table[key] = mutated(random, data[key])
			}
		}
		if random.IntN(6) == 0 {
			table[randomText(random)] = randomData(random, 1)
		}
		return table
	case []any:
		list := []any{}
		for _, item := range data {
			for range []int{0, 1, 1, 1, 1, 1, 2}[random.IntN(7)] {
				list = slices.Insert(list, max(len(list)-random.IntN(12)/11, 0), mutated(random, item))
			}
		}
		return list
	case string:
		lines := strings.Split(data, "\n")
		if at := random.IntN(3 * len(lines)); at < len(lines) {
			lines = slices.Replace(lines, at, at+random.IntN(2), randomLines(random, 3)...)
		}
		return strings.Join(lines, "\n")
	}
	return data
}

func randomLines(random *rand.Rand, most int) (lines []string) {
	for range random.IntN(most) {
		lines = append(lines, []string{"", "a", "b", "fi", " ", "- a", randomText(random)}[random.IntN(7)])
	}
	return lines
}

func randomBase(random *rand.Rand) any {
	object := manifest.Map(randomObject(random))
	object["text"], object["data"] = strings.Join(randomLines(random, 20), "\n"), randomData(random, 3)
	object["args"] = []any{"a", "b", "a", json.Number("1"), "1", nil}[random.IntN(6):]
	return object
}

func TestADeltaLosesNothing(t *testing.T) {
	random, verbs := rand.New(rand.NewPCG(5, 6)), map[string]int{}
	for range 10000 {
		base := randomBase(random)
		target := mutated(random, base)
		changes := delta.Between(base, target).Data()
		for verb := range changes {
			verbs[verb]++
		}
		var codec Codec
		copies := &Copies{byID: map[string]objectCopy{"A/a": {text: Canonical(base)}}}
		e, err := codec.parseItem(manifest.ParseWhole(Canonical(map[string]any{"A/a": changes})).Data, copies)
		if err != nil || !reflect.DeepEqual(e.Document.Data, target) {
			t.Fatalf("%v: the delta\n%sdoes not turn\n%sinto\n%s", err, Canonical(changes), Canonical(base), Canonical(target))
		}
	}
	if len(verbs) != 5 || slices.Min(slices.Collect(maps.Values(verbs))) < 1000 {
		t.Errorf("the deltas are one-sided: %v", verbs)
	}
}

// A history is a chart whose cases change, with its snapshots in a store.
type history struct {
	*testing.T
	random *rand.Rand
	store  Store
	// shared holds the objects that the cases start from, and rendered what each case gives.
	shared   []any
	rendered map[string][]any
	// accepted holds what each stored snapshot should mean.
	accepted map[string]*Snapshot
	// writesLeft counts down to a write that fails, as if the update were killed there.
	writesLeft int
}

func newHistory(t *testing.T, seed uint64) *history {
	h := &history{T: t, random: rand.New(rand.NewPCG(seed, 7)), store: Store{Folder: t.TempDir()}, rendered: map[string][]any{}, accepted: map[string]*Snapshot{}}
	for range 4 {
		h.shared = append(h.shared, randomBase(h.random))
	}
	return h
}

func (h *history) renderAnew(name string) {
	h.rendered[name] = nil
	for _, object := range h.shared {
		switch h.random.IntN(4) {
		case 0:
		case 1:
			h.rendered[name] = append(h.rendered[name], mutated(h.random, object))
		default:
			h.rendered[name] = append(h.rendered[name], object)
		}
	}
}

var errKilled = errors.New("killed")

func (h *history) file(name string) File {
	return File{Store: h.store, Name: "app/" + name + ".yaml", Layout: Compact, CheckOwner: func(*source.File) error {
		if h.writesLeft--; h.writesLeft == 0 {
			return errKilled
		}
		return nil
	}}
}

func (h *history) names() []string { return slices.Sorted(maps.Keys(h.rendered)) }

// update stores some cases, and is killed at one of the writes that follow them if killAt is not 0.
func (h *history) update(names []string, killAt int) {
	keeper, codec := Keeper{MayChange: func(string) bool { return true }}, &Codec{}
	group := Group{Store: h.store, Name: "app/_objects.yaml", Owner: "app"}
	h.writesLeft = 0
	for _, name := range names {
		h.accepted[name] = snapshotOf(h.rendered[name])
		found, err := keeper.Reconcile(codec, h.file(name), h.accepted[name])
		testchart.WantError(h.T, err, "")
		group.Members = append(group.Members, NewMember(h.file(name), h.accepted[name], found))
	}
	h.writesLeft = killAt
	ctx, kill := context.WithCancel(h.Context())
	defer kill()
	for i, m := range group.Members {
		group.Members[i].file.CheckOwner = func(held *source.File) error {
			err := m.file.CheckOwner(held)
			if err != nil {
				kill()
			}
			return err
		}
	}
	if _, err := keeper.Repack(ctx, nil, codec, group); err != nil && !errors.Is(err, errKilled) {
		h.Fatal(err)
	}
}

func (h *history) files() map[string]string {
	files := map[string]string{}
	for _, entry := range testchart.Must(os.ReadDir(h.store.Path("app"))) {
		files[strings.TrimSuffix(entry.Name(), ".yaml")] = testchart.Must(h.store.Read("app/" + entry.Name())).Text
	}
	return files
}

// check holds each case against its compact snapshot, and against what the whole layout would say.
func (h *history) check(step string) {
	for name, accepted := range h.accepted {
		current := snapshotOf(h.rendered[name])
		found, err := Keeper{MayChange: func(string) bool { return false }}.Reconcile(&Codec{}, h.file(name), current)
		whole := testchart.Must(new(Codec).Parse(&source.File{Text: accepted.Text()}, noCopies))
		want := diff.Documents(whole.Documents(), current.Documents())
		if err != nil || (found.State == result.SnapshotMatches) != (len(want) == 0) || !reflect.DeepEqual(found.Changes, want) {
			h.Fatalf("after %s, %s gives %v and %+v, want %+v", step, name, err, found, want)
		}
		if stored, err := h.file(name).Parse(&Codec{}, testchart.Must(h.store.Read(h.file(name).Name))); err != nil || stored.Text() != accepted.Text() {
			h.Fatalf("after %s, %s no longer means what was accepted (%v)", step, name, err)
		}
	}
}

// wantStill runs a whole update that must leave the files of the cases which were there alone.
func (h *history) wantStill(step string, change func()) {
	h.update(h.names(), 0)
	before := h.files()
	change()
	h.update(h.names(), 0)
	for name, text := range h.files() {
		if old, existed := before[name]; existed && text != old && (name != "_objects" || step == "nothing") {
			h.Fatalf("%s turns %s from\n%sinto\n%s", step, name, old, text)
		}
	}
}

func TestCompactSnapshotsSayWhatWholeOnesDo(t *testing.T) {
	seeds := uint64(30)
	if testing.Short() {
		seeds = 3
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			h := newHistory(t, seed)
			for _, name := range []string{"m", "n", "o", DefaultsName}[:3+seed%2] {
				h.renderAnew(name)
			}
			h.update(h.names(), 0)
			for round := range 25 {
				h.check(h.step(round))
			}
		})
	}
}

// step does one thing that a maintainer might, and names it.
func (h *history) step(round int) string {
	one := h.names()[h.random.IntN(len(h.rendered))]
	steps := map[string]func(string){
		"an edit to one case": func(string) { h.renderAnew(one) },
		"an edit to all cases": func(string) {
			h.shared[0] = randomBase(h.random)
			h.shared[1] = mutated(h.random, h.shared[1])
			for _, name := range h.names() {
				h.renderAnew(name)
			}
		},
		"a whole update":    func(string) { h.update(h.names(), 0) },
		"a killed update":   func(string) { h.update(h.names(), 1+h.random.IntN(2*len(h.rendered))) },
		"a filtered update": func(string) { h.update([]string{one}, 0) },
		"nothing":           func(step string) { h.wantStill(step, func() {}) },
		"a new case": func(step string) {
			h.wantStill(step, func() { h.renderAnew(fmt.Sprintf("%c%d", 'a'+h.random.IntN(26), round)) })
		},
		"a removed case": func(step string) {
			h.wantStill(step, func() {
				if len(h.rendered) > 1 {
					delete(h.rendered, one)
					delete(h.accepted, one)
					testchart.WantError(h.T, h.store.Remove(h.file(one).Name), "")
				}
			})
		},
	}
	name := slices.Sorted(maps.Keys(steps))[h.random.IntN(len(steps))]
	steps[name](name)
	return name
}

// FuzzCompactSnapshot reads a case's file and its copies. What reads is written against those copies, and read again
// unchanged.
func FuzzCompactSnapshot(f *testing.F) {
	const header = "# chartrig snapshot, format 2, owner \"a\"\n"
	const copies = "---\n# Source: a.yaml\napiVersion: v1\nkind: A\nmetadata:\n  name: a\nenv: [{name: a, v: 1}]\ntext: \"a\\nb\\nc\"\n---\n{kind: B}\n"
	for _, list := range []string{
		"[]", "- A/a\n- B/(no name)", "- C/c: {source: c.yaml, whole: {kind: C}}", "- A/a: {set: {'env[a].v': 2}, remove: [kind], add: {.: {b: 1}}}",
		"- A/a: {items: {env: [after: a, add: 1]}, lines: {text: \"= a\\n+ x\\n- c\"}}", "- A/a: {set: {.: null}}",
	} {
		f.Add(list, copies)
	}
	f.Fuzz(func(t *testing.T, list, copies string) {
		var codec Codec
		held := codec.parseCopies(&source.File{Text: header + copies})
		s, err := codec.Parse(&source.File{Text: header + list}, func() *Copies { return held })
		if err != nil {
			return
		}
		text := codec.compactText(s, held)
		if back, err := new(Codec).Parse(&source.File{Text: text}, func() *Copies { return held }); err != nil || !back.Equal(s) {
			t.Fatalf("%q does not read back as it was written (%v)", text, err)
		}
	})
}
