package testrun

import (
	"maps"
	"slices"
	"sync"

	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/snapshot"
	"github.com/chartrig/chartrig/harness/internal/snapshot/content"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// ranCases remembers how the cases of a session have ended. It is read once none is running.
type ranCases struct {
	mu *sync.Mutex
	// needsSnapshot has every case that ran. It is false for one that gave no objects, and is meant not to.
	needsSnapshot map[*suite.Case]bool
	// charts holds one finished case of each chart under test.
	charts map[*suite.ChartUnderTest]*suite.Case
	// unjudged holds those with a case that failed to give objects, so that nothing is known to be gone.
	unjudged map[*suite.ChartUnderTest]bool
	// files has every case that ran in this session, and not in another shard.
	files map[*suite.Case]caseFile
	// matched holds the masks and names of snapshotContent that have found something.
	matched map[*content.Pattern]bool
}

// A caseFile says what has become of a case's snapshot. It is empty if that was not compared.
type caseFile struct {
	state  result.SnapshotState
	layout snapshot.Layout
	// member is set in an update, for a compact file that holds what the case renders.
	member *snapshot.Member
}

func newRanCases() ranCases {
	return ranCases{
		mu: &sync.Mutex{}, needsSnapshot: map[*suite.Case]bool{}, charts: map[*suite.ChartUnderTest]*suite.Case{},
		unjudged: map[*suite.ChartUnderTest]bool{}, files: map[*suite.Case]caseFile{}, matched: map[*content.Pattern]bool{},
	}
}

func (r ranCases) addFile(c *suite.Case, file caseFile) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.files[c] = file
}

func (r ranCases) addMatched(patterns map[*content.Pattern]bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.Copy(r.matched, patterns)
}

func (r ranCases) add(o *run.Outcome, status result.Status) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.charts[o.Case.ChartUnderTest] = o.Case
	r.needsSnapshot[o.Case] = !o.Broken || status == result.Failed || o.Case.Declared != nil && o.Case.Declared.IsRelease() // which is only unknown
	if o.Broken && status == result.Failed {
		r.unjudged[o.Case.ChartUnderTest] = true
	}
}

// addOtherShards takes the entries that have not run here as run, so that Finish looks at whole charts.
func (r ranCases) addOtherShards(all []suite.Entry) {
	for _, c := range suite.Installations(suite.InReportOrder(all)) {
		if _, ran := r.needsSnapshot[c]; !ran {
			r.charts[c.ChartUnderTest] = c
			r.needsSnapshot[c] = true
		}
	}
}

// gaveNothing is true of a case that has turned out to need no snapshot.
func (r ranCases) gaveNothing(c *suite.Case) bool {
	needs, ran := r.needsSnapshot[c]
	return ran && !needs
}

// all reports whether each entry ran, and gave its objects unless it is meant not to.
func (r ranCases) all(entries []suite.Entry) bool {
	return !slices.ContainsFunc(suite.Installations(entries), func(c *suite.Case) bool {
		_, ran := r.needsSnapshot[c]
		return !ran || r.unjudged[c.ChartUnderTest]
	})
}
