package run

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/chart"
	"github.com/chartrig/chartrig/harness/internal/history"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// borrowUntracked gives the base the inputs that Git does not hold, which its configs may name.
func (b *base) borrowUntracked(ctx context.Context, s *Session) error {
	tracked, err := b.working.Tracked(ctx)
	if err != nil {
		return err
	}
	lister, done := s.newLister(), map[suite.Input]bool{}
	for _, c := range installations(s.plan.Cases) {
		supplied := slices.Collect(maps.Values(c.Dependencies))
		for _, in := range lister.Inputs(c) {
			target := b.Earlier(in.Path)
			named := slices.Contains([]suite.Role{suite.ValuesRole, suite.FixtureRole, suite.CRDRole, suite.SchemaRole}, in.Role) || slices.Contains(supplied, in.Path)
			if !named || done[in] || suite.Exists(target) || b.Lacks(target) != nil {
				continue
			}
			done[in] = true
			files := in.Resolve().Files
			if slices.ContainsFunc(files, func(file suite.File) bool { return tracked[file.Path] }) {
				continue
			}
			b.Borrowed = append(b.Borrowed, suite.RealPath(target))
			for _, file := range slices.DeleteFunc(files, func(file suite.File) bool { return file.Unloaded }) {
				if err := b.Copy(filepath.Join(target, file.Name), file.Path); err != nil {
					return fmt.Errorf("the base cannot take %s: %s", in.Path, b.describe(err))
				}
			}
		}
	}
	return nil
}

// borrowIgnored gives a chart of the base the files that a build step writes into it. Its subcharts and
// their lock are left to Borrow, which holds them to the base's versions.
func (b *base) borrowIgnored(ctx context.Context, exported, working string) error {
	files := slices.DeleteFunc(suite.Input{Role: suite.ChartRole, Path: working}.Resolve().Files, func(file suite.File) bool {
		return file.Unloaded || file.Name == "" || strings.HasPrefix(file.Name, "charts/") || lockFile.MatchString(file.Name) ||
			suite.Exists(filepath.Join(exported, file.Name)) || isReport(file)
	})
	if len(files) == 0 || !chart.IsChart(exported) {
		return nil
	}
	ignored, err := history.Ignored(ctx, working)
	if err != nil {
		return err
	}
	for _, file := range files {
		if target := filepath.Join(exported, file.Name); slices.Contains(ignored, file.Name) {
			b.Borrowed = append(b.Borrowed, suite.RealPath(target))
			if err := b.Copy(target, file.Path); err != nil {
				return err
			}
		}
	}
	return nil
}

// complete gives a case of the base its subcharts, and finds out which of its inputs are not the base's own.
func (b *base) complete(ctx context.Context, earlier baseCase, workingChart string) baseCase {
	if earlier.Case == nil {
		return earlier
	}
	c := new(*earlier.Case)
	c.Dependencies = b.earlierPaths(c.Settings).Dependencies
	maps.Copy(c.Dependencies, b.Subcharts)
	earlier.Case = c
	key := fmt.Sprintf("%q %q", c.Chart, c.Dependencies)
	if _, done := b.borrowed[key]; !done {
		b.borrowed[key] = cmp.Or(b.borrowIgnored(ctx, c.Chart, workingChart), b.Borrow(c.Chart, source.Absolute(workingChart), c.Dependencies))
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
	earlier.missing = cmp.Or(earlier.missing, b.borrowed[key])
	earlier.present = slices.Compact(slices.Sorted(slices.Values(earlier.present)))
	return earlier
}

// An origin says what of an input of the base does not come from the base's commit.
type origin struct {
	present []string
	absent  []history.Submodule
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
		if folder := filepath.Join(b.Root, submodule.Name); overlaps(folder) && !history.IsEmptyFolder(b.Present(folder)) {
			from.absent = append(from.absent, submodule)
		}
	}
	for _, path := range b.Borrowed {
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
		return a.Name == b.Name && digestFile(a) == digestFile(b)
	})
}
