package chart

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	loader3 "helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	loader4 "helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil4 "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/testchart"
)

type fileSet = map[string]string

// listing puts a file's first dependency on line 2.
func listing(dependencies ...string) string {
	if len(dependencies) == 0 {
		return ""
	}
	return "dependencies:\n- {" + strings.Join(dependencies, "}\n- {") + "}\n"
}

func metadataOf(name, version string, dependencies ...string) string {
	return listing(dependencies...) + fmt.Sprintf("apiVersion: v2\nname: %s\nversion: %s\n", name, version)
}

// pack does what `helm dependency build` does with a file:// source.
func pack(helm int, from, into string) {
	if helm == 4 {
		testchart.Must(chartutil4.Save(testchart.Must(loader4.LoadDir(from)), into))
	} else {
		testchart.Must(chartutil.Save(testchart.Must(loader3.LoadDir(from)), into))
	}
}

func TestMismatches(t *testing.T) {
	const (
		remote = "name: db, repository: 'https://example.com', version: "
		local  = "name: db, repository: 'file://../db', version: "
		base   = "name: base, repository: 'file://../base', version: 1.x"
	)
	app := func(dependencies ...string) string { return metadataOf("app", "1.0.0", dependencies...) }
	// The folders db, db2 and base can be packed into the charts folder of another.
	shared := fileSet{
		"app/Chart.yaml": app(local + "1.x"), "db/Chart.yaml": metadataOf("db", "1.0.0"), "db/templates/a.yaml": "a: 1\nb: 2\n",
		"db2/Chart.yaml": metadataOf("db", "1.1.0"), "base/Chart.yaml": metadataOf("base", "1.0.0"),
	}
	for _, row := range []struct {
		name string
		// Files are written, then packs such as "db>app" are made, and then edits are written. An empty edit deletes.
		files    fileSet
		packs    string
		edits    fileSet
		supplied string
		want     string
	}{
		{name: "in range", files: fileSet{"app/Chart.yaml": app(remote + "^1")}, packs: "db>app"},
		{name: "out of range", files: fileSet{"app/Chart.yaml": app(remote + "2.x")}, packs: "db>app", want: `app/Chart.yaml:2 db is declared as "2.x", but charts/ holds 1.0.0`},
		{name: "the user's choice", files: fileSet{"app/Chart.yaml": app(remote + "2.x")}, packs: "db>app", supplied: "db2"},
		{name: "a folder", files: fileSet{"app/Chart.yaml": app("name: db, version: 2.x"), "app/charts/x/Chart.yaml": metadataOf("db", "1.0.0")}, want: "holds 1.0.0"},
		{name: "no version", files: fileSet{"app/Chart.yaml": app("name: db")}, packs: "db>app"},
		{name: "no version loses an alias", files: fileSet{"app/Chart.yaml": app("name: db, alias: x")}, packs: "db>app", want: "db (as x)"},
		{name: "no range", files: fileSet{"app/Chart.yaml": app(remote + "latest")}, packs: "db>app", want: "no range"},
		{name: "a pre-release", files: fileSet{"app/Chart.yaml": app(remote + "1.x"), "db/Chart.yaml": metadataOf("db", "1.2.0-rc.1")}, packs: "db>app", want: "pre-release"},
		{name: "a pre-release that is asked for", files: fileSet{"app/Chart.yaml": app(remote + "^1.0.0-0"), "db/Chart.yaml": metadataOf("db", "1.2.0-rc.1")}, packs: "db>app"},
		{name: "requirements", files: fileSet{"app/Chart.yaml": "{name: app, version: 1.0.0, apiVersion: v1}", "app/requirements.yaml": listing(remote + "1.x"), "app/requirements.lock": listing(remote + "1.1.0")},
			packs: "db>app", want: "app/requirements.yaml:2 db is locked at 1.1.0, but 1.0.0"},

		{name: "two aliases", files: fileSet{"app/Chart.yaml": app(remote+"1.0.0, alias: a", remote+"1.x, alias: b"), "app/Chart.lock": listing(remote+"1.0.0", remote+"1.1.0")}, packs: "db>app db2>app"},
		{name: "two aliases, one version", files: fileSet{"app/Chart.yaml": app(remote+"1.0.0, alias: a", remote+"1.1.0, alias: b")}, packs: "db>app", want: "Chart.yaml:3 db (as b)"},
		{name: "two aliases, two sources", files: fileSet{"app/Chart.yaml": app(local+"1.0.0, alias: a", "name: db, repository: 'file://../db2', version: 1.1.0, alias: b")}},
		{name: "a leftover", files: fileSet{"app/Chart.yaml": app(remote + "1.1.0")}, packs: "db>app db2>app", want: "db 1.0.0 is left over"},
		{name: "a leftover in range", files: fileSet{"app/Chart.yaml": app(remote + "1.x"), "app/Chart.lock": listing(remote + "1.0.0")}, packs: "db>app db2>app", want: "db 1.1.0 is left over"},
		{name: "undeclared", files: fileSet{"app/Chart.yaml": app()}, packs: "db>app"},
		{name: "no longer declared", files: fileSet{"app/Chart.yaml": app(), "app/Chart.lock": listing(remote + "1.0.0")}, packs: "db>app", want: "app/Chart.lock:2 db is no longer declared"},

		{name: "a lock out of range", files: fileSet{"app/Chart.yaml": app(remote + "1.1.0"), "app/Chart.lock": listing(remote + "1.0.0")}, packs: "db2>app", want: "Chart.lock has 1.0.0"},
		{name: "a lock without it", files: fileSet{"app/Chart.lock": "dependencies: [null]"}, packs: "db>app", want: "does not list it"},
		{name: "a lock of another repository", files: fileSet{"app/Chart.lock": listing(remote + "1.0.0")}, packs: "db>app", want: "another repository"},
		{name: "a lock of a named repository", files: fileSet{"app/Chart.yaml": app("name: db, repository: '@x', version: 1.x"), "app/Chart.lock": listing(remote + "1.0.0")}, packs: "db>app"},
		{name: "a lock that holds a range", files: fileSet{"app/Chart.yaml": app("name: db, version: 1.x"), "app/Chart.lock": listing("name: db, version: 1.x")}, packs: "db>app"},

		{name: "a fresh build", packs: "base>db db>app", files: fileSet{
			"db/Chart.yaml": "# A comment\n" + metadataOf("db", "1.0.0", base+", import-values: [a, {child: b, parent: c}]") + "unknown: 1\ndescription: |\n  two\n  lines\nkeywords: []\n",
			"db/Chart.lock": listing(base), "db/.helmignore": "*.md\n", "db/a.md": "a", "db/values.yaml": "\ufeffa: 1\r\n", "db/values.schema.json": "{}", "db/templates/.swap": "a",
		}, edits: fileSet{"db/a.md": "b", "db/templates/a.yaml": "a: 1\r\nb: 2\r\n", "db/charts": ""}},
		{name: "a fresh build of Helm 2's form", packs: "base>db db>app", files: fileSet{"db/Chart.yaml": "{name: db, version: 1.0.0}", "db/requirements.yaml": listing(base)}},
		{name: "a source that was not built", files: fileSet{"db/Chart.yaml": metadataOf("db", "1.0.0", base)}, packs: "db>app"},
		{name: "a source that is absent", packs: "db>app", edits: fileSet{"db": ""}, want: "app/Chart.yaml:2 the copy of db in charts/ cannot be compared with file://../db"},
		{name: "a source that is no chart", packs: "db>app", edits: fileSet{"db/Chart.yaml": ""}, want: "cannot be compared with"},
		{name: "an absent source of two aliases", files: fileSet{"app/Chart.yaml": app(local+"1.x, alias: a", local+"1.x, alias: b")}, packs: "db>app", edits: fileSet{"db": ""}, want: "cannot be compared with"},
		{name: "an absent source in an unpacked download", files: fileSet{"app/charts/db/Chart.yaml": metadataOf("db", "1.0.0")}, edits: fileSet{"db": ""}, want: "cannot be compared with"},
		{name: "an absent source in a vendored chart", files: fileSet{"app/Chart.yaml": app(), "app/charts/mid/Chart.yaml": metadataOf("mid", "1.0.0", local+"1.x")}, packs: "db>app/charts/mid", want: "cannot be compared with"},
		{name: "an absent source in an archive", files: fileSet{"app/Chart.yaml": app(), "mid/Chart.yaml": metadataOf("mid", "1.0.0", local+"1.x")}, packs: "db>mid mid>app"},
		{name: "a source that is an archive", files: fileSet{"app/Chart.yaml": app("name: db, version: 1.x, repository: 'file://charts/db-1.0.0.tgz'")}, packs: "db>app"},
		{name: "an edited source within charts", files: fileSet{"app/Chart.yaml": app("name: db, version: 1.x, repository: 'file://charts/db'"), "app/charts/db/Chart.yaml": metadataOf("db", "1.0.0")},
			packs: "app/charts/db>app", edits: fileSet{"app/charts/db/values.yaml": "a: 1"}, want: "first in values.yaml. Helm renders either"},
		{name: "two copies that differ", files: fileSet{"app/Chart.yaml": app(remote + "1.x"), "app/charts/db/Chart.yaml": metadataOf("db", "1.0.0")}, packs: "db>app", want: "app/Chart.yaml:2 charts/ holds two copies of db 1.0.0"},
		{name: "two undeclared copies that differ", files: fileSet{"app/Chart.yaml": app(), "app/charts/db/Chart.yaml": metadataOf("db", "1.0.0")}, packs: "db>app", want: "two copies"},
		{name: "two copies that agree", files: fileSet{"app/Chart.yaml": app(remote + "1.x"), "app/charts/db/Chart.yaml": metadataOf("db", "1.0.0")}, packs: "app/charts/db>app"},
		{name: "Helm 2's form with dependencies in Chart.yaml", files: fileSet{"db/Chart.yaml": listing(base) + "apiVersion: v1\nname: db\nversion: 1.0.0\n"}, packs: "base>db db>app"},
		{name: "edited requirements", files: fileSet{"db/Chart.yaml": "{name: db, version: 1.0.0}"}, packs: "db>app", edits: fileSet{"db/requirements.yaml": listing(base)}, want: "first in Chart.yaml"},
		{name: "a dependent within the source", files: fileSet{"db/example/Chart.yaml": metadataOf("example", "1.0.0", "name: db, version: 1.x, repository: 'file://..'")},
			packs: "db>app db>db/example", edits: fileSet{"db/example/values.yaml": "a: 1"}},
		{name: "another chart within the source", files: fileSet{"db/files/Chart.yaml": metadataOf("other", "1.0.0")}, packs: "db>app", edits: fileSet{"db/files/values.yaml": "a: 1"}, want: "first in files/values.yaml"},
		{name: "a template with the name of a config", packs: "db>app", edits: fileSet{"db/templates/chartrig.yaml": "a: 1"}, want: "first in templates/chartrig.yaml"},
		{name: "a source within charts", files: fileSet{"app/Chart.yaml": app("name: db, version: 1.x, repository: 'file://charts/db'"), "app/charts/db/Chart.yaml": metadataOf("db", "1.0.0")}, packs: "app/charts/db>app"},
		{name: "an edited source", packs: "db>app", edits: fileSet{"db/templates/a.yaml": "a: 2"}, want: "app/Chart.yaml:2 the copy of db in charts/ differs from file://../db, first in templates/a.yaml"},
		{name: "a new file", packs: "db>app", edits: fileSet{"db/values.yaml": "a: 2"}, want: "first in values.yaml"},
		{name: "a deleted file", packs: "db>app", edits: fileSet{"db/templates": ""}, want: "first in templates/a.yaml"},
		{name: "edited metadata", packs: "db>app", edits: fileSet{"db/Chart.yaml": metadataOf("db", "1.0.0") + "appVersion: x"}, want: "first in Chart.yaml"},
		{name: "a bumped source", packs: "db>app", edits: fileSet{"db/Chart.yaml": metadataOf("db", "1.0.1")}, want: "file://../db is 1.0.1"},
		{name: "a broken source", packs: "db>app", edits: fileSet{"db/values.yaml": "["}, want: "does not load"},
		{name: "a source out of range", files: fileSet{"db/Chart.yaml": metadataOf("db", "2.0.0")}, want: `"1.x", but file://../db is 2.0.0`},
		{name: "a copied folder", files: fileSet{"app/charts/db/Chart.yaml": metadataOf("db", "1.0.0")}, want: "first in templates/a.yaml"},
		{name: "an edited source of the source", files: fileSet{"db/Chart.yaml": metadataOf("db", "1.0.0", base)}, packs: "base>db db>app",
			edits: fileSet{"db/charts": "", "base/values.yaml": "a: 1"}, want: "first in charts/base/values.yaml"},
		{name: "a stale archive in the source", files: fileSet{"db/Chart.yaml": metadataOf("db", "1.0.0", base)}, packs: "base>db db>app",
			edits: fileSet{"base/values.yaml": "a: 1"}, want: "db/Chart.yaml:2 the copy of base"},

		{name: "nested in a folder", files: fileSet{"app/Chart.yaml": app(), "app/charts/mid/Chart.yaml": metadataOf("mid", "1.0.0", remote+"2.x")}, packs: "db>app/charts/mid", want: "app/charts/mid/Chart.yaml:2 db"},
		{name: "nested in a download", files: fileSet{"app/Chart.yaml": app(), "mid/Chart.yaml": metadataOf("mid", "1.0.0", remote+"2.x")}, packs: "db>mid mid>app"},
	} {
		t.Run(row.name, func(t *testing.T) {
			testchart.UnderBothHelms(t, func(t *testing.T, helm int) {
				files := maps.Clone(shared)
				maps.Copy(files, row.files)
				folder := testchart.Write(t, files)
				for each := range strings.FieldsSeq(row.packs) {
					from, into, _ := strings.Cut(each, ">")
					pack(7-helm, filepath.Join(folder, from), filepath.Join(folder, into, "charts")) // with the other Helm
				}
				for name, text := range row.edits {
					path := filepath.Join(folder, name)
					if text == "" {
						testchart.WantError(t, os.RemoveAll(path), "")
					} else {
						testchart.WantError(t, os.WriteFile(path, []byte(text), 0o666), "")
					}
				}
				options := Options{Helm: helm, PinVersion: true, UnixLineEndings: true}
				if row.supplied != "" {
					options.Dependencies = map[string]string{"db": filepath.Join(folder, row.supplied)}
				}
				var got []string
				loaded := testchart.Must(Load(filepath.Join(folder, "app"), options))
				for _, m := range loaded.Mismatches() {
					if m.Unchecked != strings.Contains(row.want, "cannot be compared with") {
						t.Errorf("%s: unchecked is %v", m.Message, m.Unchecked)
					}
					got = append(got, fmt.Sprintf("%s:%d %s. %s", source.Relative(folder, m.At.File.Path), m.At.Line(), m.Message, m.Hint))
				}
				if len(got) != min(len(row.want), 1) || !strings.Contains(strings.Join(got, ""), row.want) {
					t.Errorf("got %q, want %q", got, row.want)
				}
			})
		})
	}
}

