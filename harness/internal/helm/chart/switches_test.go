package chart

import (
	"fmt"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/testchart"
)

func TestSwitches(t *testing.T) {
	for _, row := range []struct{ name, dependencies, conditions, subcharts string }{
		{"a parent without dependencies has none looked at", `null`, ``, `mid mid.leaf`},
		{"an undeclared subchart", `[]`, `mid.leaf.on mid.global.on global.on tags.db`, `mid mid.leaf`},
		{"an alias", `[{name: mid, version: 1.x, alias: m, tags: [a.b]}]`, `tags["a.b"] m.leaf.on m.global.on global.on tags.db`, `m m.leaf`},
		{"another version loses its alias", `[{name: mid, version: 2.x, alias: m}]`, `mid.leaf.on mid.global.on global.on tags.db`, `mid mid.leaf`},
		{"a space is part of a key", `[{name: mid, version: 1.x, condition: "a, b"}]`, `a [" b"] mid.leaf.on mid.global.on global.on tags.db`, `mid mid.leaf`},
	} {
		t.Run(row.name, func(t *testing.T) {
			folder := testchart.Write(t, map[string]string{
				"Chart.yaml":                        "{apiVersion: v2, name: c, version: 1.0.0, dependencies: " + row.dependencies + "}",
				"charts/mid/Chart.yaml":             `{apiVersion: v2, name: mid, version: 1.0.0, dependencies: [{name: leaf, version: 1.0.0, condition: "leaf.on,global.on", tags: [db]}]}`,
				"charts/mid/charts/leaf/Chart.yaml": `{apiVersion: v2, name: leaf, version: 1.0.0}`,
			})
			testchart.UnderBothHelms(t, func(t *testing.T, helm int) {
				conditions, subcharts := testchart.Must(Load(folder, Options{Helm: helm})).SwitchPaths()
				if fmt.Sprint(conditions) != "["+row.conditions+"]" || fmt.Sprint(subcharts) != "["+row.subcharts+"]" {
					t.Errorf("got %q and %q", conditions, subcharts)
				}
			})
		})
	}
}
