package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/lint/suppress"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// A ledger holds what a session has learned about ignores and baselines.
type ledger struct {
	comments  memo.Cache[*source.File, []*suppress.Comment]
	baselines memo.Map[string, suppress.Baseline]

	entries sync.Mutex
	// used holds the line of each ignore that matched, and matched the baselines' entries that did.
	used    map[string]bool
	matched map[baselineKey]bool
	usedBy  map[commentUse]bool
	// seen holds what to write into each baseline, by its absolute path.
	seen    map[string]suppress.Baseline
	tallies map[*suite.Case]*suppress.Tally
	// unjudged holds the subjects with a case that gave no objects, so that nothing is known to be gone.
	unjudged map[*suite.ChartUnderTest]bool
}

type baselineKey struct {
	path string
	suppress.Known
}

// A commentKey is the same for a comment and for its copy in a vendored subchart.
type commentKey struct {
	text string // of the whole file
	line int
}

// A commentUse says that a comment has matched a finding of a chart.
type commentUse struct {
	chart string
	commentKey
}

func keyOfComment(comment *suppress.Comment) commentKey {
	return commentKey{strings.ReplaceAll(comment.At.File.Text, "\r\n", "\n"), comment.At.Line()}
}

func (l *ledger) record(change func()) {
	l.entries.Lock()
	defer l.entries.Unlock()
	if l.used == nil {
		l.used, l.seen, l.unjudged = map[string]bool{}, map[string]suppress.Baseline{}, map[*suite.ChartUnderTest]bool{}
		l.matched, l.tallies = map[baselineKey]bool{}, map[*suite.Case]*suppress.Tally{}
		l.usedBy = map[commentUse]bool{}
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
func (s *Session) baseline(c *suite.Case) (suppress.Baseline, error) {
	path := s.baselinePath(c)
	if path == "" && s.options.WriteBaseline {
		return nil, errors.New(`--write-baseline needs a file: name one with --baseline, or with "baseline" in the config`)
	} else if path == "" {
		return nil, nil
	}
	return s.baselines.Try(path, func() (suppress.Baseline, error) {
		file, err := source.Read(path)
		switch {
		case err == nil:
			return suppress.ParseBaseline(file)
		case !errors.Is(err, fs.ErrNotExist):
			return nil, err
		case !s.options.WriteBaseline:
			return nil, fmt.Errorf("%w; --write-baseline creates it", err)
		}
		return suppress.Baseline{}, nil
	})
}

// adjust gives a finding the severity that its case's config asks for. It reports false if the rule is off.
func adjust(c *suite.Case, placed *rules.Finding, f *result.Finding) bool {
	severity, changed := c.Policy.Severities[f.Rule]
	// A rule's harmless findings stay notes when its serious ones are raised.
	harmless := f.Severity == result.Note && placed.Rule.Severity != result.Note
	if changed && !placed.IsFatal() && (!harmless || severity == suppress.Off) {
		f.Severity = severity
	}
	return f.Severity != suppress.Off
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
	for _, at := range placesOf(placed) {
		for _, comment := range s.commentsIn(at.File) {
			if comment.Covers(f.Rule, at) {
				use(comment.At, comment.Reason)
				s.record(func() { s.usedBy[commentUse{c.Chart, keyOfComment(comment)}] = true })
			}
		}
	}
	for _, ignore := range c.Policy.Ignores {
		if ignore.Matches(c.Folder, f) {
			use(ignore.At, ignore.Reason)
		}
	}
	if reason == "" && f.Severity != result.Note {
		return s.reasonInBaseline(c, placed, f)
	}
	return reason
}

// placesOf lists where a comment may stand for a finding.
func placesOf(f *rules.Finding) []source.Place {
	places := []source.Place{f.At}
	for _, r := range f.Related {
		places = append(places, r.At)
	}
	return places
}

func (s *Session) reasonInBaseline(c *suite.Case, placed *rules.Finding, f result.Finding) string {
	baseline, _ := s.baseline(c) // conclude has checked it
	if baseline == nil {
		return ""
	}
	path, sighting := source.Absolute(s.baselinePath(c)), suppress.Sight(c.Folder, c.Namespace, f, placed)
	if _, listed := baseline[sighting.Format1]; !listed {
		sighting.Format1 = cmp.Or(s.movedInFormat1(c, placed, baseline), sighting.Format1)
	}
	var verdict suppress.Verdict
	s.record(func() {
		if s.tallies[c] == nil {
			s.tallies[c] = &suppress.Tally{}
		}
		verdict = s.tallies[c].Add(baseline, sighting)
		s.matched[baselineKey{path, verdict.Key}] = true
		if !s.options.WriteBaseline {
			return
		}
		if s.seen[path] == nil {
			s.seen[path] = suppress.Baseline{}
		}
		s.seen[path][sighting.Known] = s.seen[path][sighting.Known].With(verdict.Needs)
	})
	switch {
	case verdict.Shared && !s.options.WriteBaseline:
		return "it is in the baseline, under an entry of format 1 that also covers another finding; --write-baseline tells them apart"
	case verdict.Covered || s.options.WriteBaseline:
		return "it is in the baseline"
	}
	return ""
}

// movedInFormat1 returns the entry of format 1 that has a finding at another place or path, or the zero key.
// Only a baseline with entries of such a rule costs a render.
func (s *Session) movedInFormat1(c *suite.Case, placed *rules.Finding, baseline suppress.Baseline) suppress.Known {
	formsOf := rules.Format1[placed.Rule]
	mayBeIt := func(known suppress.Known) bool {
		return known.Format1 && known.Chart == c.Folder && known.Rule == placed.Rule.ID
	}
	if formsOf == nil || !slices.ContainsFunc(slices.Collect(maps.Keys(baseline)), mayBeIt) {
		return suppress.Known{}
	}
	in, _, err := s.render(context.Background(), c) // a render has its own limits
	if err != nil {
		return suppress.Known{}
	}
	for _, form := range formsOf(context.Background(), *placed, in.Rendered) {
		key := suppress.Format1Key(c.Folder, publish(c.Chart, form))
		if _, listed := baseline[key]; listed {
			return key
		}
	}
	return suppress.Known{}
}

func (s *Session) commentsIn(file *source.File) []*suppress.Comment {
	if file == nil {
		return nil
	}
	return s.comments.Get(file, func() []*suppress.Comment { return suppress.Comments(file) })
}
