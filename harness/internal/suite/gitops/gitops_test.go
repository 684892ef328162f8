package gitops

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/testchart"
)

// abbreviations keep the manifests in testdata short.
var abbreviations = strings.NewReplacer(
	"HELMRELEASE", "apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease",
	"KUSTOMIZATION", "apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization",
	"APPLICATION", "apiVersion: argoproj.io/v1alpha1, kind: Application",
	"SOURCE", "apiVersion: source.toolkit.fluxcd.io/v1",
	"CONFIGMAP", "apiVersion: v1, kind: ConfigMap",
	"SECRET", "apiVersion: v1, kind: Secret",
	"LOCALCHART", "chart: {spec: {chart: chart, sourceRef: {kind: GitRepository, name: flux-system}}}",
	"OWNFILES", "sourceRef: {kind: GitRepository, name: flux-system}",
	"OWNURL", `repoURL: "https://git.example.com/team/platform"`,
)

// Each archive is a repository with a chart at "chart". A file "read ENTRIES" says what they give, and a file "detect" what
// Detect proposes. The file "stand-ins" holds those.
func TestRepositories(t *testing.T) {
	paths := testchart.Must(filepath.Glob("testdata/*.txtar"))
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive := testchart.Must(txtar.ParseFile(path))
			t.Chdir(t.TempDir())
			request := Request{Root: ".", Remotes: []string{"git@git.example.com:Team/platform.git"}, Skips: func(name string) bool { return name == "excluded" }}
			var wants []txtar.File
			for _, file := range append(archive.Files, txtar.File{Name: "chart/Chart.yaml"}) {
				switch text := abbreviations.Replace(string(file.Data)); {
				case strings.HasPrefix(file.Name, "read ") || file.Name == "detect":
					wants = append(wants, file)
				case file.Name == "stand-ins":
					request.StandIns = append(request.StandIns, manifest.Parse(text).Objects[0].Data)
				default:
					writeFile(t, file.Name, text)
				}
			}
			if len(wants) == 0 {
				t.Fatal("the archive wants nothing")
			}
			for _, want := range wants {
				request.Entries = strings.Fields(want.Name)[1:]
				if diff := cmp.Diff(strings.Split(string(want.Data), "\n"), strings.Split(describe(request), "\n")); diff != "" {
					t.Errorf("%s (-want +got):\n%s", want.Name, diff)
				}
			}
		})
	}
}

func writeFile(t *testing.T, name, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

func describe(request Request) string {
	if len(request.Entries) == 0 {
		request.Entries = []string{"."}
		return strings.Join(testchart.Must(Detect(request)), " ") + "\n"
	}
	clusters, err := Read(request)
	if err != nil {
		return fmt.Sprintln("error", err)
	}
	var text strings.Builder
	for _, c := range clusters {
		if len(clusters) > 1 {
			fmt.Fprintln(&text, "cluster", c.Name)
		}
		var releases []string
		for _, r := range c.Releases {
			releases = append(releases, describeRelease(r))
		}
		text.WriteString(strings.Join(slices.Sorted(slices.Values(releases)), ""))
	}
	return text.String()
}

func describeRelease(r *Release) string {
	head := strings.Join(strings.Fields(fmt.Sprint(r.Remote, " ", r.Namespace, "/", r.Name, " ", r.Part)), " ")
	var lines []string
	switch published := r.Chart.Published; {
	case r.Err != nil:
		head += " fails: " + r.Err.Error()
	case r.Unknown != nil:
		head += " is unknown: " + r.Unknown.Error()
	default:
		head += fmt.Sprintf(" as %s in %s: %s", r.ReleaseName, r.TargetNamespace, strings.TrimSpace(fmt.Sprint(r.Chart.Path, published.Repository, " ", published)))
		if r.Chart.NoDefaults {
			head += ", without its defaults"
		}
		fieldpath.Walk(r.Values.Data, func(path fieldpath.Path, value any) bool {
			if manifest.Map(value) == nil && manifest.List(value) == nil && len(path) > 0 {
				at, _ := r.Values.Locate(path, 0)
				lines = append(lines, fmt.Sprintf("  %s=%s %s", path, asJSON(value), placeOf(at)))
				if slices.ContainsFunc(r.SecretValues, path.Equal) {
					lines[len(lines)-1] += " secret"
				}
			}
			return true
		})
		slices.Sort(lines)
	}
	for _, gap := range r.Gaps {
		lines = append(lines, "  ? "+gap.Error())
	}
	return strings.Join(append([]string{head}, lines...), "\n") + "\n"
}

func placeOf(at source.Place) string {
	if at.File == nil {
		return "nowhere"
	}
	return fmt.Sprint(filepath.ToSlash(at.File.Path), ":", at.Line())
}

func TestNoLinkLeadsOutOfTheRepository(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "outside.yaml")
	writeFile(t, outside, "password: hunter2")
	t.Chdir(t.TempDir())
	writeFile(t, "chart/Chart.yaml", "")
	writeFile(t, "app.yaml", abbreviations.Replace("{APPLICATION, metadata: {name: a}, spec: {source: {OWNURL, path: chart, helm: {valueFiles: [link.yaml]}}}}"))
	if err := os.Symlink(outside, "chart/link.yaml"); err != nil {
		t.Fatal(err)
	}
	if got := describe(Request{Root: ".", Entries: []string{"app.yaml"}, Skips: func(string) bool { return false }}); !strings.Contains(got, "argocd/a fails") {
		t.Errorf("got %s", got)
	}
}

func TestRepositoryNames(t *testing.T) {
	for _, address := range []string{"https://me:x@host.example/a/b.git", "ssh://git@host.example:22/A/b", "git@host.example:a/b.git", "https://host.example/a/b/"} {
		if got := repositoryName(address); got != "host.example/a/b" {
			t.Errorf("%s gives %q", address, got)
		}
	}
	for _, folder := range []string{"/srv/a.git", "../a", "C:/a"} {
		if got := repositoryName(folder); got != "" {
			t.Errorf("%s gives %q", folder, got)
		}
	}
}

// No manifest may crash the reader, or the search for a value's line.
func FuzzRead(f *testing.F) {
	for _, path := range testchart.Must(filepath.Glob("testdata/*.txtar")) {
		var all []byte
		for _, file := range testchart.Must(txtar.ParseFile(path)).Files {
			if strings.Contains(string(file.Data), "metadata") {
				all = append(append(all, file.Data...), "---\n"...)
			}
		}
		f.Add(string(all))
	}
	f.Fuzz(func(t *testing.T, text string) {
		root := t.TempDir()
		writeFile(t, filepath.Join(root, "chart/Chart.yaml"), "")
		writeFile(t, filepath.Join(root, "apps/all.yaml"), abbreviations.Replace(text))
		request := Request{Root: root, Entries: []string{"apps"}, Skips: func(string) bool { return false }}
		if first, second := describe(request), describe(request); first != second {
			t.Errorf("two readings differ:\n%s\n%s", first, second)
		}
	})
}
