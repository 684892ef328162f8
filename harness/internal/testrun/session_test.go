package testrun

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/testchart"
)

// Only the defaults enable the subchart, and they are skipped. It takes a render to know that.
func TestAStoppedUpdateStoresNoCRDs(t *testing.T) {
	chart := testchart.Write(t, map[string]string{
		"Chart.yaml":             "{apiVersion: v2, name: app, version: 1.0.0, dependencies: [{name: sub, version: 1.0.0, condition: sub.enabled}]}",
		"values.yaml":            "sub: {enabled: true}",
		"ci/a-values.yaml":       "{name: a, sub: {enabled: false}}",
		"templates/config.yaml":  `{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ required "name" .Values.name }} }}`,
		"charts/sub/Chart.yaml":  "{apiVersion: v2, name: sub, version: 1.0.0}",
		"charts/sub/crds/a.yaml": "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com}}",
	})
	snapshots := t.TempDir()
	ctx, stop := context.WithCancel(t.Context())
	s := testchart.Must(Open(ctx, run.Options{Paths: []string{chart}, Snapshots: snapshots, Update: true}, Options{}))
	r := testchart.Must(s.Run(ctx, s.Selected))
	stop()
	s.Finish(ctx, r, true)
	stored := testchart.Must(filepath.Glob(filepath.Join(snapshots, "*", "_crds.yaml")))
	if r.Summary.Passed != 1 || r.Summary.Skipped != 1 || len(stored) > 0 {
		t.Errorf("got %+v and stored %q; want one case passed, one skipped and no CRDs", r.Summary, stored)
	}
}
