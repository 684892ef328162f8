package fieldpath_test

import (
	"slices"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
)

func syntaxTree(t *testing.T, text string) *yaml.Node {
	t.Helper()
	var root yaml.Node
	if err := yaml.Unmarshal([]byte(text), &root); err != nil {
		t.Fatal(err)
	}
	return &root
}

func TestFindGivesTheLineThatSetsAValue(t *testing.T) {
	const anchors = "a: &a {x: 1}\nb: &b {x: 2}\n"
	for _, row := range []struct {
		name, text, path string
		line, depth      int
	}{
		{"a key", "a:\n  b:\n    c: 1", "a.b", 2, 2},
		{"a list item", "a:\n- x\n- y", "a[1]", 3, 2},
		{"the nearest parent of a missing key", "z: 1\na:\n  b: 1", "a.c.d", 2, 1},
		{"the list of a missing item", "z: 1\na:\n- x", "a[1]", 2, 1},
		{"a key of a list", "z: 1\na:\n- x\n- y", "a.x", 2, 1},
		{"the last of two equal keys", "a: 1\na: 2", "a", 2, 1},
		{"through an alias", anchors + "c: *b", "c.x", 2, 2},
		{"a merged key", anchors + "c: {<<: *b}", "c.x", 2, 2},
		{"an own key before the merge", anchors + "c:\n  x: 3\n  <<: *a", "c.x", 4, 2},
		{"the first of two merged maps", anchors + "c: {<<: [*b, *a]}", "c.x", 2, 2},
		{"a map that merges itself", "z: 1\na: &a {<<: *a}", "a.x", 2, 1},
	} {
		t.Run(row.name, func(t *testing.T) {
			root, path := syntaxTree(t, row.text), parse(t, row.path)
			entry, depth := path.Find(root)
			if entry.Start().Line != row.line || depth != row.depth {
				t.Errorf("got line %d after %d steps, want line %d after %d", entry.Start().Line, depth, row.line, row.depth)
			}
			var finder fieldpath.Finder
			for range 2 { // the second call uses the index that the first has built
				if indexed, steps := finder.Find(path, root); indexed != entry || steps != depth {
					t.Errorf("a Finder gives line %d after %d steps", indexed.Start().Line, steps)
				}
			}
		})
	}
}

func TestWalkNodesFollowsTheTextAndNoAlias(t *testing.T) {
	var got []string
	fieldpath.WalkNodes(syntaxTree(t, "z: &z [{k: 1}, 2]\na: *z"), func(path fieldpath.Path, _ fieldpath.Entry) {
		got = append(got, path.String())
	})
	if want := []string{"", "z", "z[0]", "z[0].k", "z[1]", "a"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
