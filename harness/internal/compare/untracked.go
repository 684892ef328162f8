package compare

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/git"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// copyUntracked gives the base the inputs that Git does not hold, which its configs may name.
func (b *base) copyUntracked(ctx context.Context, now *run.Plan) error {
	tracked, err := b.working.Tracked(ctx)
	if err != nil {
		return err
	}
	lister, done := b.runner.Options.NewLister(), map[suite.Input]bool{}
	for _, c := range installations(now.Entries) {
		supplied := slices.Collect(maps.Values(c.Dependencies))
		for _, in := range lister.Inputs(c) {
			target := b.BasePath(in.Path)
			named := slices.Contains([]suite.Role{suite.ValuesRole, suite.FixtureRole, suite.CRDRole, suite.SchemaRole}, in.Role) || slices.Contains(supplied, in.Path)
			if !named || done[in] || suite.Exists(target) || b.CheckSubmodule(target) != nil {
				continue
			}
			done[in] = true
			files := in.Resolve().Files
			if slices.ContainsFunc(files, func(file suite.File) bool { return tracked[file.Path] }) {
				continue
			}
			b.Copied = append(b.Copied, source.RealPath(target))
			for _, file := range slices.DeleteFunc(files, func(file suite.File) bool { return file.Unloaded }) {
				if err := b.Copy(filepath.Join(target, file.Name), file.Path); err != nil {
					return fmt.Errorf("the base cannot take %s: %s", in.Path, b.describe(err))
				}
			}
		}
	}
	return nil
}

// completeChart gives a chart of the base, and the charts that it renders with, what Git does not hold.
func (b *base) completeChart(ctx context.Context, c *suite.Case, working string) error {
	if unmoved := b.WorkingPath(c.Chart); holdsChart(unmoved) {
		working = unmoved
	}
	err := cmp.Or(b.copyIgnored(ctx, c.Chart, working), copySubcharts(b.Export, c.Chart, source.Absolute(working), c.Dependencies))
	for _, d := range chart.DependencyPaths(c.Chart, c.Dependencies) {
		if _, exported := source.Within(b.Root, d.Path); d.Path == "" || d.Vendored || !exported {
			continue
		}
		current := b.WorkingPath(d.Path)
		if !holdsChart(current) { // it may have moved
			now := chart.DependencyPaths(working, nil)
			if i := slices.IndexFunc(now, func(other chart.DependencyPath) bool { return other.Name == d.Name && other.Path != "" }); i >= 0 {
				current = now[i].Path
			}
		}
		err = cmp.Or(err, b.copyIgnored(ctx, d.Path, current))
	}
	return err
}

// copyIgnored gives a chart folder of the base the files that a build step writes into it or its subcharts.
func (b *base) copyIgnored(ctx context.Context, exported, working string) error {
	if !chart.IsChart(exported) {
		return nil
	}
	var wanted []suite.File
	for _, file := range (suite.Input{Role: suite.ChartRole, Path: working}).Resolve().Files {
		if file.Unloaded || file.Name == "" || file.IsLock() || suite.Exists(source.RealPath(filepath.Join(exported, file.Name))) || file.IsReport() {
			continue
		}
		decisive, mayCopy := decisiveFile(exported, working, file.Name)
		if !mayCopy {
			continue
		}
		ignored, err := b.isIgnored(ctx, filepath.Join(working, decisive))
		if err != nil {
			return err
		}
		if ignored {
			wanted = append(wanted, file)
		}
	}
	for _, file := range wanted {
		target := source.RealPath(filepath.Join(exported, file.Name))
		if suite.Exists(target) { // two links lead to it
			continue
		}
		b.Copied = append(b.Copied, target)
		if err := b.Copy(target, file.Path); err != nil {
			return err
		}
	}
	return nil
}

// decisiveFile names the file that Git must ignore for one to be copied. A subchart that the base lacks comes
// whole or not at all, and a declared one is left to copySubcharts, which holds it to the base's version.
func decisiveFile(exported, working, name string) (decisive string, mayCopy bool) {
	parts := strings.Split(name, "/")
	for i := 0; i+1 < len(parts) && parts[i] == "charts"; i += 2 {
		parent, subchart := filepath.Join(parts[:i]...), filepath.Join(parts[:i+2]...)
		if chart.IsChart(filepath.Join(exported, subchart)) {
			continue
		}
		own := chart.ReadMetadata(filepath.Join(working, subchart))
		declared := slices.Concat(chart.Declared(filepath.Join(exported, parent)), chart.Declared(filepath.Join(working, parent)))
		if !own.IsArchive {
			subchart = filepath.Join(subchart, "Chart.yaml")
		}
		return subchart, !slices.ContainsFunc(declared, func(d chart.Dependency) bool { return d.Name == own.Name })
	}
	return name, true
}

