package run

import (
	"context"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// Looking at times and sizes works the same on every system, over network mounts, and with editors that
// save by renaming.
const watchInterval = 200 * time.Millisecond

type stamp struct {
	modified time.Time
	size     int64
}

// Watch runs every case, and then after each saved file the cases that it affects, until the context ends.
// A config that is broken for a while is reported and waited out.
func Watch(ctx context.Context, options Options, report func(*result.Result, error)) error {
	s, err := Open(options)
	if err != nil {
		return err
	}
	var earlier map[string]stamp
	for cases := s.Cases(); ; {
		// A file that is saved again while the session opens must count as changed.
		stamps := s.stamps()
		for path, before := range earlier {
			if _, watched := stamps[path]; watched {
				stamps[path] = before
			}
		}
		if err != nil {
			report(nil, err)
		} else if len(cases) > 0 {
			r, err := s.Run(ctx, cases)
			if err == nil {
				s.Finish(r, true)
			}
			if ctx.Err() == nil {
				report(r, err)
			}
		}
		changed, now, waitErr := s.waitForChange(ctx, stamps)
		if earlier = now; waitErr != nil {
			return waitErr
		}
		var fresh *Session
		wasBroken := err != nil
		if fresh, err = Open(options); err == nil {
			s, cases = fresh, fresh.Cases()
			if !wasBroken {
				cases = s.affected(changed)
			}
		}
	}
}

// ownFiles are the files that only some of a chart's cases read.
func ownFiles(c *suite.Case) []string {
	var paths []string
	if c.Snapshot {
		paths = append(paths, c.Store.Path(c.SnapshotName()))
	}
	if c.At.File != nil {
		paths = append(paths, c.At.File.Path)
	}
	for _, layer := range c.Overrides.Layers {
		if layer.File != nil {
			paths = append(paths, layer.File.Path)
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return path == c.Config })
}

// sharedPaths are the files and folders that decide all of a chart's cases.
func (s *Session) sharedPaths(c *suite.Case) []string {
	paths := slices.Concat([]string{c.Chart, c.Config, s.baselinePath(c), c.Store.Path(c.CRDSnapshot())}, c.CRDs,
		slices.Collect(maps.Values(c.Dependencies)), slices.Collect(maps.Values(c.SchemaRefs)))
	if loaded, err := s.chart(c); err == nil {
		paths = append(paths, loaded.Folders()...)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
}

func (s *Session) stamps() map[string]stamp {
	roots := map[string]bool{}
	for _, c := range s.Cases() {
		for _, path := range slices.Concat(ownFiles(c), s.sharedPaths(c)) {
			roots[source.Absolute(path)] = true
		}
	}
	stamps := map[string]stamp{}
	for root := range roots {
		// A file that cannot be looked at has no stamp, and so counts as changed when it comes back.
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.Name() == ".git" {
				return fs.SkipDir
			}
			if info, err := entry.Info(); err == nil && !entry.IsDir() && !strings.HasSuffix(path, "~") && !strings.HasSuffix(path, ".swp") {
				stamps[path] = stamp{info.ModTime(), info.Size()}
			}
			return nil
		})
	}
	return stamps
}

func (s *Session) waitForChange(ctx context.Context, before map[string]stamp) (changed []string, now map[string]stamp, err error) {
	for len(changed) == 0 {
		select {
		case <-ctx.Done():
			return nil, nil, ctx.Err()
		case <-time.After(watchInterval):
		}
		now = s.stamps()
		for _, path := range slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(now)) {
			if before[path] != now[path] {
				changed = append(changed, path)
			}
		}
	}
	return changed, now, nil
}

func (s *Session) affected(changed []string) []*suite.Case {
	all, picked := s.Cases(), map[*suite.Case]bool{}
	for _, path := range changed {
		holds := func(root string) bool {
			_, inside := source.Within(root, path)
			return inside
		}
		readers := slices.DeleteFunc(slices.Clone(all), func(c *suite.Case) bool { return !slices.ContainsFunc(ownFiles(c), holds) })
		if len(readers) == 0 || filepath.Base(path) == "values.yaml" && suite.Exists(filepath.Join(filepath.Dir(path), "Chart.yaml")) {
			readers = slices.DeleteFunc(slices.Clone(all), func(c *suite.Case) bool { return !slices.ContainsFunc(s.sharedPaths(c), holds) })
		}
		for _, c := range readers {
			picked[c] = true
		}
	}
	return slices.DeleteFunc(all, func(c *suite.Case) bool { return !picked[c] })
}
