package fix

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/chartrig/chartrig/harness/internal/safefile"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A Change is a file's bytes before and after the repairs.
type Change struct {
	// Path is the real one, so that a symbolic link stays a link.
	Path          string
	Before, After string
}

// changesOf reads each file again, for what the chart's loader drops: a byte order mark.
func changesOf(originals map[string]*source.File, edited map[string]string) (changes []Change, err error) {
	for _, path := range slices.Sorted(maps.Keys(originals)) {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, source.PathError(originals[path].Path, err)
		}
		mark, isSame := strings.CutSuffix(string(data), originals[path].Text)
		if !isSame || mark != "" && mark != "\ufeff" {
			return nil, fmt.Errorf("%s has changed since it was read, so nothing is written; run the command again", filepath.ToSlash(originals[path].Path))
		}
		changes = append(changes, Change{path, string(data), mark + edited[path]})
	}
	return changes, nil
}

func write(changes []Change) error {
	for i, c := range changes {
		if err := safefile.Replace(c.Path, c.After); err != nil {
			// One repair may need another, so it is all or none.
			for _, done := range changes[:i] {
				err = errors.Join(err, safefile.Replace(done.Path, done.Before))
			}
			return err
		}
	}
	return nil
}

// Patch is the changes in the form that `git apply` takes. Its paths start at the root of the repository or, outside
// one, at the working folder.
func Patch(changes []Change) string {
	var patch strings.Builder
	for _, c := range changes {
		root, inRepository := source.RepositoryOf(c.Path)
		if !inRepository {
			root = source.RealPath(".")
		}
		name := source.Relative(root, c.Path)
		before, after := quoteName("a/"+name), quoteName("b/"+name)
		fmt.Fprintf(&patch, "diff --git %s %s\n%s", before, after, udiff.Unified(before, after, c.Before, c.After))
	}
	return patch.String()
}

// quoteName quotes a name that Git could not tell from the rest of its line.
func quoteName(name string) string {
	if strings.ContainsAny(name, " \t\n\"\\") {
		return `"` + strings.NewReplacer("\t", `\t`, "\n", `\n`, `"`, `\"`, `\`, `\\`).Replace(name) + `"`
	}
	return name
}
