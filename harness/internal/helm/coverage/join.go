package coverage

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/result"
)

// Varied lists the paths at which some render had another value than the default.
func (t *Tally) Varied() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return append([]string{}, slices.Sorted(maps.Keys(t.varied))...)
}

// Join returns the coverage that one tally of all the parts' renders would report. Varied holds what
// each part's Varied returned.
func Join(parts []result.Coverage, varied []string) (result.Coverage, error) {
	all := result.Coverage{Chart: parts[0].Chart, Library: parts[0].Library, Files: []result.FileCoverage{}, NeverRead: parts[0].NeverRead}
	sameText := func(a, b result.FileCoverage) bool { return a.Source == b.Source && len(a.Branches) == len(b.Branches) }
	templatesOf := func(c result.Coverage) []result.FileCoverage {
		return slices.DeleteFunc(slices.Clone(c.Files), isTplFile)
	}
	for _, part := range parts {
		isSame := slices.EqualFunc(templatesOf(parts[0]), templatesOf(part), sameText)
		// A file whose name a value decides is known only to the parts that have run it.
		for _, f := range part.Files {
			if i := slices.IndexFunc(all.Files, func(known result.FileCoverage) bool { return known.File == f.File }); i < 0 {
				all.Files = append(all.Files, f)
			} else if isSame = isSame && sameText(all.Files[i], f); isSame {
				all.Files[i] = joinFiles(all.Files[i], f)
			}
		}
		if !isSame {
			return all, fmt.Errorf("the shards saw different templates in %s", all.Chart)
		}
		all.NeverRead, all.NeverVaried = without(all.NeverRead, without(all.NeverRead, part.NeverRead)), union(all.NeverVaried, part.NeverVaried)
	}
	all.NeverVaried = without(all.NeverVaried, varied)
	slices.SortFunc(all.Files[len(templatesOf(all)):], func(a, b result.FileCoverage) int { return strings.Compare(a.File, b.File) })
	for _, f := range all.Files {
		lines, branches := Shares(f)
		all.Lines, all.Branches = Sum(all.Lines, lines), Sum(all.Branches, branches)
	}
	return all, nil
}

func isTplFile(f result.FileCoverage) bool { return !strings.HasPrefix(f.File, "templates/") }

func joinFiles(a, b result.FileCoverage) result.FileCoverage {
	a.Ran, a.NotRun, a.Branches = union(a.Ran, b.Ran), without(a.NotRun, b.Ran), slices.Clone(a.Branches)
	for i, other := range b.Branches {
		branch := &a.Branches[i]
		if branch.Taken, branch.Values = branch.Taken || other.Taken, union(branch.Values, other.Values); branch.Taken {
			branch.Values = []string{}
		}
	}
	return a
}

func union[T int | string](a, b []T) []T {
	return append([]T{}, slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))...)
}

func without[T comparable](list, unwanted []T) []T {
	return slices.DeleteFunc(append([]T{}, list...), func(item T) bool { return slices.Contains(unwanted, item) })
}
