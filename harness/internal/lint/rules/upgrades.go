package rules

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// VersionInImmutable is for a chart that installs, and whose next version is refused.
var VersionInImmutable = &Rule{
	ID: "version-in-immutable", Severity: result.Warning,
	Summary: "The chart's version or appVersion is inside an immutable field",
	Doc:     "Selectors, claim templates and a Job's pod template cannot be changed, so the API server refuses the upgrade to the next version.",
}

func checkVersionInImmutable(p *releasePass) {
	for i, d := range p.Documents {
		for _, o := range d.Objects {
			paths := immutableMaps(o)
			if len(paths) == 0 || d.Hooks != nil {
				continue
			}
			version, appVersion := p.Release.Versions(d.Output.Template.Chart)
			if what, path := findVersion(o, paths, version, appVersion); what != "" {
				p.add(i, Finding{
					Rule: VersionInImmutable, Object: o, Path: path,
					Message: fmt.Sprintf("%s holds the chart's %s, and cannot be changed, in %s", path, what, o),
					Hint:    "The upgrade to the next version will be refused. Use only the selector labels here.",
				})
			}
		}
	}
}

func immutableMaps(o *manifest.Object) []fieldpath.Path {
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

func findVersion(o *manifest.Object, paths []fieldpath.Path, version, appVersion string) (string, fieldpath.Path) {
	for _, path := range paths {
		data, _ := path.Get(o.Data)
		table, _ := data.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(table)) {
			text := strings.ReplaceAll(manifest.Text(table, key), "_", "+")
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
