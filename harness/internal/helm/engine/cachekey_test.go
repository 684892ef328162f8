package engine

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

// data draws from few texts that run into one another, and that look like the encoding's own bytes.
func (g generator) data(depth int) any {
	text := func() string {
		return g.pick("", "a", "b", "ab", "\x00", "\x04\x01a", "\x01", "\xff", "\xfe", strings.Repeat("a", 130))
	}
	switch n := g.IntN(9); {
	case n < 2 && depth > 0:
		list := []any{}
		for range g.IntN(3) {
			list = append(list, g.data(depth-1))
		}
		return list
	case n < 5 && depth > 0:
		mapping := map[string]any{}
		for range g.IntN(3) {
			mapping[text()] = g.data(depth - 1)
		}
		if n == 4 {
			return helmValues(mapping)
		}
		return mapping
	}
	choices := []any{
		nil, true, false, 0, 1, int64(0), int64(1), 0.0, 1.0, text(), text(), text(),
		[]any(nil), map[string]any(nil), []string(nil), []string{}, []string{text()}, []string{text(), text()}, map[string]string{text(): text()},
	}
	return choices[g.IntN(len(choices))]
}

func TestOnlyEqualDataHasEqualAnswers(t *testing.T) {
	g, seen := generator{rand.New(rand.NewPCG(5, 6))}, map[string]any{}
	key := keyBuilder{numbers: map[identity]int{}, fromValues: func(data any) (map[string]any, bool) {
		mapping, ok := data.(helmValues)
		return mapping, ok
	}}
	answerFor := func(data any) string {
		key.begin(map[string]any{"data": data})
		return string(key.ask(question{whole: true}))
	}
	for range 100_000 {
		data := g.data(3)
		answer := answerFor(data)
		if earlier, known := seen[answer]; known && !reflect.DeepEqual(earlier, data) {
			t.Fatalf("%#v and %#v have one answer", earlier, data)
		}
		if seen[answer] = data; !key.usable() || answerFor(data) != answer {
			t.Fatalf("%#v has no fixed answer", data)
		}
	}
	if len(seen) < 10_000 {
		t.Errorf("only %d answers differ, which tests too little", len(seen))
	}
}
