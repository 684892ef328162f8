package chart

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/testchart"
)

// archiveOf packs a chart from pairs of a name and a text.
func archiveOf(name string, files ...string) string {
	var packed bytes.Buffer
	zipped := testchart.Must(gzip.NewWriterLevel(&packed, gzip.BestSpeed))
	entries := tar.NewWriter(zipped)
	files = append([]string{"Chart.yaml", "{apiVersion: v2, name: " + name + ", version: 1.0.0}"}, files...)
	for i := 0; i < len(files); i += 2 {
		testchart.Must(0, entries.WriteHeader(&tar.Header{Name: name + "/" + files[i], Size: int64(len(files[i+1]))}))
		testchart.Must(io.WriteString(entries, files[i+1]))
	}
	testchart.Must(0, errors.Join(entries.Close(), zipped.Close()))
	return packed.String()
}

func TestChartsBeyondALimitAreRefused(t *testing.T) {
	laughs := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := range 12 {
		laughs += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	longText := "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 50) + "]\n"
	const metadata = "apiVersion: v2\nname: c\nversion: 1.0.0\n"
	zeros := strings.Repeat("\x00", 4<<20)
	var large, many []string
	for i := range 14 {
		large = append(large, fmt.Sprint("file", i), zeros)
	}
	for i := range maxChartFiles {
		many = append(many, fmt.Sprint("file", i), "")
	}
	half, nested := archiveOf("half", large...), archiveOf("n")
	for range maxNesting {
		nested = archiveOf("n", "charts/n.tgz", nested)
	}
	aliased, folder := map[string]string{}, ""
	for range 4 {
		aliased[folder+"Chart.yaml"] = metadata + "dependencies:\n"
		for i := range 30 {
			aliased[folder+"Chart.yaml"] += fmt.Sprintf("- {name: c, version: 1.0.0, alias: a%d}\n", i)
		}
		folder += "charts/c/"
	}
	aliased[folder+"Chart.yaml"] = metadata

	type files = map[string]string
	const aliases = "the YAML's aliases expand"
	for _, test := range []struct {
		name        string
		files       files
		three, four string
	}{
		{"anchors as people use them", files{"values.yaml": "a: &a {b: 1}\nc: {<<: *a}\n---\nd: &d 1\ne: *d"}, "", ""},
		{"aliases of aliases", files{"values.yaml": laughs}, "values.yaml:6: " + aliases, "values.yaml:6: " + aliases},
		{"aliases of a long text", files{"values.yaml": longText}, "values.yaml:2: " + aliases, "values.yaml:2: " + aliases},
		{"aliases in a later document", files{"values.yaml": "{}\n---\n" + longText}, "", "values.yaml:4: " + aliases},
		{"aliases in Chart.yaml", files{"Chart.yaml": metadata + longText}, "Chart.yaml:5: " + aliases, aliases},
		{"aliases in a lock file", files{"Chart.lock": longText}, "Chart.lock:2: " + aliases, aliases},
		{"aliases in an archive", files{"charts/s.tgz": archiveOf("s", "values.yaml", longText)}, "s.tgz/values.yaml:2: " + aliases, aliases},
		{"aliases in a file that is only data", files{"files/values.yaml": laughs}, "", ""},
		{"deep values", files{"values.yaml": "a: " + strings.Repeat("[", 300) + strings.Repeat("]", 300)}, "nested more than 256", "nested more than 256"},
		{"a deep Chart.yaml", files{"Chart.yaml": metadata + "a: " + strings.Repeat("[", 20000)}, "nested more than", "nested more than"},
		{"archives that are too large together", files{"charts/a.tgz": half, "charts/b.tgz": archiveOf("b", "charts/half.tgz", half)}, "larger than 100 MiB", "larger than 100 MiB"},
		{"too many files", files{"charts/s.tgz": archiveOf("s", many...)}, "more than 50000 files", "more than 50000 files"},
		{"archives in archives", files{"charts/n.tgz": nested}, "nested more than 30", "nested more than 30"},
		{"subcharts that aliases multiply", aliased, "more than 2000 subcharts", "more than 2000 subcharts"},
		{"a file that only Helm 4 takes", files{"files/large": zeros + zeros}, "larger than the maximum file size", ""},
		{"a format that only Helm 3 takes", files{"Chart.yaml": "name: c\nversion: 1.0.0\napiVersion: v9"}, "", "Chart.yaml:3: chart.metadata.apiVersion"},
		{"a later document that is no map", files{"values.yaml": "a: 1\n---\n- b"}, "", "values.yaml:3: Helm 4 merges all documents"},
	} {
		t.Run(test.name, func(t *testing.T) {
			folder := testchart.Write(t, test.files)
			ReadMetadata(folder)
			for helm, want := range map[int]string{3: test.three, 4: test.four} {
				_, err := Load(folder, Options{Helm: helm})
				testchart.WantError(t, err, want)
			}
		})
	}
}

