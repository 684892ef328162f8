package gitops

import (
	"cmp"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/kube/kustomize"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// postRenderSpec is the part of a HelmRelease that changes the chart's output.
type postRenderSpec struct {
	PostRenderers      []struct{ Kustomize kustomize.Overlay }
	PostRenderStrategy string
	CommonMetadata     *struct{ Labels, Annotations map[string]string }
}

// A postRenderer is the release.PostRenderer of a HelmRelease.
type postRenderer struct {
	postRenderSpec
	owner *object
}

func (p *postRenderer) Run(objects []*manifest.Object) ([]map[string]any, error) {
	changed := make([]map[string]any, len(objects))
	var passed []int // the indexes of the objects that go through it
	for i, o := range objects {
		changed[i] = o.Data
		isHook := o.Text("metadata", "annotations", "helm.sh/hook") != ""
		// A rule reports an object with no kind or no name better than kustomize does.
		if o.Kind != "" && o.Name != "" && (!isHook || p.PostRenderStrategy != "nohooks") {
			changed[i], passed = copyOf(o.Data), append(passed, i)
		}
	}
	for step, each := range p.PostRenderers {
		if len(passed) == 0 {
			break
		}
		// kustomize takes one object of each identity, and a hook may share its name with another object.
		for _, batch := range withoutTwins(objects, passed) {
			var input []map[string]any
			for _, i := range batch {
				input = append(input, changed[i])
			}
			output, err := kustomize.Patch(input, each.Kustomize)
			if err != nil && batch[0] == passed[0] {
				return nil, source.Errorf(p.owner.locate(specPath.Key("postRenderers").Index(step), 0), "the post-renderer fails: %v", err)
			}
			for j := range output {
				changed[batch[j]] = output[j]
			}
		}
		passed = slices.DeleteFunc(passed, func(i int) bool { return changed[i] == nil })
	}
	for _, i := range passed {
		if p.CommonMetadata != nil {
			kustomize.SetMetadata(changed[i], "labels", p.CommonMetadata.Labels)
			kustomize.SetMetadata(changed[i], "annotations", p.CommonMetadata.Annotations)
		}
	}
	return changed, nil
}

// withoutTwins parts some indexes into batches in which no two objects have one identity. The first has all that it can.
func withoutTwins(objects []*manifest.Object, indexes []int) (batches [][]int) {
	counts := map[[3]string]int{}
	for _, i := range indexes {
		id := [3]string{objects[i].Type(), cmp.Or(objects[i].Namespace, "default"), objects[i].Name}
		if counts[id] == len(batches) {
			batches = append(batches, nil)
		}
		batches[counts[id]] = append(batches[counts[id]], i)
		counts[id]++
	}
	return batches
}

func (p *postRenderer) Locate(o *manifest.Object, path fieldpath.Path) source.Place {
	if common := specPath.Key("commonMetadata").Join(path[min(len(path), 1):]...); len(path) == 3 && path[0].Key == "metadata" && valueAt(p.owner.data, common) != nil {
		return p.owner.locate(common, 0)
	}
	for step, each := range slices.Backward(p.PostRenderers) {
		at := specPath.Key("postRenderers").Index(step).Key("kustomize")
		if path.Last().Key == "image" && len(each.Kustomize.Images) > 0 {
			return p.owner.locate(at.Key("images"), 0)
		}
		for _, own := range slices.Backward(patchesOf(p.owner, at.Key("patches"))) {
			if part, rest, writes := own.find(path, o.Data); writes && own.mayChange(o.Kind, o.Name) && !contradicts(part.node(rest), valueAt(o.Data, path)) {
				return part.locate(rest, 0)
			}
		}
	}
	return p.owner.at("spec", "postRenderers")
}
