package chart

import (
	"bytes"
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/yaml"

	"github.com/chartrig/chartrig/harness/internal/helm/sdk"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// differences names the files in which a vendored chart differs from what `helm package` would make of its source.
func (l *loader) differences(vendored, original *sdk.Tree) (files []string) {
	copied, wanted := packagedFiles(vendored), packagedFiles(original)
	copied["Chart.yaml"], _ = json.Marshal(vendored.Metadata) // it was decoded from JSON
	metadata := *original.Metadata
	// An archive of apiVersion v1 keeps dependencies only in requirements.yaml.
	if metadata.APIVersion == sdk.APIVersionV1 && rawFile(original, "requirements.yaml") == nil && vendored.Metadata.Dependencies == nil {
		metadata.Dependencies = nil
	}
	wanted["Chart.yaml"], _ = json.Marshal(metadata)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(copied)), maps.Keys(wanted))))) {
		a, isCopied := copied[name]
		b, isWanted := wanted[name]
		if isCopied != isWanted || !bytes.Equal(a, b) {
			files = append(files, name)
		}
	}
	for _, sub := range original.Dependencies() {
		if l.charts.of(sub).isDownloaded {
			continue
		}
		// Packaging leaves out a dependency that the source has not built.
		if l.options.Dependencies[sub.Name()] != "" || l.charts.of(sub).origin == fromElsewhere && !hasSubchart(vendored, sub.Name()) {
			continue
		}
		counterpart := sameVersion(vendored, sub)
		if counterpart == nil {
			files = append(files, path.Join("charts", sub.Name()))
			continue
		}
		for _, file := range l.differences(counterpart, sub) {
			files = append(files, path.Join("charts", sub.Name(), file))
		}
	}
	for _, sub := range vendored.Dependencies() {
		// A checkout of the source seldom holds the dependencies that it declares.
		declared := slices.ContainsFunc(original.Metadata.Dependencies, func(d *sdk.Dependency) bool { return d.Name == sub.Name() })
		isHeld := slices.ContainsFunc(subchartsNamed(original, sub.Name()), func(own *sdk.Tree) bool { return !l.charts.of(own).isDownloaded })
		if sameVersion(original, sub) == nil && (!declared || isHeld) {
			files = append(files, path.Join("charts", sub.Name()))
		}
	}
	return files
}

// sameVersion finds the subchart of a parent that has another chart's name and version, or nil.
func sameVersion(parent, like *sdk.Tree) *sdk.Tree {
	for _, sub := range subchartsNamed(parent, like.Name()) {
		if sub.Metadata.Version == like.Metadata.Version {
			return sub
		}
	}
	return nil
}

// uncomparedFiles are read as metadata, or show only in which other files there are.
var uncomparedFiles = []string{"Chart.yaml", "Chart.lock", "requirements.yaml", "requirements.lock", ".helmignore"}

// packagedFiles returns a chart's own files, with Unix line endings. The loader has applied .helmignore.
func packagedFiles(tree *sdk.Tree) map[string][]byte {
	dependents := dependentsWithin(tree)
	files := map[string][]byte{}
	for _, file := range tree.Raw {
		top, _, _ := strings.Cut(file.Name, "/")
		if top == "charts" || slices.Contains(uncomparedFiles, file.Name) {
			continue
		}
		inDependent := slices.ContainsFunc(dependents, func(folder string) bool { return strings.HasPrefix(file.Name, folder) })
		if top == "templates" || top == "crds" || !inDependent && !writtenByChartrig(file) {
			files[file.Name] = bytes.ReplaceAll(file.Data, []byte("\r\n"), []byte("\n"))
		}
	}
	return files
}

// dependentsWithin lists the folders of a chart that hold charts with a file:// dependency, as the examples of
// a library do. Building one changes the folder that has just been packaged, so no copy could ever be fresh.
func dependentsWithin(tree *sdk.Tree) (folders []string) {
	isLocal := func(d *sdk.Dependency) bool { return d != nil && strings.HasPrefix(d.Repository, "file://") }
	for _, file := range tree.Raw {
		folder, name := path.Split(file.Name)
		if folder == "" || strings.HasPrefix(folder, "charts/") || name != "Chart.yaml" && name != "requirements.yaml" {
			continue
		}
		var metadata sdk.Metadata
		admitted := values.CheckAliases(&source.File{Path: file.Name, Text: string(file.Data)}, false) == nil
		if admitted && yaml.Unmarshal(file.Data, &metadata) == nil && slices.ContainsFunc(metadata.Dependencies, isLocal) {
			folders = append(folders, folder)
		}
	}
	return folders
}

// writtenHeader starts a snapshot or a baseline, which can have any name. Other comments may come first.
var writtenHeader = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(?:#.*|---)?\r?\n)*?(?:--- )?# (?:chartrig snapshot, format |Findings that chartrig knows of )`)
})

// writtenByChartrig reports whether chartrig's own commands write a file, which must not outdate the copies of its chart.
func writtenByChartrig(file *sdk.File) bool {
	folder, name := path.Split(file.Name)
	return name == "chartrig.yaml" || name == "chartrig.yml" || path.Base(folder) == "__snapshot__" || writtenHeader().Match(file.Data)
}