func TestArchivesAreRefusedBeforeTheyAreUnpacked(t *testing.T) {
	var claim, headers bytes.Buffer
	testchart.Must(0, tar.NewWriter(&claim).WriteHeader(&tar.Header{Name: "c/huge", Size: 1 << 40}))
	// Each of these blocks says how the next entry is named, and no entry ever comes.
	testchart.Must(0, tar.NewWriter(&headers).WriteHeader(&tar.Header{Name: strings.Repeat("n", 1<<19), Format: tar.FormatGNU}))
	for name, content := range map[string][]byte{"a size": claim.Bytes(), "headers": bytes.Repeat(headers.Bytes()[:headers.Len()-512], 210)} {
		var packed bytes.Buffer
		zipped := testchart.Must(gzip.NewWriterLevel(&packed, gzip.BestSpeed))
		testchart.Must(zipped.Write(content))
		path := filepath.Join(t.TempDir(), name+".tgz")
		testchart.Must(0, errors.Join(zipped.Close(), os.WriteFile(path, packed.Bytes(), 0o666)))
		testchart.UnderBothHelms(t, func(t *testing.T, helm int) {
			_, err := Load(path, Options{Helm: helm})
			testchart.WantError(t, err, "larger than 100 MiB")
		})
	}
}

func TestSymbolicLinks(t *testing.T) {
	for _, test := range []struct{ name, link, target, want string }{
		{"within the chart", "files/linked", "../values.yaml", ""},
		{"within the repository", "files/linked", "../../../shared/text", ""},
		{"a folder within the repository", "templates", "../../shared", ""},
		{"out of the repository", "files/linked", "../../../../outside/text", "files/linked: the symbolic link leads out of"},
		{"a folder out of the repository", "templates", "../../../outside", "templates: the symbolic link leads out of"},
		{"through a second link", "files/linked", "../../../exit/text", "leads out of"},
		{"into .git", "files/linked", "../../../.git/config", "leads into .git"},
		{"ignored", "ignored", "../../../outside/text", ""},
		{"to a folder above", "files/loop", "..", "has no end"},
		{"to itself", "files/loop", "loop", "cannot follow the link"},
		{"to nothing", "files/linked", "missing", "cannot follow the link"},
	} {
		t.Run(test.name, func(t *testing.T) {
			top := testchart.Write(t, map[string]string{
				"outside/text": "", "repo/.git/config": "", "repo/shared/text": "", "repo/charts/c/.helmignore": "ignored", "repo/charts/c/values.yaml": "",
				"repo/charts/c/files/a": "", "repo/charts/c/Chart.yaml": "{apiVersion: v2, name: c, version: 1.0.0}",
			})
			folder := filepath.Join(top, "repo/charts/c")
			if err := errors.Join(os.Symlink("../outside", filepath.Join(top, "repo/exit")), os.Symlink(test.target, filepath.Join(folder, test.link))); err != nil {
				t.Skip("there are no symbolic links here:", err)
			}
			testchart.UnderBothHelms(t, func(t *testing.T, helm int) {
				_, err := Load(folder, Options{Helm: helm})
				testchart.WantError(t, err, test.want)
			})
			if test.name == "within the repository" { // an edit of the target shows through the link
				edited := testchart.Must(Load(folder, Options{Overlay: map[string]string{filepath.Join(top, "repo/shared/text"): "edited"}}))
				if got := edited.FileOf(edited.Tree, test.link).Text; got != "edited" {
					t.Errorf("got %q through the link, want the edited text", got)
				}
			}
			if test.link == "ignored" { // a case's value file is read although Helm ignores it
				_, err := ReadMetadata(folder).Read(test.link)
				testchart.WantError(t, err, "leads out of")
			}
		})
	}
}
