package rules

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// VersionInImmutable is for a chart that installs, and whose next version is refused.
var VersionInImmutable = &lint.Rule{
	ID: "version-in-immutable", Severity: result.Warning,
	Summary: "The chart's version or appVersion is inside an immutable field",
	Doc:     "Selectors, claim templates and a Job's pod template cannot be changed, so the API server refuses the upgrade to the next version.",
	Example: example("version-in-immutable"),
	Needs:   lint.NeedsRender,
	Release: checkVersionInImmutable,
}

func checkVersionInImmutable(p *lint.Pass) {
	for _, o := range p.Objects() {
		d, paths := p.Documents[o.DocumentIndex], immutableMaps(o.Object)
		if len(paths) == 0 || d.Hooks != nil {
			continue
		}
		version, appVersion := p.Release.Versions(d.Output.Template.Chart)
		if what, path := findVersion(o.Object, paths, version, appVersion); what != "" {
			p.ReportField(o, path, fmt.Sprintf("holds the chart's %s, and cannot be changed,", what), "The upgrade to the next version will be refused. Use only the selector labels here.")
		}
	}
}

func immutableMaps(o *lint.Object) []fieldpath.Path {
	var paths []fieldpath.Path
	if o.Group() == "apps" {
		paths = append(paths, fieldpath.Keys("spec", "selector", "matchLabels"))
		for i := range manifest.List(o.Data, "spec", "volumeClaimTemplates") {
			metadata := fieldpath.Keys("spec", "volumeClaimTemplates").Index(i).Key("metadata")
			paths = append(paths, metadata.Key("labels"), metadata.Key("annotations"))
		}
	}
	// A Job that cleans itself up, or is named after the revision, is created anew.
	if o.Type() == "batch/v1/Job" && o.Get("spec", "ttlSecondsAfterFinished") == nil && o.Name != "" && !strings.ContainsAny(o.Name, "0123456789") &&
		!slices.ContainsFunc(slices.Collect(maps.Keys(manifest.Map(o.Data, "metadata", "annotations"))), func(key string) bool { return strings.HasSuffix(key, "/hook") }) {
		paths = append(paths, fieldpath.Keys("spec", "template", "metadata", "labels"))
	}
	return paths
}

func findVersion(o *lint.Object, paths []fieldpath.Path, version, appVersion string) (string, fieldpath.Path) {
	for _, path := range paths {
		data, _ := path.Get(o.Data)
		labels, _ := data.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(labels)) {
			text := strings.ReplaceAll(manifest.Text(labels, key), "_", "+")
			switch {
			case version != "" && (text == version || strings.HasSuffix(text, "-"+version)):
				return "version", path.Key(key)
			case appVersion != "" && text == appVersion && versionKey.MatchString(key):
				return "appVersion", path.Key(key)
			}
		}
	}
	return "", nil
}
