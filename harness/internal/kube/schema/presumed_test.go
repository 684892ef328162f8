package schema

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// A schema or a rule that the server's libraries cannot read would let every object pass.
func TestEveryEmbeddedCRDIsUsable(t *testing.T) {
	api, err := new(Library).API(MinorVersion(NewestMinor))
	if err != nil {
		t.Fatal(err)
	}
	files, _ := filepath.Glob("../../../../schemas/custom/*/*.json")
	if len(files) == 0 {
		t.Fatal("there are no embedded CRDs")
	}
	for _, file := range files {
		group, name := filepath.Base(filepath.Dir(file)), strings.TrimSuffix(filepath.Base(file), ".json")
		t.Run(name, func(t *testing.T) {
			if text, _ := os.ReadFile(file); strings.Contains(string(text), `"description":"`) {
				t.Error("it has descriptions")
			}
			kinds := Cluster{API: api}.PresumedVersions(group + "/v0/" + name)
			if len(kinds) == 0 {
				t.Fatal("it has no version")
			}
			var crd *manifest.Object
			for id, kind := range kinds {
				if _, err := kind.compiled(); err != nil || kind.Schema() == nil || kind.crdValidator() == nil || !kind.IsPresumed() {
					t.Errorf("%s cannot be used: %v", id, err)
				}
				crd = kind.CRD
			}
			metadata := map[string]any{"name": crd.Text("spec", "names", "plural") + "." + group, "annotations": map[string]any{"api-approved.kubernetes.io": "unapproved"}}
			for _, problem := range CheckDefinition(&manifest.Object{APIVersion: stableDefinitions, Data: with(crd.Data, "metadata", metadata)}, NewestMinor) {
				t.Errorf("%s %s", problem.Path, problem.Statement)
			}
		})
	}
}
