package chart

import (
	"bytes"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"
)

// firstDifference names a file in which a vendored chart differs from what `helm package` would make of its
// source, or is "".
func (c *Chart) firstDifference(vendored, original *helmchart.Chart) string {
	copied, wanted := packagedFiles(vendored), packagedFiles(original)
	for _, name := range slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(copied)), maps.Keys(wanted)))) {
		a, isCopied := copied[name]
		b, isWanted := wanted[name]
		if isCopied != isWanted || !bytes.Equal(a, b) {
			return name
		}
	}
	for _, sub := range original.Dependencies() {
		// Packaging leaves out a dependency that the source has not built.
		if c.options.Dependencies[sub.Name()] != "" || c.member(sub).origin == fromElsewhere && !hasSubchart(vendored, sub.Name()) {
			continue
		}
		counterpart := sameVersion(vendored, sub)
		if counterpart == nil {
			return path.Join("charts", sub.Name())
		}
		if file := c.firstDifference(counterpart, sub); file != "" {
			return path.Join("charts", sub.Name(), file)
		}
	}
	for _, sub := range vendored.Dependencies() {
		// A checkout of the source seldom holds the dependencies that it declares.
		declared := slices.ContainsFunc(original.Metadata.Dependencies, func(d *helmchart.Dependency) bool { return d.Name == sub.Name() })
		if sameVersion(original, sub) == nil && (!declared || hasSubchart(original, sub.Name())) {
			return path.Join("charts", sub.Name())
		}
	}
	return ""
}

// sameVersion finds the subchart of a parent that has another chart's name and version, or nil.
func sameVersion(parent, like *helmchart.Chart) *helmchart.Chart {
	for _, sub := range subchartsNamed(parent, like.Name()) {
		if sub.Metadata.Version == like.Metadata.Version {
			return sub
		}
	}
	return nil
}

// packagedFiles returns a chart's own files without what packaging or a checkout changes: the layout of the
// metadata, the time in a lock file, and line endings. The loader has applied .helmignore.
func packagedFiles(tree *helmchart.Chart) map[string][]byte {
	files := map[string][]byte{}
	for _, file := range tree.Raw {
		if !strings.HasPrefix(file.Name, "charts/") && !slices.Contains([]string{"Chart.lock", "requirements.lock", "requirements.yaml"}, file.Name) {
			files[file.Name] = bytes.ReplaceAll(file.Data, []byte("\r\n"), []byte("\n"))
		}
	}
	files["Chart.yaml"], _ = json.Marshal(tree.Metadata) // it was decoded from JSON
	return files
}
