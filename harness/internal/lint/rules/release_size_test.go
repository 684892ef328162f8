package rules_test

import (
	"encoding/base64"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/chartrig/chartrig/harness/internal/result"
)

// noise does not compress.
func noise(seed byte, length int) string {
	data := make([]byte, length)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return string(data)
}

// With one file of noise, Helm 3.22 and 4.2 store 885 kB for 660,400 bytes and 1,041 kB for 777,240. For 787,400
// kube-apiserver 1.34.3 refuses the Secret.
func TestReleaseSize(t *testing.T) {
	large := noise(1, 900_000)
	text := base64.StdEncoding.EncodeToString([]byte(large))
	const subchart = "{apiVersion: v2, name: sub, version: 1.0.0}"
	for _, test := range []struct {
		name     string
		files    map[string]string
		severity result.Severity
		// largest are the files that the finding names, and hint is a part of its hint.
		largest []string
		hint    string
	}{
		{name: "well below", files: map[string]string{"blob": noise(1, 660_400)}},
		{name: "just below", files: map[string]string{"blob": noise(1, 777_240)}, severity: result.Warning, largest: []string{"blob"}, hint: "99% of the limit"},
		{name: "just above", files: map[string]string{"blob": noise(1, 787_400)}, severity: result.Error, largest: []string{"blob"}, hint: ".helmignore"},
		{name: "long but repetitive", files: map[string]string{"blob": strings.Repeat("the same\n", 400_000)}},
		{
			name:     "files count after compression",
			files:    map[string]string{"long": strings.Repeat("a", 2_000_000), "a": noise(1, 300_000), "b": noise(2, 600_000)},
			severity: result.Error, largest: []string{"b", "a"},
		},
		{name: "ignored", files: map[string]string{"blob": large, ".helmignore": "blob"}},
		{name: "file of a subchart", files: map[string]string{"charts/sub/Chart.yaml": subchart, "charts/sub/blob": large}},
		{name: "notes of a subchart", files: map[string]string{"charts/sub/Chart.yaml": subchart, "charts/sub/templates/NOTES.txt": text}},
		{
			name: "hook of a subchart",
			files: map[string]string{
				"charts/sub/Chart.yaml":       subchart,
				"charts/sub/templates/a.yaml": "# " + text + "\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a, annotations: {helm.sh/hook: test}}}",
			},
			severity: result.Error, largest: []string{"charts/sub/templates/a.yaml"},
		},
		{name: "a template counts twice", files: map[string]string{"templates/NOTES.txt": text[:600_000]}, severity: result.Error, largest: []string{"templates/NOTES.txt"}, hint: "subchart"},
		{name: "defaults", files: map[string]string{"values.yaml": "a: " + text}, severity: result.Error, hint: "The default values add about"},
		{name: "comments of the defaults", files: map[string]string{"values.yaml": "# " + text}},
		{name: "the user's values", files: map[string]string{"user.yaml": "a: " + text, ".helmignore": "user.yaml"}, severity: result.Error, hint: "The case's values add about"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			archive := &txtar.Archive{Files: []txtar.File{{Name: "templates/map.yaml", Data: []byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: map}}")}}}
			for name, data := range test.files {
				archive.Files = append(archive.Files, txtar.File{Name: name, Data: []byte(data)})
			}
			folder, _ := unpack(t, archive, "faulty")
			var got result.Finding
			for _, f := range findings(t, folder, "") {
				if f.Rule == "release-size" {
					got = f
				} else if f.Severity == result.Error {
					t.Fatalf("%s: %.200s", f.Rule, f.Message)
				}
			}
			var largest []string
			for _, related := range got.Related {
				largest = append(largest, related.File)
			}
			if got.Severity != test.severity || got.Rejected != (test.severity == result.Error) || !slices.Equal(largest, test.largest) || !strings.Contains(got.Hint, test.hint) {
				t.Errorf("got %+v", got)
			}
		})
	}
}
