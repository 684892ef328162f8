//go:build linux

package cli_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chartrig/chartrig/harness/cli"
	"github.com/chartrig/chartrig/harness/internal/result"
)

func init() { programs["confined"] = confined }

// confined is chartrig under the hardship that its first argument names.
func confined() {
	limit := func(resource int, most uint64) error {
		return syscall.Setrlimit(resource, &syscall.Rlimit{Cur: most, Max: most})
	}
	var err error
	switch os.Args[1] {
	case "disk":
		err = limit(syscall.RLIMIT_FSIZE, 1024)
	case "rights":
		if os.Getuid() == 0 { // root writes to read-only folders
			err = syscall.Setuid(65534)
		}
	case "memory":
		// The race detector maps more than any cap would allow, and is slow.
		if info, _ := debug.ReadBuildInfo(); !slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
			err = errors.Join(limit(syscall.RLIMIT_DATA, 1<<30), limit(syscall.RLIMIT_CPU, 10))
		}
	}
	if err != nil {
		panic(err)
	}
	os.Args = os.Args[1:]
	os.Exit(cli.Main())
}

// A workspace holds a chart with many cases, whose snapshots all change with the value "text".
type workspace struct {
	*testing.T
	folder string
}

const manyCases = 60

func newWorkspace(t *testing.T) workspace {
	t.Parallel()
	w := workspace{t, t.TempDir()}
	cells := make([]string, manyCases)
	for i := range cells {
		cells[i] = fmt.Sprint(i)
	}
	w.write("app/Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}")
	w.write("app/chartrig.yaml", "{discover: false, cases: [{name: m, matrix: {cell: ["+strings.Join(cells, ",")+"]}}]}")
	w.write("app/templates/a.yaml", `{apiVersion: v1, kind: ConfigMap, metadata: {name: a{{ .Values.cell }} }, data: {a: {{ repeat 3000 .Values.text }} }}`)
	return w
}

func (w workspace) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w workspace) write(name, text string) {
	path := filepath.Join(w.folder, name)
	w.must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)))
}

type child struct {
	*exec.Cmd
	output *bytes.Buffer
}

func (w workspace) command(line string) child {
	words := strings.Fields(line)
	c := child{exec.CommandContext(w.Context(), words[0], words[1:]...), &bytes.Buffer{}}
	c.Dir, c.Stdout, c.Stderr = w.folder, c.output, c.output
	return c
}

func (w workspace) start(line string) child {
	c := w.command(line)
	w.must(c.Start())
	return c
}

func (w workspace) expect(c child, status int, message string) {
	w.Helper()
	_ = c.Wait() // the status says it
	if c.ProcessState.ExitCode() != status || !strings.Contains(c.output.String(), message) {
		w.Fatalf("%q: %v, want status %d and %q:\n%.2000s", c.Args, c.ProcessState, status, message, c.output)
	}
}

// stored returns every file of the snapshots folder.
func (w workspace) stored() map[string]string {
	files, folder := map[string]string{}, os.DirFS(filepath.Join(w.folder, "snapshots"))
	w.must(fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(folder, name)
		files[name] = string(data)
		return err
	}))
	return files
}

func (w workspace) update(text string) map[string]string {
	w.Helper()
	w.expect(w.start("chartrig update --verify=false --set text="+text), 0, "")
	return w.stored()
}

// whole requires each snapshot to be as in one of two states, and counts those that are as in the second.
func (w workspace) whole(before, after map[string]string) (updated int) {
	w.Helper()
	now := w.stored()
	for name := range before {
		if now[name] == after[name] {
			updated++
		} else if now[name] != before[name] {
			w.Fatalf("%s is neither old nor new: %.200q", name, now[name])
		}
	}
	return updated
}

// await returns as soon as a cell's snapshot has some content.
func (w workspace) await(cell int, state map[string]string) {
	name := fmt.Sprintf("app/m/cell=%d.yaml", cell)
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Microsecond) {
		if data, _ := os.ReadFile(filepath.Join(w.folder, "snapshots", name)); string(data) == state[name] {
			return
		}
	}
	w.Fatalf("%s was never written", name)
}

func TestKilledUpdateLeavesSnapshotsWhole(t *testing.T) {
	w := newWorkspace(t)
	after, before := w.update("new"), w.update("old")
	midway := 0
	for cell := 0; cell < manyCases; cell += 7 {
		c := w.start("chartrig update --set text=new")
		w.await(cell, after)
		_, _ = c.Process.Kill(), c.Wait() // it may have finished
		if w.whole(before, after) < manyCases {
			midway++
		}
		for name, text := range before {
			w.write("snapshots/"+name, text)
		}
	}
	if midway == 0 {
		t.Error("no kill came in time")
	}
	w.write("snapshots/app/m/.chartrig-LEFT.tmp", before["app/m/cell=0.yaml"][:100])
	w.write("snapshots/app/gone/.chartrig-LEFT.tmp", "")
	w.expect(w.start("chartrig test --set text=old"), 0, "")
	if now := w.update("old"); !maps.Equal(now, before) {
		t.Errorf("an update leaves %q", slices.Sorted(maps.Keys(now)))
	}
}

