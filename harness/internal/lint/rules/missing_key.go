package rules

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/spelling"
)

// MissingKey is for a key that leads nowhere.
var MissingKey = &lint.Rule{
	ID: "missing-key", Severity: result.Warning,
	Summary: "A pod reads a key that the release's Secret or ConfigMap does not have",
	Doc:     "The pod never starts or, with a subPath, gets an empty folder in place of the file. An optional key is left alone, and so is an object with no data at all, which something fills in later.",
	Example: example("missing-key"),
	Needs:   lint.NeedsObjects,
	Release: checkMissingKeys,
}

func checkMissingKeys(p *lint.Pass) {
	for _, r := range resolvedReferences.Of(p) {
		if r.target == nil || r.kind == "Service" {
			continue
		}
		if f := r.requirePart(p, "key", r.part, dataKeysOf(r.target.Object)); f != nil {
			relateKeys(f, *r.target, fmt.Sprint(r.part))
		}
	}
	checkSubPaths(p)
}

// checkSubPaths finds a mount of a file that its volume does not hold.
func checkSubPaths(p *lint.Pass) {
	for _, o := range p.Objects() {
		for _, m := range mounts.Of(o.Object) {
			checkSubPath(p, o, m.pod, m.container, m.part)
		}
	}
}

// A volumeMount is one item of a container's volumeMounts.
type volumeMount struct {
	part
	pod       pod
	container part
}

var mounts = lint.NewObjectFact(func(o *lint.Object) (found []volumeMount) {
	for _, pod := range pods.Of(o) {
		for _, container := range pod.containers() {
			for _, mount := range container.items("volumeMounts") {
				found = append(found, volumeMount{mount, pod, container})
			}
		}
	}
	return found
})

// testsForFile reports whether a container's script knows that a file may not be there.
func testsForFile(container part, file string) bool {
	return slices.ContainsFunc(slices.Concat(manifest.List(container.fields, "command"), manifest.List(container.fields, "args")), func(word any) bool {
		script, _ := word.(string)
		return strings.Contains(script, "[ -f "+file) || strings.Contains(script, `[ -f "`+file)
	})
}

func checkSubPath(p *lint.Pass, o lint.CaseObject, pod pod, container, mount part) {
	wanted := manifest.Text(mount.fields, "subPath")
	if wanted == "" || strings.HasPrefix(wanted, "..") { // the kubelet's own ..data
		return
	}
	volumes := pod.items("volumes")
	i := slices.IndexFunc(volumes, func(volume part) bool {
		return manifest.Text(volume.fields, "name") == manifest.Text(mount.fields, "name")
	})
	if i < 0 {
		return
	}
	files, sources := filesOfVolume(p, p.NamespaceOf(o.Object.Object), volumes[i])
	holds := func(file string) bool { return strings.HasPrefix(path.Clean(file)+"/", path.Clean(wanted)+"/") }
	if len(files) == 0 || path.Clean(wanted) == "." || slices.ContainsFunc(files, holds) || testsForFile(container, manifest.Text(mount.fields, "mountPath")) {
		return
	}
	f := p.ReportField(o, mount.path.Key("subPath"), fmt.Sprintf("names the file %s, which the volume %s does not have,", show(wanted), manifest.Text(mount.fields, "name")),
		"The container gets an empty folder in its place. "+choices("The volume has", files, ""))
	for _, source := range sources {
		relateKeys(f, source, wanted)
	}
}

// filesOfVolume lists what a volume of ConfigMaps and Secrets holds, and the objects whose keys those are. It gives no
// files if any of them are out of sight.
func filesOfVolume(p *lint.Pass, namespace string, volume part) (files []string, objects []lint.CaseObject) {
	sources := volume.child("projected").items("sources")
	if sources == nil {
		sources = []part{volume}
	}
	for _, source := range sources {
		kind, fields := "ConfigMap", manifest.Map(source.fields, "configMap")
		if fields == nil {
			kind, fields = "Secret", manifest.Map(source.fields, "secret")
		}
		if items := manifest.List(fields, "items"); len(items) > 0 {
			files = append(files, fieldOfEach(items, "path")...)
			continue
		}
		object := findObject(p, kind, namespace, cmp.Or(manifest.Text(fields, "name"), manifest.Text(fields, "secretName")))
		if fields == nil || fields["optional"] == true || object == nil || len(dataKeysOf(object.Object)) == 0 {
			return nil, nil
		}
		files = append(files, dataKeysOf(object.Object)...)
		objects = append(objects, *object)
	}
	return files, objects
}

var dataFields = []string{"data", "stringData", "binaryData"}

// dataKeysOf lists the keys of a ConfigMap or a Secret. It gives none for a token, which the cluster fills in.
func dataKeysOf(o *lint.Object) (keys []string) {
	if o.Text("type") == "kubernetes.io/service-account-token" {
		return nil
	}
	for _, field := range dataFields {
		keys = append(keys, slices.Sorted(maps.Keys(manifest.Map(o.Data, field)))...)
	}
	return keys
}

// relateKeys points to the key of a ConfigMap or a Secret that was most likely meant, or else to all its keys.
func relateKeys(f *lint.Finding, o lint.CaseObject, wanted string) {
	for _, field := range dataFields {
		keys := slices.Sorted(maps.Keys(manifest.Map(o.Data, field)))
		if nearest := spelling.Nearest(wanted, keys); nearest != "" {
			f.RelateField(o.At(fieldpath.Keys(field, nearest)), "the nearest key is written here")
		} else if len(keys) > 0 {
			f.RelateField(o.At(fieldpath.Keys(field)), "the keys of %s are written here", o)
		}
	}
}