// isIgnored reports whether Git ignores a file of the working tree, or a link on the way to it.
func (b *base) isIgnored(ctx context.Context, path string) (bool, error) {
	target, links := source.Follow(path)
	for _, each := range append(links, target) {
		if _, inside := source.Within(b.working.Root, each); !inside {
			continue
		}
		folder := filepath.Dir(each)
		names, err := b.ignored.Try(folder, func() ([]string, error) { return git.Ignored(ctx, folder) })
		if err != nil || slices.Contains(names, filepath.Base(each)) {
			return err == nil, err
		}
	}
	return false, nil
}

// complete gives a case of the base its subcharts, and finds out which of its inputs are not the base's own.
func (b *base) complete(ctx context.Context, earlier baseCase, workingChart string) baseCase {
	if earlier.Case == nil || earlier.Declared != nil && earlier.Declared.Chart.Path == "" {
		return earlier
	}
	c := new(*earlier.Case)
	c.Dependencies = b.earlierPaths(c.Settings).Dependencies
	maps.Copy(c.Dependencies, b.Subcharts)
	earlier.Case = c
	key := fmt.Sprintf("%q %q", c.Chart, c.Dependencies)
	if _, done := b.completed[key]; !done {
		b.completed[key] = b.completeChart(ctx, c, workingChart)
	}
	for _, in := range b.lister.Inputs(c) {
		isValues := slices.Contains([]suite.Role{suite.ValuesRole, suite.SetFileRole, suite.FixtureRole}, in.Role)
		isNamed := slices.Contains(slices.Collect(maps.Values(b.Subcharts)), in.Path)
		if in.Role == suite.ChartRole && !isNamed || isValues && !earlier.isNew {
			from := b.originOf(in)
			earlier.present = append(earlier.present, from.present...)
			earlier.missing = cmp.Or(earlier.missing, from.missing)
			for _, submodule := range from.absent {
				if c.Dependencies[filepath.Base(submodule.Name)] == "" {
					earlier.missing = cmp.Or(earlier.missing, error(submodule))
				}
			}
		}
	}
	earlier.missing = cmp.Or(earlier.missing, b.completed[key])
	earlier.present = slices.Compact(slices.Sorted(slices.Values(earlier.present)))
	return earlier
}

// An origin says what of an input of the base does not come from the base's commit.
type origin struct {
	present []string
	absent  []git.Submodule
	missing error
}

func (b *base) originOf(in suite.Input) origin {
	if known, done := b.origins[in]; done {
		return known
	}
	var from origin
	resolved := in.Resolve()
	overlaps := func(path string) bool {
		return slices.ContainsFunc(resolved.Targets, func(target string) bool {
			_, below := source.Within(path, target)
			_, above := source.Within(target, path)
			return below || above
		})
	}
	for _, submodule := range b.Absent {
		// One that is not checked out now is as empty on both sides.
		if folder := filepath.Join(b.Root, submodule.Name); overlaps(folder) && !git.IsEmptyFolder(b.WorkingPath(folder)) {
			from.absent = append(from.absent, submodule)
		}
	}
	for _, path := range b.Copied {
		if overlaps(path) {
			from.present = append(from.present, b.shown(path))
		}
	}
	if _, exported := source.Within(b.Top, resolved.Targets[0]); !exported && len(resolved.Files) > 0 {
		if own := b.own(in.Path); own == in.Path {
			from.present = append(from.present, in.Path)
		} else if !sameFiles(resolved.Files, suite.Input{Role: in.Role, Path: own}.Resolve().Files) {
			from.missing = fmt.Errorf("an absolute path leads to %s in the working tree, which has changed since", in.Path)
		}
	}
	b.origins[in] = from
	return from
}

func sameFiles(a, b []suite.File) bool {
	unloaded := func(file suite.File) bool { return file.Unloaded }
	return slices.EqualFunc(slices.DeleteFunc(a, unloaded), slices.DeleteFunc(b, unloaded), func(a, b suite.File) bool {
		return a.Name == b.Name && a.Digest() == b.Digest()
	})
}
