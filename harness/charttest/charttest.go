// Package charttest runs chartrig's cases under `go test`, and renders charts for tests written in Go.
//
//	func TestCharts(t *testing.T) { charttest.Run(t, "charts/app") }
//
// `go test -update` rewrites the snapshots. That flag is goldie's, as are -template and -clean, so a test
// package that imports this one must not define flags with those names.
package charttest

import (
	"flag"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sebdah/goldie/v2"

	"github.com/chartrig/chartrig/harness"
	"github.com/chartrig/chartrig/harness/internal/hook"
	"github.com/chartrig/chartrig/harness/internal/report"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/suite"
	"github.com/chartrig/chartrig/harness/internal/testcache"
	"github.com/chartrig/chartrig/harness/internal/testrun"
)

// Run runs one subtest for each case, named by the case's id. The paths are those that `chartrig test`
// takes, from the test's own folder. The verdicts and the snapshots are the same as that command's.
func Run(t *testing.T, paths ...string) {
	t.Helper()
	RunWith(t, harness.Options{Paths: paths})
}

// RunWith is Run with options.
func RunWith(t *testing.T, options harness.Options) {
	t.Helper()
	disableCache(t)
	options.Update = options.Update || flagValue("update") == "true"
	session, err := testrun.Open(t.Context(), hook.RunOptions(options), testrun.Options{})
	if err == nil {
		err = session.Plan.CheckOptions()
	}
	if err != nil {
		t.Fatal(err)
	}
	ran := make([]bool, len(session.Selected))
	_ = session.Workers().Each(t.Context(), len(ran), func(i int) { // a test's context outlasts its subtests
		t.Run(session.Selected[i].ID(), func(t *testing.T) {
			ran[i] = true
			runCase(t, session, session.Selected[i])
		})
	})

	// A -run or -skip that reaches into the subtests says nothing about the snapshots outside it.
	whole := !slices.Contains(ran, false) && strings.Count(flagValue("test.run"), "/") <= strings.Count(t.Name(), "/")
	rest := result.New()
	session.Finish(t.Context(), rest, whole)
	tell(t, rest)
}

var textOptions = report.TextOptions{Accept: func(string) string { return "go test -update" }}

func tell(t testing.TB, r *result.Result) {
	t.Helper()
	if details := report.Details(r, textOptions); r.Status == result.Failed {
		t.Error("\n" + details)
	} else if details != "" {
		t.Log("\n" + details)
	}
}

func runCase(t *testing.T, session *testrun.Session, entry suite.Entry) {
	c := entry.Installation()
	r, err := session.Run(t.Context(), []suite.Entry{entry})
	if err != nil {
		t.Fatal(err)
	}
	logNotValidated(t, r)
	switch verdict := r.Cases[0]; {
	case verdict.Status == result.Skipped && verdict.Test != nil:
		t.Skip(verdict.Test.SkipReason)
	case verdict.Status == result.Skipped:
		t.Skip("the chart needs values:", r.Findings[0].Message)
	case flagValue("update") != "true" && (verdict.SnapshotState == result.SnapshotMatches || verdict.SnapshotState == result.SnapshotDiffers):
		// Writing stays with chartrig's own store, since goldie's is not atomic and prunes whole folders.
		actual, err := session.Snapshot(t.Context(), c)
		if err != nil {
			t.Fatal(err)
		}
		goldie.New(t,
			goldie.WithFixtureDir(c.Store.Folder), goldie.WithNameSuffix(".yaml"),
			goldie.WithEqualFn(func(a, b []byte) bool { return session.SameSnapshot(c, a, b) }),
			goldie.WithDiffFn(func(_, _ string) string { return report.Details(r, textOptions) }),
		).Assert(t, filepath.FromSlash(c.ID()), []byte(actual))
	}
	if !t.Failed() {
		tell(t, r)
	}
}

func logNotValidated(t testing.TB, r *result.Result) {
	t.Helper()
	if len(r.NotValidated) > 0 {
		t.Log("not validated, for want of a schema:", strings.Join(r.NotValidated, ", "))
	}
}

func flagValue(name string) string {
	if f := flag.Lookup(name); f != nil {
		return f.Value.String()
	}
	return ""
}

func disableCache(t testing.TB) {
	t.Helper()
	if err := testcache.Disable(); err != nil {
		t.Fatal(err)
	}
}
