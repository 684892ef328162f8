package cli_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/tools/txtar"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/chartrig/chartrig/harness/cli"
)

// programs are what the test binary runs as, when a test starts it under such a name.
var programs = map[string]func(){"chartrig": func() { os.Exit(cli.Main()) }}

func TestMain(m *testing.M) { testscript.Main(m, programs) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": status, "replace": replace, "crlf": crlf, "package": packageChart,
		},
	})
}

// A script that leaves commands out must do so with skip, which .ci/run sees. After stop, or a command
// whose condition is false, the script passes.
func TestScriptsLeaveNothingOutInSilence(t *testing.T) {
	paths, _ := filepath.Glob("testdata/script/*.txtar")
	if len(paths) == 0 {
		t.Fatal("there is no script")
	}
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(archive.Comment)) {
			if mayLeaveOut.MatchString(line) && !conditionalSkip.MatchString(line) {
				t.Errorf("%s: use skip in place of: %s", path, line)
			}
		}
	}
}

var (
	mayLeaveOut     = regexp.MustCompile(`^\s*(?:\[|stop\b)`)
	conditionalSkip = regexp.MustCompile(`^\s*(?:\[\S+\]\s+)+skip\b`)
)

// status CODE PROGRAM ARGS… runs a program and requires an exit status, and no stack trace.
func status(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		exit, ok := errors.AsType[*exec.ExitError](err)
		if !ok {
			ts.Fatalf("%v", err)
		}
		got = exit.ExitCode()
	}
	if strconv.Itoa(got) != args[0] || strings.Contains(ts.ReadFile("stderr"), "goroutine ") {
		ts.Fatalf("exit status %d, want %s and no stack trace", got, args[0])
	}
}

// replace FILE OLD NEW edits a file. \n and \r stand for line endings.
func replace(ts *testscript.TestScript, _ bool, args []string) {
	endings := strings.NewReplacer(`\n`, "\n", `\r`, "\r")
	text, old := ts.ReadFile(args[0]), endings.Replace(args[1])
	if !strings.Contains(text, old) {
		ts.Fatalf("%s does not hold %q", args[0], old)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, old, endings.Replace(args[2]))), 0o666))
}

// crlf FILE… gives files the line endings of Windows.
func crlf(ts *testscript.TestScript, _ bool, names []string) {
	for _, name := range names {
		replace(ts, false, []string{name, "\n", "\r\n"})
	}
}

// package CHART FOLDER writes a chart's archive, as `helm package` does.
func packageChart(ts *testscript.TestScript, _ bool, args []string) {
	loaded, err := loader.Load(ts.MkAbs(args[0]))
	ts.Check(err)
	_, err = chartutil.Save(loaded, ts.MkAbs(args[1]))
	ts.Check(err)
}
