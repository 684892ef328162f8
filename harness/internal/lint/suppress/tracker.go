package suppress

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A Tracker says which findings are suppressed, and remembers which ignores and baseline entries that took. It is
// safe for concurrent use.
type Tracker struct {
	// writing says that the run writes its baselines, so that they cover every finding.
	writing   bool
	comments  memo.Cache[*source.File, []*Comment]
	baselines memo.Map[string, Baseline]

	mu sync.Mutex
	// used holds the place of each ignore that matched, and usedBy the comments among those, by chart.
	used   map[string]bool
	usedBy map[commentUse]bool
	// matched holds the baselines' entries that matched, and seen what to write into each. Both go by absolute path.
	matched map[baselineKey]bool
	seen    map[string]Baseline
}

type baselineKey struct {
	path string
	Known
}

type commentUse struct {
	chart string
	commentKey
}

// NewTracker returns one that has seen no finding.
func NewTracker(writeBaselines bool) *Tracker {
	return &Tracker{
		writing: writeBaselines, used: map[string]bool{}, usedBy: map[commentUse]bool{}, matched: map[baselineKey]bool{}, seen: map[string]Baseline{},
	}
}

// A Case is what suppressing needs to know of one case.
type Case struct {
	Policy
	// Chart is the chart's path, and Folder the name that configs and baselines know it by.
	Chart, Folder, Namespace string
	// Format1Forms lists the other forms that a finding may have in a baseline of format 1. It costs a render.
	Format1Forms func(*lint.Finding) []result.Finding

	tally Tally
}

// Comments finds the ignores in a file, which may be nil.
func (t *Tracker) Comments(file *source.File) []*Comment {
	if file == nil {
		return nil
	}
	return t.comments.Get(file, func() []*Comment { return Comments(file) })
}

// Baseline reads the one at a path, and gives nil for the path "". Its error is one of usage.
func (t *Tracker) Baseline(path string) (Baseline, error) {
	if path == "" && t.writing {
		return nil, errors.New(`--write-baseline needs a file: name one with --baseline, or with "baseline" in the config`)
	}
	if path == "" {
		return nil, nil
	}
	return t.baselines.Try(path, func() (Baseline, error) {
		file, err := source.Read(path)
		switch {
		case err == nil:
			return ParseBaseline(file)
		case !errors.Is(err, fs.ErrNotExist):
			return nil, err
		case !t.writing:
			return nil, fmt.Errorf("%w; --write-baseline creates it", err)
		}
		return Baseline{}, nil
	})
}

// Reason says why a finding does not count, or returns "". It takes the finding as its rule gave it and as published.
func (t *Tracker) Reason(c *Case, placed *lint.Finding, f result.Finding) string {
	if placed.IsFatal() {
		return ""
	}
	reason := t.reasonInIgnores(c, placed, f)
	if reason == "" && f.Severity != result.Note {
		return t.reasonInBaseline(c, placed, f)
	}
	return reason
}

// reasonInIgnores gives that of the first ignore that matches, and counts them all as used.
func (t *Tracker) reasonInIgnores(c *Case, placed *lint.Finding, f result.Finding) (reason string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, at := range append(placed.Places(), placed.Former...) {
		for _, comment := range t.Comments(at.File) {
			if comment.Covers(f.Rule, at) {
				t.used[placeID(comment.At)] = true
				t.usedBy[commentUse{c.Chart, comment.key()}] = true
				reason = cmp.Or(reason, comment.Reason)
			}
		}
	}
	forms := append(FormerForms(c.Chart, placed, f), f)
	for _, ignore := range c.Ignores {
		if slices.ContainsFunc(forms, func(form result.Finding) bool { return ignore.Matches(c.Folder, form) }) {
			t.used[placeID(ignore.At)] = true
			reason = cmp.Or(reason, ignore.Reason)
		}
	}
	return reason
}

// FormerForms gives a published finding of a chart at each of its former places.
func FormerForms(chartPath string, placed *lint.Finding, f result.Finding) (forms []result.Finding) {
	for _, at := range placed.Former {
		f.Place = result.Place{File: source.Relative(chartPath, at.File.Path), Line: at.Line(), Column: at.Column()}
		f.Source = at.LineText()
		forms = append(forms, f)
	}
	return forms
}

func placeID(at source.Place) string {
	return fmt.Sprint(source.Absolute(at.File.Path), at.Line(), at.Column())
}

func (t *Tracker) reasonInBaseline(c *Case, placed *lint.Finding, f result.Finding) string {
	baseline, _ := t.Baseline(c.Baseline) // a broken one has ended the run
	if baseline == nil {
		return ""
	}
	occurrence := NewOccurrence(c.Folder, c.Namespace, f, placed)
	if _, listed := baseline[occurrence.Format1]; !listed {
		occurrence.Format1 = cmp.Or(c.movedInFormat1(placed, baseline), occurrence.Format1)
	}
	for _, form := range FormerForms(c.Chart, placed, f) {
		occurrence.Former = append(occurrence.Former, NewOccurrence(c.Folder, c.Namespace, form, placed))
	}
	verdict := c.tally.Add(baseline, occurrence)
	t.record(source.Absolute(c.Baseline), occurrence.Known, verdict)
	switch {
	case verdict.Shared && !t.writing:
		return "it is in the baseline, under an entry of format 1 that also covers another finding; --write-baseline tells them apart"
	case verdict.Covered || t.writing:
		return InBaseline
	}
	return ""
}

func (t *Tracker) record(path string, known Known, verdict Verdict) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.matched[baselineKey{path, verdict.Key}] = true
	if t.seen[path] == nil {
		t.seen[path] = Baseline{}
	}
	t.seen[path][known] = t.seen[path][known].With(verdict.Needs)
}

// movedInFormat1 returns the entry of format 1 that has a finding at another place or path, or the zero key.
func (c *Case) movedInFormat1(placed *lint.Finding, baseline Baseline) Known {
	mayBeIt := func(known Known) bool {
		return known.Format1 && known.Chart == c.Folder && known.Rule == placed.Rule.ID
	}
	if rules.Format1[placed.Rule] == nil || !slices.ContainsFunc(slices.Collect(maps.Keys(baseline)), mayBeIt) {
		return Known{}
	}
	for _, form := range c.Format1Forms(placed) {
		key := Format1Key(c.Folder, form)
		if _, listed := baseline[key]; listed {
			return key
		}
	}
	return Known{}
}

// IsUsed reports whether the ignore at a place has matched a finding.
func (t *Tracker) IsUsed(at source.Place) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.used[placeID(at)]
}

// IsUsedBy reports whether a comment, or a copy of it, has matched a finding of a chart.
func (t *Tracker) IsUsedBy(chartPath string, comment *Comment) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.usedBy[commentUse{chartPath, comment.key()}]
}

// HasMatched reports whether an entry of the baseline at a path has matched a finding.
func (t *Tracker) HasMatched(path string, known Known) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.matched[baselineKey{source.Absolute(path), known}]
}

// Seen holds the entries that would cover all that was held against the baseline at a path.
func (t *Tracker) Seen(path string) Baseline {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.seen[source.Absolute(path)])
}

// InBaseline is the reason of a finding that only the baseline sets aside.
const InBaseline = "it is in the baseline"
