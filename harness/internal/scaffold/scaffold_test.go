package scaffold

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/chartrig/chartrig/harness/internal/snapshot"
)

// inFolder starts a test in a new folder that holds some files. A Chart.yaml with no text gets a valid one.
func inFolder(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		if filepath.Base(name) == "Chart.yaml" && text == "" {
			text = "{apiVersion: v2, name: app, version: 1.0.0}"
		}
		if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

// mustWrite returns what Write tells too.
func mustWrite(t *testing.T, r Request) (setup Setup, told []string) {
	t.Helper()
	r.Tell = func(verb, path string) { told = append(told, verb+" "+filepath.ToSlash(path)) }
	setup, err := Write(r)
	if err != nil {
		t.Fatal(err)
	}
	return setup, told
}

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestChartsOfTheConfig(t *testing.T) {
	for name, row := range map[string]struct {
		files map[string]string
		want  []string
	}{
		"the folder is a chart":  {map[string]string{"Chart.yaml": ""}, nil},
		"a glob for each folder": {map[string]string{"x/a/Chart.yaml": "", "x/b/Chart.yaml": "", "y/c/Chart.yaml": ""}, []string{"x/*", "y/*"}},
		"beside an archive":      {map[string]string{"x/a/Chart.yaml": "", "x/old.tgz": ""}, []string{"x/a"}},
		"beside a hidden chart":  {map[string]string{"x/a/Chart.yaml": "", "x/.b/Chart.yaml": ""}, []string{"x/a"}},
		"beside a chart with a config": {
			map[string]string{"x/a/Chart.yaml": "", "x/b/Chart.yaml": "", "x/b/chartrig.yaml": "version: 1"}, []string{"x/a"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			inFolder(t, row.files)
			mustWrite(t, Request{Folder: "."})
			var config struct{ Chart []string }
			if err := yaml.Unmarshal([]byte(read(t, configName)), &config); err != nil || !slices.Equal(config.Chart, row.want) {
				t.Errorf("got %q, %v; want %q", config.Chart, err, row.want)
			}
		})
	}
}

func TestASecondRunKeepsEveryFile(t *testing.T) {
	inFolder(t, map[string]string{"Chart.yaml": "", ".helmignore": "*.bak"})
	request := Request{Folder: ".", GoTest: true, Workflow: true, Release: "v1.0.0"}
	setup, told := mustWrite(t, request)
	want := []string{"Created " + configName, "Created " + goTestName, "Created " + moduleName, "Created " + workflowName, "Extended .helmignore"}
	if setup != (Setup{configName, true, snapshot.Compact}) || !slices.Equal(told, want) {
		t.Errorf("the first run gives %v and tells %q", setup, told)
	}
	ignored := read(t, ".helmignore")
	if !strings.HasPrefix(ignored, "*.bak\n/") || !strings.Contains(ignored, "\n/"+configName+"\n") {
		t.Errorf(".helmignore holds %q", ignored)
	}

	if err := os.WriteFile(goTestName, []byte("package edited"), 0o666); err != nil {
		t.Fatal(err)
	}
	setup, told = mustWrite(t, request)
	if !slices.Equal(told, []string{"Kept " + configName, "Kept " + goTestName, "Kept " + workflowName}) {
		t.Errorf("the second run tells %q", told)
	}
	if read(t, goTestName) != "package edited" || read(t, ".helmignore") != ignored {
		t.Error("the second run changes a file")
	}
	if !setup.NeedsBaseline {
		t.Error("the second run forgets that the baseline is not written yet")
	}
}

func TestTheGoTestJoinsThePackageAndModuleThatExist(t *testing.T) {
	inFolder(t, map[string]string{"app/Chart.yaml": "", "doc.go": "package deploy", moduleName: "module mine"})
	mustWrite(t, Request{Folder: ".", GoTest: true})
	if text := read(t, goTestName); !strings.HasPrefix(text, "package deploy_test\n") || read(t, moduleName) != "module mine" {
		t.Errorf("got %q and the module %q", text, read(t, moduleName))
	}
}

func TestALibraryStandsInOnlyForTheVersionThatIsLocked(t *testing.T) {
	const remote = "repository: 'https://charts.example.com'"
	for locked, want := range map[string]bool{"1.0.0": false, "1.1.0": true} {
		inFolder(t, map[string]string{
			"app/Chart.yaml": "{apiVersion: v2, name: app, version: 1.0.0, dependencies: [{name: lib, version: 1.x, " + remote + "}]}",
			"app/Chart.lock": "dependencies: [{name: lib, version: " + locked + ", " + remote + "}]",
			"lib/Chart.yaml": "{apiVersion: v2, name: lib, version: 1.1.0, type: library}",
		})
		mustWrite(t, Request{Folder: "."})
		if got := strings.Contains(read(t, configName), `"lib": "lib"`); got != want {
			t.Errorf("with a lock on %s, standing in is %t", locked, got)
		}
	}
}

func TestARefusedRequestWritesNothing(t *testing.T) {
	for name, row := range map[string]struct {
		request Request
		want    string
	}{
		"a bad version": {Request{Folder: "app", KubeVersion: "new"}, "--kube-version"},
		"no chart":      {Request{Folder: "docs"}, "docs"},
	} {
		t.Run(name, func(t *testing.T) {
			inFolder(t, map[string]string{"app/Chart.yaml": "", "docs/a.md": ""})
			_, err := Write(row.request)
			written, _ := filepath.Glob("*/" + configName)
			if err == nil || !strings.Contains(err.Error(), row.want) || len(written) > 0 {
				t.Errorf("got %v and the files %q", err, written)
			}
		})
	}
}
