package chart

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/engine"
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
		_, err := sdkOf(helm).load(path)
		return err != nil
	})
}

// HelmRefusesRelease reports whether Helm would also stop where Chart.Release or Release.Render did. In doubt
// it says no.
func HelmRefusesRelease(err error) bool {
	if failure, inTemplate := errors.AsType[*engine.Error](err); inTemplate {
		return !failure.Limit
	}
	if _, invalid := errors.AsType[Violations](err); invalid {
		return true
	}
	fault, placed := errors.AsType[*source.Error](err)
	if !placed || fault.Limit {
		return false
	}
	if fault.At.File != nil && filepath.Base(fault.At.File.Path) == schemaFile {
		return strings.HasPrefix(fault.Message, "invalid JSON") // Helm can fetch references, and has no limits
	}
	return true
}
