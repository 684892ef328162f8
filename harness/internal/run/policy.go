package run

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/policy"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/rules"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// A ledger holds what a session has learned about ignores and baselines.
type ledger struct {
	comments  memo.Cache[*source.File, []*policy.Comment]
	baselines memo.Map[string, policy.Baseline]

	entries sync.Mutex
	// used holds the line of each ignore that matched, and seen the findings that each baseline covers or would.
	used map[string]bool
	seen map[string]policy.Baseline
	// unjudged holds the subjects with a case that gave no objects, so that nothing is known to be gone.
	unjudged map[*suite.Subject]bool
}

func (l *ledger) record(change func()) {
	l.entries.Lock()
	defer l.entries.Unlock()
	if l.used == nil {
		l.used, l.seen, l.unjudged = map[string]bool{}, map[string]policy.Baseline{}, map[*suite.Subject]bool{}
	}
	change()
}

func placeID(at source.Place) string {
	return fmt.Sprint(source.Absolute(at.File.Path), at.Line(), at.Column())
}

func (s *Session) customFindings(in rules.Input) []rules.Finding {
	var findings []rules.Finding
	for _, rule := range s.options.Rules {
		findings = append(findings, rules.RunCustom(rule, in)...)
	}
	return findings
}

func (s *Session) baselinePath(c *suite.Case) string {
	return cmp.Or(s.options.Baseline, c.Policy.Baseline)
}

// baseline returns the one that applies to a case, which may be nil. Its error is one of usage.
func (s *Session) baseline(c *suite.Case) (policy.Baseline, error) {
	path := s.baselinePath(c)
	if path == "" && s.options.WriteBaseline {
		return nil, errors.New(`--write-baseline needs a file: name one with --baseline, or with "baseline" in the config`)
	} else if path == "" {
		return nil, nil
	}
	return s.baselines.Try(path, func() (policy.Baseline, error) {
		file, err := source.Read(path)
		switch {
		case err == nil:
			return policy.ParseBaseline(file)
		case !errors.Is(err, fs.ErrNotExist):
			return nil, err
		case !s.options.WriteBaseline:
			return nil, fmt.Errorf("%w; --write-baseline creates it", err)
		}
		return policy.Baseline{}, nil
	})
}

// adjust gives a finding the severity that its case's config asks for. It reports false if the rule is off.
func adjust(c *suite.Case, placed *rules.Finding, f *result.Finding) bool {
	severity, changed := c.Policy.Severities[f.Rule]
	// A rule's harmless findings stay notes when its serious ones are raised.
	harmless := f.Severity == result.Note && placed.Rule.Severity != result.Note
	if changed && !placed.IsFatal() && (!harmless || severity == policy.Off) {
		f.Severity = severity
	}
	return f.Severity != policy.Off
}

// reasonToIgnore says why a finding does not count, or returns "".
func (s *Session) reasonToIgnore(c *suite.Case, placed *rules.Finding, f result.Finding) (reason string) {
	if placed.IsFatal() {
		return ""
	}
	use := func(at source.Place, why string) {
		s.record(func() { s.used[placeID(at)] = true })
		reason = cmp.Or(reason, why)
	}
	for _, r := range append([]rules.Related{{At: placed.At}}, placed.Related...) {
		for _, comment := range s.commentsIn(r.At.File) {
			if comment.Covers(f.Rule, r.At) {
				use(comment.At, comment.Reason)
			}
		}
	}
	for _, ignore := range c.Policy.Ignores {
		if ignore.Matches(c.Folder, f) {
			use(ignore.At, ignore.Reason)
		}
	}
	baseline, _ := s.baseline(c) // conclude has checked it
	known := policy.KnownAs(c.Folder, f)
	if _, listed := baseline[known]; reason == "" && f.Severity != result.Note && (listed || s.options.WriteBaseline) {
		s.record(func() {
			path := s.baselinePath(c)
			if s.seen[path] == nil {
				s.seen[path] = policy.Baseline{}
			}
			s.seen[path][known] = source.Place{}
		})
		return "it is in the baseline"
	}
	return reason
}

func (s *Session) commentsIn(file *source.File) []*policy.Comment {
	if file == nil {
		return nil
	}
	return s.comments.Get(file, func() []*policy.Comment { return policy.Comments(file) })
}
