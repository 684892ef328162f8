package run

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/history"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/rules"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// A base is a repository as it was at a ref, in a scratch folder.
type base struct {
	ref, root, working string
	subcharts          map[string]string
	cases              []*suite.Case
	matched            map[*suite.Case]bool
	borrowed           map[string]error // by chart
}

// A baseCase is what a case is compared with. It has no Case if the chart is new.
type baseCase struct {
	*suite.Case
	missing error
}

func (s *Session) paths() []string {
	if len(s.options.Paths) == 0 {
		return []string{"."}
	}
	return s.options.Paths
}

func (s *Session) openBase(ctx context.Context, ref, scratch string, subcharts map[string]string) (*base, error) {
	for _, path := range subcharts {
		if _, err := os.Stat(path); err != nil {
			return nil, fmt.Errorf("--base-dependency: %w", source.PathError(path, err))
		}
	}
	repository, err := history.Holding(s.paths())
	if err != nil {
		return nil, err
	}
	b := &base{ref: ref, working: repository.Root, subcharts: subcharts, matched: map[*suite.Case]bool{}, borrowed: map[string]error{}}
	if b.root, err = repository.Export(ctx, ref, scratch); err != nil {
		return nil, err
	}
	var paths []string
	for _, path := range s.paths() {
		if then, existed := b.earlier(path); existed {
			paths = append(paths, then)
		}
	}
	// Where the base's configs cannot be read, the present cases stand in for them.
	if plan, err := suite.NewPlan(paths, s.flags, ""); err == nil {
		b.cases = slices.DeleteFunc(installations(plan.Cases), func(c *suite.Case) bool { return !s.filter.MatchString(c.ID()) })
	}
	return b, nil
}

// earlier returns where a path of the working tree lies in the base, and whether it is there.
func (b *base) earlier(path string) (string, bool) {
	name, inside := source.Within(b.working, path)
	then := filepath.Join(b.root, name)
	return then, inside && suite.Exists(then)
}

func (b *base) present(path string) string {
	return source.Relative(".", filepath.Join(b.working, source.Relative(b.root, path)))
}

// counterpart finds a case in the base. A new case is compared with the old chart under its own values.
func (b *base) counterpart(c *suite.Case) baseCase {
	chartPath, existed := b.earlier(c.Chart)
	if _, inside := source.Within(b.working, c.Chart); !inside {
		return baseCase{missing: fmt.Errorf("the chart is unknown, since it lies outside %s", b.working)}
	}
	if !existed {
		return baseCase{}
	}
	then := *c
	// Naming another version renames a case, and does not remove it.
	for _, old := range b.cases {
		if stem(old) != stem(c) || source.Absolute(old.Chart) != chartPath {
			continue
		}
		if b.matched[old] = true; old.Name == c.Name {
			then = *old
		} else {
			then.Overrides = old.Overrides
		}
	}
	then.Subject = new(*then.Subject)
	then.Chart = chartPath
	dependencies := map[string]string{}
	for name, path := range then.Dependencies {
		if old, tracked := b.earlier(path); tracked {
			path = old
		}
		dependencies[name] = path
	}
	maps.Copy(dependencies, b.subcharts)
	then.Dependencies = dependencies
	key := fmt.Sprint(chartPath, dependencies)
	if _, done := b.borrowed[key]; !done {
		b.borrowed[key] = history.Borrow(b.root, chartPath, source.Absolute(c.Chart), dependencies)
	}
	return baseCase{&then, b.borrowed[key]}
}

func stem(c *suite.Case) string { return versionSuffix.ReplaceAllString(c.Name, "") }

var versionSuffix = regexp.MustCompile(`(@k[\d.]+)?(@helm\d+)?$`)

func (b *base) unusable(cause error) rules.Finding {
	return rules.Finding{Rule: rules.BaseUnusable, Severity: result.Note, Message: fmt.Sprintf("the case does not render at %s: %v", b.ref, cause)}
}

func (b *base) unmatched() []*suite.Case {
	return slices.DeleteFunc(slices.Clone(b.cases), func(c *suite.Case) bool { return b.matched[c] })
}

// inWorkingTree names a case of the base by paths that the user knows.
func (b *base) inWorkingTree(c *suite.Case) *suite.Case {
	named := suite.Plain(suite.Settings{HelmVersions: c.HelmVersions})
	named.Name, named.KubeVersion, named.Folder, named.Chart = c.Name, c.KubeVersion, c.Folder, filepath.FromSlash(b.present(c.Chart))
	if c.Config != "" {
		named.Config = filepath.FromSlash(b.present(c.Config))
	}
	return named
}

// render gives nothing for a case that Helm would not install. Its error does not name the scratch folder.
func (b *base) render(ctx context.Context, s *Session, c *suite.Case) (rules.Input, error) {
	in, _, err := s.render(ctx, c, false)
	if err == nil && in.Rendered.Broken() {
		err = errors.New("its output does not parse")
	}
	if err != nil {
		return rules.Input{}, errors.New(strings.NewReplacer(b.root+string(filepath.Separator), "", filepath.ToSlash(b.root)+"/", "").Replace(err.Error()))
	}
	return in, nil
}
