// Package patch lays a new manifest over a live object, in the two ways in which Helm has a server do that. Both keep
// what the last manifest did not set, such as the server's defaults. The merging is that of Kubernetes' own libraries.
package patch

import (
	"bytes"
	"encoding/json"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/merge"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// A Change is the three sides of an update. All have one apiVersion and kind.
type Change struct {
	// Original is the manifest that was sent last, and Target the one to send now.
	Original, Target *manifest.Object
	Live             *manifest.Object
}

// ThreeWay merges as Helm 3 does, with a strategic merge patch. Its error is Helm's or the server's refusal of the patch.
// An object of a custom kind becomes the target.
func (c Change) ThreeWay() (*manifest.Object, error) {
	goType, err := c.goType()
	if err != nil {
		return c.Target, nil
	}
	meta, err := strategicpatch.NewPatchMetaFromStruct(goType)
	if err != nil {
		return nil, err
	}
	live := encode(c.Live.Data)
	patch, err := strategicpatch.CreateThreeWayMergePatch(encode(c.Original.Data), encode(c.Target.Data), live, meta, true)
	if err != nil {
		return nil, err
	}
	merged, err := strategicpatch.StrategicMergePatchUsingLookupPatchMeta(live, patch, meta)
	if err != nil {
		return nil, err
	}
	return c.withData(merged)
}

var typeConverter = sync.OnceValue(func() managedfields.TypeConverter { return applyconfigurations.NewTypeConverter(scheme.Scheme) })

// Apply merges as Helm 4 does, by server-side apply, with Helm as the only manager. An object of a custom kind becomes
// the target. So does one that does not fit its type, since a creation is refused for that too.
func (c Change) Apply() (*manifest.Object, error) {
	var sides [3]*typed.TypedValue
	for i, o := range []*manifest.Object{c.Original, c.Target, c.Live} {
		var object unstructured.Unstructured
		err := object.UnmarshalJSON(encode(o.Data))
		if err == nil {
			sides[i], err = typeConverter().ObjectToTyped(&object)
		}
		if err != nil {
			return c.Target, nil
		}
	}
	original, target, live := sides[0], sides[1], sides[2]
	owned, err := original.ToFieldSet()
	if err != nil {
		return nil, err
	}
	const manager = "helm"
	version := fieldpath.APIVersion(c.Target.APIVersion)
	updater := (&merge.UpdaterBuilder{Converter: oneVersion{}, ReturnInputOnNoop: true}).BuildUpdater()
	merged, _, err := updater.Apply(live, target, version, fieldpath.ManagedFields{manager: fieldpath.NewVersionedSet(owned, version, true)}, manager, false)
	if err != nil {
		return nil, err
	}
	return c.withData(encode(merged.AsValue().Unstructured()))
}

// oneVersion is the converter for sides that need none.
type oneVersion struct{}

func (oneVersion) Convert(object *typed.TypedValue, _ fieldpath.APIVersion) (*typed.TypedValue, error) {
	return object, nil
}

func (oneVersion) IsMissingVersionError(error) bool { return false }

func (c Change) goType() (runtime.Object, error) {
	return scheme.Scheme.New(schema.FromAPIVersionAndKind(c.Target.APIVersion, c.Target.Kind))
}

func encode(data any) []byte {
	text, _ := json.Marshal(data) // it came through JSON
	return text
}

func (c Change) withData(text []byte) (*manifest.Object, error) {
	merged := *c.Target
	merged.Data = nil
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return &merged, decoder.Decode(&merged.Data)
}