// The SDK lists subcharts in map order, and these all have the same Chart.yaml.
func TestCopiesOfOneVersionKeepTheirOrder(t *testing.T) {
	testchart.UnderBothHelms(t, func(t *testing.T, helm int) {
		const db = "apiVersion: v2\nname: db\nversion: 1.0.0\n"
		files := fileSet{"app/Chart.yaml": metadataOf("app", "1.0.0", "name: db, version: 1.x")}
		for _, name := range []string{"app/charts/a", "app/charts/b", "c", "d"} {
			files[name+"/Chart.yaml"] = db
			files[name+"/values.yaml"] = "from: " + filepath.Base(name)
		}
		folder := testchart.Write(t, files)
		charts := filepath.Join(folder, "app", "charts")
		for _, name := range []string{"c", "d"} {
			pack(helm, filepath.Join(folder, name), charts)
			testchart.WantError(t, os.Rename(filepath.Join(charts, "db-1.0.0.tgz"), filepath.Join(charts, name+".tgz")), "")
		}
		for range 20 {
			loaded := testchart.Must(Load(filepath.Join(folder, "app"), Options{Helm: helm}))
			var got []string
			for _, sub := range loaded.Tree.Dependencies() {
				got = append(got, fmt.Sprint(sub.Values["from"], "@", filepath.Base(loaded.charts.of(sub).folder)))
			}
			if want := "a@a b@b c@db d@db"; strings.Join(got, " ") != want {
				t.Fatalf("got %q, want %q", got, want)
			}
		}
	})
}
