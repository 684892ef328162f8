package apiserver_test

import (
	"os"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/chart"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/rules"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/validate"
)

func parse(text string) []chart.Document { return chart.Plain("test.yaml", &source.File{Text: text}) }

func objectsIn(t testing.TB, path string) []*manifest.Object {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return chart.Objects(parse(string(text)))
}

// newCluster is a version of Kubernetes with the CRD of Widget installed.
func newCluster(t testing.TB, minor int) validate.Cluster {
	t.Helper()
	api, err := new(validate.Library).API(validate.MinorVersion(minor))
	if err != nil {
		t.Fatal(err)
	}
	return validate.Cluster{API: api}.With(objectsIn(t, "testdata/widgets.yaml"))
}

// rejections are the findings by which chartrig says that the server refuses a manifest.
func rejections(cluster validate.Cluster, text string) []rules.Finding {
	var rejected []rules.Finding
	findings, _ := new(rules.Checker).Check(rules.Input{Cluster: cluster, Documents: parse(text), Namespace: "default"})
	for _, f := range findings {
		if f.Rejected && !f.Tentative {
			rejected = append(rejected, f)
		}
	}
	return rejected
}
