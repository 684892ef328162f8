package release

import (
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/yamldata"
)

// A PostRenderer changes what the templates have written, before Helm sends it.
type PostRenderer interface {
	// Run returns the new data of each object, and nil for one that it deletes. It does not change the objects.
	Run(objects []*manifest.Object) ([]map[string]any, error)
	// Locate finds the part of the post-renderer that has most likely changed a field.
	Locate(o *manifest.Object, path fieldpath.Path) source.Place
}

// deploy leaves a render the documents that its deployer sends, as it sends them.
func (r *Rendered) deploy() error {
	deployer := r.Target.Deployer
	if deployer.Tool == Helm || r.Broken() {
		return nil
	}
	documents := slices.Clone(r.Documents)
	if deployer.PostRenderer != nil {
		changed, err := deployer.PostRenderer.Run(Objects(documents))
		if err != nil {
			return err
		}
		documents = withObjects(documents, changed)
		r.release.builder.sortForInstallation(documents)
	}
	r.Documents = slices.DeleteFunc(documents, deployer.neverSends)
	return nil
}

// withObjects gives some documents new data for their objects, in order.
func withObjects(documents []Document, changed []map[string]any) (kept []Document) {
	for _, d := range documents {
		own := changed[:len(d.Objects)]
		changed = changed[len(d.Objects):]
		switch {
		case slices.EqualFunc(d.Objects, own, func(o *manifest.Object, data map[string]any) bool { return yamldata.Equal(o.Data, data) }):
		case manifest.IsList(d.Data):
			d.Document = d.Patched(listWith(d.Data, own))
		case own[0] == nil:
			continue
		default:
			d.Document = d.Patched(own[0])
			d.Head = readHead(d.Document)
		}
		kept = append(kept, d)
	}
	return kept
}

func listWith(list any, objects []map[string]any) any {
	items := []any{}
	for _, data := range objects {
		if data != nil {
			items = append(items, data)
		}
	}
	copied := manifest.Map(yamldata.Copy(list))
	copied["items"] = items
	return copied
}
