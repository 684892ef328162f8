package chart

import (
	"errors"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/sdk"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// HelmRefusesChart reports whether Helm itself would refuse to install a chart, whatever its values. It says
// no for one that only chartrig does not load, such as one with a link that leads out of its repository.
func HelmRefusesChart(chartPath string, supplied map[string]string, helm int) bool {
	paths := []string{chartPath}
	for _, d := range DependencyPaths(chartPath, supplied) {
		if !d.Vendored && d.Path != "" && IsChart(d.Path) {
			paths = append(paths, d.Path)
		}
	}
	return ReadMetadata(chartPath).Library || slices.ContainsFunc(paths, func(path string) bool {
		if err := inspect(path, helm == 4); err != nil {
			fault, placed := errors.AsType[*source.Error](err)
			return placed && !fault.Limit && strings.HasPrefix(fault.Message, "invalid YAML")
		}
		_, err := sdk.Of(helm).Load(path)
		return err != nil
	})
}
