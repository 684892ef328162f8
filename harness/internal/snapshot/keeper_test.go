package snapshot_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/snapshot"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/testchart"
)

func TestKeeper(t *testing.T) {
	var codec snapshot.Codec
	holding := func(owner, value string) *snapshot.Snapshot {
		document := manifest.ParseWhole("{kind: ConfigMap, metadata: {name: a}, data: {a: " + value + "}}")
		return codec.New(owner, []snapshot.Entry{{Source: "a.yaml", Document: document}})
	}
	current := holding("us", "new")
	const absent = ""
	same, old, foreign := current.Text(), holding("us", "old").Text(), holding("them", "old").Text()
	damaged := old + "a: b: c\n"

	type operation func(snapshot.Keeper, snapshot.File) (snapshot.Comparison, error)
	reconcile := func(k snapshot.Keeper, f snapshot.File) (snapshot.Comparison, error) {
		return k.Reconcile(&codec, f, current)
	}
	empty := func(k snapshot.Keeper, f snapshot.File) (snapshot.Comparison, error) {
		return k.ReconcileEmpty(&codec, f)
	}
	prune := func(k snapshot.Keeper, f snapshot.File) (snapshot.Comparison, error) { return k.Prune(f, "") }

	for _, row := range []struct {
		name   string
		do     operation
		stored string
		// Each is the state in that mode, or else "error: " and a part of the error.
		test, onlyNew, update string
		// changes is the number of differences, and after is the file after an update.
		changes int
		after   string
	}{
		{"no file", reconcile, absent, "missing", "created", "created", 0, same},
		{"the same text", reconcile, same, "matches", "matches", "matches", 0, same},
		{"CRLF is left alone", reconcile, strings.ReplaceAll(same, "\n", "\r\n"), "matches", "matches", "matches", 0, strings.ReplaceAll(same, "\n", "\r\n")},
		{"the same data in another form", reconcile, same + "# a remark\n", "matches", "matches", "updated", 0, same},
		{"other data", reconcile, old, "differs", "differs", "updated", 1, same},
		{"a damaged file", reconcile, damaged, "error: damaged", "error: damaged", "updated", 0, same},
		{"another config's file", reconcile, foreign, "differs", "differs", "error: not ours", 1, foreign},
		{"nothing to hold, and no file", empty, absent, "matches", "matches", "matches", 0, absent},
		{"nothing to hold, and only a header", empty, codec.New("us", nil).Text(), "matches", "matches", "matches", 0, codec.New("us", nil).Text()},
		{"nothing to hold any more", empty, old, "differs", "differs", "removed", 1, absent},
		{"nothing to hold, and a damaged file", empty, damaged, "error: damaged", "error: damaged", "removed", 0, absent},
		{"nothing to hold, and another config's file", empty, foreign, "differs", "differs", "error: not ours", 1, foreign},
		{"an orphan", prune, old, "orphaned", "orphaned", "removed", 0, absent},
	} {
		afterOnlyNew := row.stored
		if row.stored == absent {
			afterOnlyNew = row.after
		}
		for _, mode := range []struct {
			name        string
			keeper      snapshot.Keeper
			want, after string
		}{
			{"test", snapshot.Keeper{}, row.test, row.stored},
			{"update", snapshot.Keeper{}, row.update, row.after},
			{"only new", snapshot.Keeper{OnlyNew: true}, row.onlyNew, afterOnlyNew},
			{"dry run", snapshot.Keeper{DryRun: true}, row.update, row.stored},
		} {
			t.Run(row.name+"/"+mode.name, func(t *testing.T) {
				file := snapshot.File{Store: snapshot.Store{Folder: t.TempDir()}, Name: "app/a.yaml", CheckOwner: func(held *source.File) error {
					if snapshot.ReadHeader(held.Text).Owner != "us" {
						return errors.New("not ours")
					}
					return nil
				}}
				if row.stored != absent {
					testchart.WantError(t, file.Store.Write(file.Name, row.stored), "")
				}
				mode.keeper.MayChange = func(path string) bool { return mode.name != "test" && path == file.Path() }
				got, err := row.do(mode.keeper, file)
				state, changes, wantError := result.SnapshotState(mode.want), row.changes, ""
				if text, isError := strings.CutPrefix(mode.want, "error: "); isError {
					state, changes, wantError = "", 0, text
				}
				testchart.WantError(t, err, wantError)
				if got.State != state || len(got.Changes) != changes {
					t.Errorf("got %+v, want %q with %d changes", got, state, changes)
				}
				if held := testchart.Must(file.Store.Read(file.Name)); (held == nil) != (mode.after == absent) || held != nil && held.Text != mode.after {
					t.Errorf("the file is %+v, want %q", held, mode.after)
				}
			})
		}
	}
}
