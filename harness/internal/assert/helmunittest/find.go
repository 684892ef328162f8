package helmunittest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// Glob lists the files that patterns match from a folder, in order. Stored snapshots are never among them.
func Glob(folder string, patterns []string) ([]string, error) { return glob(folder, patterns, false) }

// snapshotName matches the file of a suite's snapshots, which may end in an id.
var snapshotName = regexp.MustCompile(`\.(?:ya?ml|json)(?:_.*)?\.snap$`)

// Abandoned lists the .snap files that lie where patterns look for suites, and whose suite file is gone.
func Abandoned(folder string, patterns []string) []string {
	var beside []string
	for _, pattern := range patterns {
		if filepath.Base(pattern) != "**" {
			pattern = filepath.Dir(pattern)
		}
		beside = append(beside, filepath.Join(pattern, snapshotFolder, "*.snap"))
	}
	files, _ := glob(folder, beside, true) // Glob reports a malformed pattern
	return slices.DeleteFunc(files, func(file string) bool {
		name := filepath.Base(file)
		neighbours, err := os.ReadDir(filepath.Join(file, "..", ".."))
		return err != nil || !snapshotName.MatchString(name) || slices.ContainsFunc(neighbours, func(entry os.DirEntry) bool {
			return name == entry.Name()+".snap" || !entry.IsDir() && strings.HasPrefix(name, entry.Name()+"_")
		})
	})
}

func glob(folder string, patterns []string, snapshots bool) ([]string, error) {
	var files []string
	for _, pattern := range patterns {
		base, rest := doublestar.SplitPattern(filepath.ToSlash(filepath.Clean(pattern)))
		if base = filepath.FromSlash(base); !filepath.IsAbs(base) {
			base = filepath.Join(folder, base)
		}
		if !doublestar.ValidatePattern(rest) {
			return nil, fmt.Errorf("%q is not a valid glob", pattern)
		}
		options := []doublestar.GlobOption{doublestar.WithFilesOnly()}
		if strings.Contains(rest, "**") {
			options = append(options, doublestar.WithNoFollow()) // links can make a search endless
		}
		names, _ := doublestar.Glob(os.DirFS(base), rest, options...) // only a malformed pattern fails
		for _, name := range names {
			if snapshots || !strings.Contains("/"+name, "/"+snapshotFolder+"/") {
				files = append(files, filepath.Join(base, name))
			}
		}
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}

// ReadGenerated renders a chart whose templates are suites, and returns their tests.
func (r *Reader) ReadGenerated(ctx context.Context, folder string) ([]*Test, error) {
	generator, err := chart.Load(folder, chart.Options{Lenient: true})
	if err != nil {
		return nil, err
	}
	generating, err := release.NewBuilder(generator, release.Options{}).Release(values.Overrides{})
	if err != nil {
		return nil, err
	}
	target := new(Test).target(false)
	target.TestOverrides.Exclude = []string{"*/" + snapshotFolder + "/*"}
	rendered, err := generating.Execute(ctx, target, false)
	if err != nil {
		return nil, err
	}
	var tests []*Test
	for _, output := range rendered.Outputs {
		if strings.TrimSpace(output.Text) != "" {
			tests = append(tests, r.read(&source.File{Path: output.Template.File.Path, Text: output.Text}, true)...)
		}
	}
	return tests, nil
}
