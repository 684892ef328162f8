package run

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/result"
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
	err := Watch(ctx, Options{Paths: []string{folder}}, func(r *result.Result, _ FlagMask, err error) {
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
		}
	})
	if !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}
