package kustomize

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/fetch"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// A Refusal is a part of a kustomization that would need the network or another program.
type Refusal struct {
	// File is the kustomization, and Text what is written there.
	File, Text string
	// IsData marks a file for a ConfigMap, such as a dashboard, which holds no objects.
	IsData  bool
	message string
}

func (r *Refusal) Error() string { return r.message }

// remoteLocation matches all that the library would download or clone, also after the key of a generator's file.
var remoteLocation = regexp.MustCompile(`(?i)^(?:[^=]*=)?(?:git::|[a-z][a-z0-9+.-]*://|[a-z][a-z0-9-]*@|github\.com[/:]|https?:)`)

func isRemote(location string) bool { return remoteLocation.MatchString(location) }

func remote(file, location string) *Refusal {
	shown := location
	if start, rest, isURL := strings.Cut(location, "://"); isURL {
		shown = fetch.Redact(start[strings.LastIndexAny(start, "=:")+1:] + "://" + rest)
	}
	return &Refusal{File: file, Text: location, message: fmt.Sprintf("%s is remote, and is not downloaded", shown)}
}

func plugin(file, text, name string) *Refusal {
	return &Refusal{File: file, Text: text, message: fmt.Sprintf("the plugin %s is not run", name)}
}

// locationKeys are those under which a kustomization or a built-in plugin names files.
var locationKeys = []string{"resources", "components", "crds", "configurations", "path", "paths", "files", "envs", "env", "targetfilepath"}

func firstRemote(file string, data any) (refusal *Refusal) {
	fieldpath.Walk(data, func(at fieldpath.Path, value any) bool {
		if at.Last().IsIndex {
			at = at.Parent()
		}
		if text, _ := value.(string); refusal == nil && isRemote(text) && slices.Contains(locationKeys, strings.ToLower(at.Last().Key)) {
			refusal = remote(file, text)
		}
		return true
	})
	return refusal
}

// check returns the first reason why a kustomization cannot be built here, or nil.
func (f *fileSystem) check(name string, k *types.Kustomization) *Refusal {
	if len(k.HelmCharts) > 0 {
		return plugin(name, "helmCharts", "helmCharts")
	}
	for _, item := range slices.Concat(k.Generators, k.Transformers, k.Validators) {
		if refusal := f.checkPlugins(name, item); refusal != nil {
			return refusal
		}
	}
	data, _ := manifest.FromJSON(encode(k)) // a struct gives an object
	return firstRemote(name, data)
}

// checkPlugins takes the configs of plugins, in a file or written in place. Only the built-in ones may run.
func (f *fileSystem) checkPlugins(name, item string) *Refusal {
	if isRemote(item) {
		return remote(name, item)
	}
	text := item
	if !strings.ContainsAny(item, "\n{") {
		data, err := f.readText(nameOf(path.Join(path.Dir(name), item)))
		if err != nil { // a folder can build any config
			return plugin(name, item, item)
		}
		text = string(data)
	}
	for _, part := range manifest.Split(text) {
		document := manifest.Parse(part.Text)
		if document.Err != nil {
			return plugin(name, item, item)
		}
		for _, o := range document.Objects {
			if o.APIVersion != "builtin" || strings.HasPrefix(o.Kind, "Helm") {
				return plugin(name, item, o.Kind)
			}
		}
		if refusal := firstRemote(name, document.Data); refusal != nil {
			refusal.Text = item
			return refusal
		}
	}
	return nil
}
