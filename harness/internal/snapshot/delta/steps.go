package delta

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/snapshot/diff"
)

// A step moves through a list or the lines of a text, from its start to its end.
type step struct {
	verb string
	// value is the new item for add, and else the label of one in the base.
	value any
}

// The verbs. Both after and remove go on to the next item with their label, and keep those on the way.
const (
	after  = "after"
	remove = "remove"
	add    = "add"
)

// stepsFor turns edits into steps, with as few labels of kept items as lead to the right places.
func stepsFor(labels, items []any, edits []diff.Edit) (steps []step) {
	at := 0
	for _, edit := range edits {
		// The steps must reach the first item to remove or, with none, the one that the new items follow.
		if target := min(edit.OldStart, edit.OldEnd-1); target >= at {
			for _, label := range labels[at+lastNew(labels[at:target+1]) : edit.OldStart] {
				steps = append(steps, step{after, label})
			}
		}
		for _, label := range labels[edit.OldStart:edit.OldEnd] {
			steps = append(steps, step{remove, label})
		}
		for _, item := range items[edit.NewStart:edit.NewEnd] {
			steps = append(steps, step{add, item})
		}
		at = edit.OldEnd
	}
	return steps
}

// lastNew returns the index of the last label that none before it equals, which a search therefore finds.
func lastNew(labels []any) (last int) {
	seen := map[any]bool{}
	for i, label := range labels {
		if !seen[label] {
			seen[label], last = true, i
		}
	}
	return last
}

// follow returns what some steps make of the items of a base.
func follow(steps []step, labels, items []any) ([]any, error) {
	edited := []any{}
	for _, s := range steps {
		if s.verb == add {
			edited = append(edited, s.value)
			continue
		}
		i := slices.Index(labels, s.value) // labels are scalars, so they can be compared with anything
		if i < 0 {
			return nil, errors.New("a step names an item or a line that is not there")
		}
		edited = append(edited, items[:i]...)
		if s.verb == after {
			edited = append(edited, items[i])
		}
		labels, items = labels[i+1:], items[i+1:]
	}
	return append(edited, items...), nil
}

func writeItemSteps(steps []step) []map[string]any {
	written := make([]map[string]any, len(steps))
	for i, s := range steps {
		written[i] = map[string]any{s.verb: s.value}
	}
	return written
}

func readItemSteps(written []map[string]any) (steps []step, err error) {
	for _, one := range written {
		for verb, value := range one {
			if len(one) > 1 || signs[verb] == "" {
				return nil, fmt.Errorf("a step is one of %s, %s and %s", after, remove, add)
			}
			steps = append(steps, step{verb, value})
		}
	}
	return steps, nil
}

var (
	signs = map[string]string{after: "=", remove: "-", add: "+"}
	verbs = map[byte]string{'=': after, '-': remove, '+': add}
)

func writeLineSteps(steps []step) string {
	var text strings.Builder
	for _, s := range steps {
		text.WriteString(signs[s.verb])
		if line, _ := s.value.(string); line != "" {
			text.WriteString(" " + line)
		}
		text.WriteString("\n")
	}
	return text.String()
}

func readLineSteps(text string) (steps []step, err error) {
	for line := range strings.Lines(text) {
		if verbs[line[0]] == "" {
			return nil, errors.New(`a line starts with none of "=", "-" and "+"`)
		}
		steps = append(steps, step{verbs[line[0]], strings.TrimPrefix(strings.TrimSuffix(line[1:], "\n"), " ")})
	}
	return steps, nil
}