func TestTwoUpdatesAtOnce(t *testing.T) {
	w := newWorkspace(t)
	after, before := w.update("new"), w.update("old")
	for range 3 {
		w.must(os.RemoveAll(filepath.Join(w.folder, "snapshots")))
		w.write("snapshots/app/m/orphan.yaml", before["app/m/cell=0.yaml"])
		first, second := w.start("chartrig update --set text=old"), w.start("chartrig update --set text=new")
		w.expect(first, 0, "")
		w.expect(second, 0, "")
		if w.whole(before, after); len(w.stored()) != manyCases {
			t.Errorf("they leave %q", slices.Sorted(maps.Keys(w.stored())))
		}
	}
}

// newCompactWorkspace has one object in all cases, so that its copy and every case's file change with "text".
func newCompactWorkspace(t *testing.T) workspace {
	w := newWorkspace(t)
	w.write("app/templates/a.yaml", `{apiVersion: v1, kind: ConfigMap, metadata: {name: a},
  data: {a: "{{ .Values.text }}\n{{ .Values.text }}{{ .Values.cell }}\nb\nc\nd\ne", b: {{ repeat 3000 .Values.text }} }}`)
	w.expect(w.start("chartrig update --snapshot-layout compact --set text=old"), 0, "")
	return w
}

// passing lists the cases that pass with a text.
func (w workspace) passing(text string) (ids []string) {
	c := w.start("chartrig test --format json --set text=" + text)
	_ = c.Wait() // the report says it
	var r result.Result
	w.must(json.Unmarshal(c.output.Bytes(), &r))
	for _, each := range r.Cases {
		if each.Status == result.Passed {
			ids = append(ids, each.ID)
		}
	}
	return ids
}

func TestKilledUpdateLeavesCompactSnapshotsOldOrNew(t *testing.T) {
	w := newCompactWorkspace(t)
	after, before := w.update("new"), w.update("old")
	for _, cell := range []int{0, 20, 40} {
		c := w.start("chartrig update --set text=new")
		w.await(cell, after) // the copy is written, and the files after this one may not be
		_, _ = c.Process.Kill(), c.Wait()
		if old, updated := w.passing("old"), w.passing("new"); len(old)+len(updated) != manyCases {
			t.Errorf("%d snapshots are old and %d are new", len(old), len(updated))
		}
		if !maps.Equal(w.update("new"), after) || !maps.Equal(w.update("old"), before) {
			t.Error("an update does not mend them")
		}
	}
}

func TestTwoCompactUpdatesAtOnce(t *testing.T) {
	w := newCompactWorkspace(t)
	for _, texts := range [][2]string{{"new", "new"}, {"old", "other"}, {"new", "new"}, {"old", "other"}} {
		first, second := w.start("chartrig update --set text="+texts[0]), w.start("chartrig update --set text="+texts[1])
		w.expect(first, 0, "")
		w.expect(second, 0, "")
		if passing := slices.Concat(w.passing(texts[0]), w.passing(texts[1])); len(slices.Compact(slices.Sorted(slices.Values(passing)))) != manyCases {
			t.Errorf("after %q only these pass: %q", texts, passing)
		}
	}
}

// A cap on the size of files makes a write fail part of the way, as a full disk does.
func TestFullDisk(t *testing.T) {
	w := newWorkspace(t)
	before := w.update("old")
	w.expect(w.start("confined disk update --set text=new --fail-on never"), 1, "snapshots/app/m/cell=0.yaml: file too large")
	if !maps.Equal(w.stored(), before) {
		t.Error("the snapshots folder has changed")
	}
}

func TestReadOnlyFolder(t *testing.T) {
	w := newWorkspace(t)
	w.write("snapshots/app/m/orphan.yaml", w.update("old")["app/m/cell=0.yaml"])
	before, folder := w.stored(), filepath.Join(w.folder, "snapshots/app/m")
	w.must(errors.Join(os.Chmod(filepath.Dir(w.folder), 0o755), os.Chmod(folder, 0o555)))
	defer func() { w.must(os.Chmod(folder, 0o755)) }()
	w.expect(w.start("confined rights update --set text=new --fail-on never"), 1, "snapshots/app/m/cell=0.yaml: permission denied")
	w.expect(w.start("confined rights update --set text=old"), 1, "snapshots/app/m/orphan.yaml: permission denied")
	if !maps.Equal(w.stored(), before) {
		t.Error("the snapshots folder has changed")
	}
}

func TestInterruptedUpdatePrunesNothing(t *testing.T) {
	w := newWorkspace(t)
	after, before := w.update("new"), w.update("old")
	w.write("snapshots/app/m/orphan.yaml", before["app/m/cell=0.yaml"])
	w.write("app/templates/slow.yaml", `{{ if gt .Values.cell 3.0 }}{{ range until 9000 }}{{ range until 9000 }}{{ range until 9000 }}{{ end }}{{ end }}{{ end }}{{ end }}`)
	c := w.start("chartrig update --set text=new")
	w.await(0, after)
	w.must(c.Process.Signal(os.Interrupt))
	w.expect(c, 130, "chartrig: interrupted")
	if updated := w.whole(before, after); updated > 4 || w.stored()["app/m/orphan.yaml"] == "" {
		t.Errorf("%d snapshots were written, or the orphan is gone", updated)
	}
}

func TestInterruptEndsAWaitForInput(t *testing.T) {
	w := newWorkspace(t)
	c := w.command("chartrig validate -")
	input, err := c.StdinPipe()
	w.must(errors.Join(err, c.Start()))
	_, err = input.Write(bytes.Repeat([]byte("\n"), 2<<20)) // more than a pipe holds, so the command is reading
	w.must(errors.Join(err, c.Process.Signal(os.Interrupt)))
	w.expect(c, 130, "chartrig: interrupted")
}
