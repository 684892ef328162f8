package kustomize

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"testing/fstest"

	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/yamldata"
)

// indexAnnotation follows an object through a build. Under this prefix, kustomize restores it after a patch.
const indexAnnotation = "internal.config.kubernetes.io/chartrig-index"

// Patch applies an overlay's patches and images to some objects, which it does not change. It returns the new data of each,
// and nil for one that is deleted.
func Patch(objects []map[string]any, overlay Overlay) ([]map[string]any, error) {
	var input bytes.Buffer
	for i, data := range objects {
		marked := manifest.Map(yamldata.Copy(data))
		SetMetadata(marked, "annotations", map[string]string{indexAnnotation: strconv.Itoa(i)})
		input.WriteString("---\n")
		input.Write(encode(marked))
		input.WriteString("\n")
	}
	const name = "helm-output.yaml"
	overlay = Overlay{Resources: []string{name}, Patches: overlay.Patches, Images: overlay.Images}
	built, err := Build(fstest.MapFS{name: {Data: input.Bytes()}}, ".", overlay)
	if err != nil {
		return nil, err
	}
	patched := make([]map[string]any, len(objects))
	for _, o := range built.Objects {
		annotations := manifest.Map(o.Data, "metadata", "annotations")
		i, err := strconv.Atoi(manifest.Text(annotations, indexAnnotation))
		if err != nil { // a patch has replaced all annotations
			i = slices.IndexFunc(objects, func(data map[string]any) bool { return identityOf(data) == identityOf(o.Data) })
		}
		if i < 0 {
			return nil, fmt.Errorf("a patch replaces both the name and the annotations of a %s", manifest.Text(o.Data, "kind"))
		}
		if delete(annotations, indexAnnotation); len(annotations) == 0 {
			delete(manifest.Map(o.Data, "metadata"), "annotations")
		}
		patched[i] = o.Data
	}
	return patched, nil
}

func identityOf(data map[string]any) [3]string {
	return [3]string{manifest.Text(data, "kind"), manifest.Text(data, "metadata", "namespace"), manifest.Text(data, "metadata", "name")}
}

// SetMetadata adds entries to an object's labels or annotations.
func SetMetadata(object map[string]any, field string, entries map[string]string) {
	metadata := manifest.Map(object, "metadata")
	if metadata == nil || len(entries) == 0 {
		return
	}
	if manifest.Map(metadata, field) == nil {
		metadata[field] = map[string]any{}
	}
	for key, value := range entries {
		manifest.Map(metadata, field)[key] = value
	}
}
