package fix_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/explore"
	"github.com/chartrig/chartrig/harness/internal/fix"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/run/verdict"
	"github.com/chartrig/chartrig/harness/internal/suite"
	"github.com/chartrig/chartrig/harness/internal/testchart"
)

const faulty = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app}\ndata:\n  size: {{ 3 }} # in €"

// chartWith writes a chart with one template, and returns the path of that.
func chartWith(t *testing.T, template string) string {
	folder := testchart.Write(t, map[string]string{
		"Chart.yaml": "{apiVersion: v2, name: app, version: 1.0.0}", "templates/map.yaml": template,
	})
	return filepath.Join(folder, "templates", "map.yaml")
}

func repair(t *testing.T, template string, ask func(result.Finding) (bool, error)) error {
	search := explore.Options{
		Budget: 20, Progress: func(string, int) {}, Command: func(explore.Trial, suite.Settings, verdict.FlagMask) string { return "" },
	}
	_, err := fix.Run(t.Context(), run.Options{Paths: []string{filepath.Dir(filepath.Dir(template))}}, fix.Options{Search: search, Ask: ask})
	return err
}

func TestAllOtherBytesAndTheModeStay(t *testing.T) {
	for name, text := range map[string]string{
		"no last line break": faulty,
		"byte order mark":    "\ufeff" + faulty,
		"mixed line endings": strings.Replace(faulty, "\n", "\r\n", 2) + "\r\n",
	} {
		t.Run(name, func(t *testing.T) {
			path := chartWith(t, text)
			testchart.WantError(t, os.Chmod(path, 0o640), "")
			mode := testchart.Must(os.Stat(path)).Mode()
			testchart.WantError(t, repair(t, path, nil), "")
			if got, want := string(testchart.Must(os.ReadFile(path))), strings.Replace(text, "{{ 3 }}", "{{ 3 | quote }}", 1); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
			if got := testchart.Must(os.Stat(path)).Mode(); got != mode {
				t.Errorf("the mode went from %v to %v", mode, got)
			}
		})
	}
}

func TestAFileThatChangedMeanwhileIsRefused(t *testing.T) {
	path := chartWith(t, faulty)
	saved := "# saved in an editor\n" + faulty
	err := repair(t, path, func(result.Finding) (bool, error) { return true, os.WriteFile(path, []byte(saved), 0o666) })
	testchart.WantError(t, err, "has changed since it was read")
	if got := string(testchart.Must(os.ReadFile(path))); got != saved {
		t.Errorf("the file holds %q", got)
	}
}
