package testrun

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/parallel"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/snapshot"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// A group is the cases of the plan whose snapshots share a file of copies, if they are compact.
type group struct {
	// path is the absolute path of that file.
	path  string
	cases []*suite.Case
}

func (s *Session) groups() (groups []group) {
	var paths memo.Map[[2]string, string]
	pathOf := func(c *suite.Case) string {
		if !c.Snapshot {
			return ""
		}
		return paths.Get([2]string{c.Store.Folder, c.CopiesName()}, func() string { return source.Absolute(c.Store.Path(c.CopiesName())) })
	}
	for _, entries := range groupEntries(suite.Entries(suite.Only[*suite.Case](s.Plan.Entries)), pathOf) {
		groups = append(groups, group{pathOf(entries[0].Installation()), suite.Only[*suite.Case](entries)})
	}
	return groups
}

func (g group) withMembers(members []snapshot.Member) snapshot.Group {
	first := g.cases[0]
	return snapshot.Group{Store: first.Store, Name: first.CopiesName(), Owner: first.ChartOwner, Members: members}
}

// hasRun reports whether all of a group's cases ran in this session. Otherwise another job may be at work on the rest.
func (s *Session) hasRun(g group) bool {
	return !slices.ContainsFunc(g.cases, func(c *suite.Case) bool {
		_, ran := s.ran.files[c]
		return !ran
	})
}

// keepForRepacking records what has become of a case's file.
func (s *Session) keepForRepacking(c *suite.Case, file snapshot.File, current *snapshot.Snapshot, found snapshot.Comparison) {
	kept := caseFile{state: found.State, layout: found.Layout}
	mayRewrite := s.repacks && (found.State == result.SnapshotCreated || !s.options.OnlyNew)
	if mayRewrite && found.Layout == snapshot.Compact && found.State != result.SnapshotDiffers {
		kept.member = new(snapshot.NewMember(file, current, found))
	}
	s.ran.addFile(c, kept)
}

// repack ends an update. Each case has written its file against the copies as they were, and these now catch up.
func (s *Session) repack(ctx context.Context, r *result.Result) {
	for _, g := range s.groups() {
		var members []snapshot.Member
		isQuiet := true
		for _, c := range g.cases {
			if kept := s.ran.files[c]; kept.member != nil {
				members, isQuiet = append(members, *kept.member), isQuiet && kept.state == result.SnapshotMatches
			}
		}
		if len(members) == 0 || !s.hasRun(g) || ctx.Err() != nil {
			continue
		}
		first := g.cases[0]
		isChanged, err := s.keeper.Repack(ctx, s.runner.Workers, s.runner.Codec(), g.withMembers(members))
		isPruned := func(stored result.Snapshot) bool {
			name, isInside := source.Within(first.Store.Folder, stored.Path)
			return isInside && stored.State == result.SnapshotRemoved && snapshot.CopiesName(name) == first.CopiesName()
		}
		// The copies are a part of the cases' snapshots, so they are named only where nothing else tells of the change.
		if err != nil && ctx.Err() == nil {
			failRun(r, first, rules.Failure(rules.SnapshotError, err))
		} else if isChanged && isQuiet && !slices.ContainsFunc(r.Snapshots, isPruned) {
			r.Snapshots = append(r.Snapshots, storedFile(first.ChartUnderTest, first.CopiesName(), result.SnapshotUpdated))
		}
	}
}

// seedCopies creates the copies that a shard shares with others, if there are none yet. It renders the other shards'
// cases too, so each shard writes the same file, and together they write what one whole update would.
func (s *Session) seedCopies(ctx context.Context, own []suite.Entry) error {
	isOwn := map[*suite.Case]bool{}
	for _, c := range suite.Only[*suite.Case](own) {
		isOwn[c] = true
	}
	for _, g := range s.groups() {
		cases := slices.DeleteFunc(slices.Clone(g.cases), func(c *suite.Case) bool {
			file := s.fileOfCase(c)
			return cmp.Or(file.Layout, file.NewLayout) != snapshot.Compact || !s.runner.Picks(c.ID())
		})
		if s.options.DryRun || !s.keeper.MayChange(g.path) {
			continue
		}
		if !slices.ContainsFunc(cases, func(c *suite.Case) bool { return isOwn[c] }) || !slices.ContainsFunc(cases, func(c *suite.Case) bool { return !isOwn[c] }) {
			continue
		}
		if err := g.withMembers(nil).Seed(s.runner.Codec(), func() ([]snapshot.Member, error) { return s.renderMembers(ctx, cases) }); err != nil {
			return err
		}
	}
	return nil
}

// renderMembers leaves out the cases that do not render. Their own shards report them.
func (s *Session) renderMembers(ctx context.Context, cases []*suite.Case) (members []snapshot.Member, err error) {
	var mu sync.Mutex
	parallel.Prewarm(ctx, s.runner.Workers, cases, func(c *suite.Case) {
		if current, err := s.render(ctx, c); err == nil {
			mu.Lock()
			defer mu.Unlock()
			members = append(members, snapshot.NewMember(s.fileOfCase(c), current, snapshot.Comparison{}))
		}
	})
	return members, ctx.Err()
}
