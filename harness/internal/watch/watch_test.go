package watch

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/run/verdict"
	"github.com/chartrig/chartrig/harness/internal/testrun"
)

func TestWatchRerunsOnlyWhatAFileAffects(t *testing.T) {
	folder := t.TempDir()
	write := func(name, text string) {
		// Saved in one step, as the watcher may look at any moment.
		path, staged := filepath.Join(folder, name), filepath.Join(folder, "staged")
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(staged, []byte(text), 0o666), os.Rename(staged, path)); err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range []string{"a", "b"} {
		write(name+"/Chart.yaml", "{apiVersion: v2, name: "+name+", version: 1.0.0}")
		write(name+"/ci/one-values.yaml", "{}")
	}
	write("shared/map.yaml", "# nothing")
	write("shared/fixtures.yaml", "# nothing")
	if err := errors.Join(os.Mkdir(filepath.Join(folder, "a/templates"), 0o777), os.Symlink("../../shared/map.yaml", filepath.Join(folder, "a/templates/map.yaml"))); err != nil {
		t.Skip(err)
	}
	steps := []struct {
		ran        []string
		file, text string
	}{
		{[]string{"a/defaults", "a/ci/one", "b/defaults", "b/ci/one"}, "a/ci/one-values.yaml", "{key: 1}"},
		{[]string{"a/ci/one"}, "b/templates/new.yaml", "# nothing"},
		{[]string{"b/defaults", "b/ci/one"}, "a/chartrig.yaml", "cases: ["},
		{nil, "a/chartrig.yaml", "{discover: false, cases: [{name: own}]}"},
		{[]string{"a/own", "b/defaults", "b/ci/one"}, "shared/map.yaml", "# through a link"},
		{[]string{"a/own"}, "b/chartrig.yaml", "{lookup: ../shared/fixtures.yaml, values: ../shared/later.yaml}"},
		{nil, "shared/later.yaml", "{}"},
		{[]string{"a/own", "b/defaults", "b/ci/one"}, "shared/fixtures.yaml", "# still nothing"},
		{[]string{"b/defaults", "b/ci/one"}, "b/ci/two-values.yaml", "{}"},
		{[]string{"b/defaults", "b/ci/one", "b/ci/two"}, "a/chartrig.yaml", "{discover: false, cases: [{name: own, values: ../b/templates/new.yaml}]}"},
		{[]string{"a/own"}, "b/templates/new.yaml", "# one chart's values, and another's template"},
		{ran: []string{"a/own", "b/defaults", "b/ci/one", "b/ci/two"}},
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	// What fails runs again, so every case has its snapshot before its round.
	options := run.Options{Paths: []string{folder}, FailOn: "never"}
	update := options
	update.Update = true
	if _, err := testrun.Test(ctx, update, testrun.Options{}); err != nil {
		t.Fatal(err)
	}
	err := Run(ctx, options, func(r *result.Result, _ verdict.FlagMask, err error) {
		var ran []string
		for i := 0; err == nil && i < len(r.Cases); i++ {
			ran = append(ran, r.Cases[i].ID)
		}
		step := steps[0]
		if steps = steps[1:]; !slices.Equal(ran, step.ran) {
			t.Errorf("ran %q (%v), want %q", ran, err, step.ran)
		}
		if len(steps) == 0 {
			stop()
		} else {
			write(step.file, step.text)
			_, _ = testrun.Test(ctx, update, testrun.Options{}) // some steps break a config
		}
	})
	if !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestWatchSeesOtherCasesAndKeepsFailures(t *testing.T) {
	save := func(name, text string) error {
		return errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, []byte(text), 0o666))
	}
	addChart := func(name string) error {
		return save(name+"/Chart.yaml", "{apiVersion: v2, name: "+filepath.Base(name)+", version: 1.0.0}")
	}
	touchB := func() error { return save("b/values.yaml", "{}") }
	for name, row := range map[string]struct {
		before, change func() error
		ran            []string
	}{
		"a new chart":     {change: func() error { return addChart("c") }, ran: []string{"c/defaults"}},
		"a deleted chart": {change: func() error { return os.RemoveAll("b") }},
		"a new config": {
			change: func() error { return save("own/chartrig.yaml", "{chart: ../a, cases: [{name: own}]}") },
			ran:    []string{"a/defaults", "a/own"},
		},
		"a failed case": {
			before: func() error { return save("a/values.yaml", "[") }, change: touchB, ran: []string{"a/defaults", "b/defaults"},
		},
		"a failure outside the cases": {
			before: func() error {
				return save("a/crds/thing.yaml", "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: things.example.com}}")
			},
			change: touchB, ran: []string{"a/defaults", "b/defaults"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			if err := errors.Join(os.Mkdir(".git", 0o777), addChart("a"), addChart("b")); err != nil {
				t.Fatal(err)
			}
			_, err := testrun.Test(t.Context(), run.Options{Update: true}, testrun.Options{})
			if row.before != nil {
				err = errors.Join(err, row.before())
			}
			if err != nil {
				t.Fatal(err)
			}
			ctx, stop := context.WithTimeout(t.Context(), time.Minute)
			defer stop()
			var rounds []*result.Result
			_ = Run(ctx, run.Options{FailOn: "never"}, func(r *result.Result, _ verdict.FlagMask, err error) { // it ends with the context
				if rounds = append(rounds, r); err == nil && len(rounds) == 1 {
					err = row.change()
				} else {
					stop()
				}
				if err != nil {
					t.Fatal(err)
				}
			})
			if len(rounds) != 2 {
				t.Fatal("the change starts no round")
			}
			var ran []string
			for _, c := range rounds[1].Cases {
				ran = append(ran, c.ID)
			}
			if rounds[1].Status != result.Failed || !slices.Equal(ran, row.ran) {
				t.Errorf("the round has %s with %q, and should fail with %q", rounds[1].Status, ran, row.ran)
			}
		})
	}
}
