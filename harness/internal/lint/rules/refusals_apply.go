package rules

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/kube/apiserver"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/yamldata"
)

const applyRefuses = "Helm 4 installs with server-side apply, which refuses the object."

// refusalsOnInstall are those of the case's Helm. Helm 4 installs with server-side apply. That makes the checks of a
// creation, and before them merges the lists that have keys or are sets.
var refusalsOnInstall = lint.NewObjectFact(func(o *lint.Object) refusals {
	if !o.Applied {
		return refusalsOnCreation.Of(o)
	}
	a := &application{o, slices.Clone(refusalsOnCreation.Of(o))}
	for i, r := range a.found {
		if r.reason == invalidValue && !r.accepted && survivesWrapping(o, r.path) {
			a.found[i].accepted = true
			a.found[i].hint = "Server-side apply cuts the number to 32 bits without a word."
		}
	}
	o.Walk(func(path fieldpath.Path, value any) {
		if list, isList := value.([]any); isList && len(list) > 0 {
			a.mergeList(path, list)
		} else if value == nil && wantsNoNull(o, path) {
			a.refuse(refusal{reason: nullField, path: path, statement: "is null", hint: "It keeps a null in a custom resource, where a creation drops it. " + leaveItOut})
		}
	})
	a.checkMetadata()
	return a.found
})

// An application gathers the refusals of one object under server-side apply.
type application struct {
	*lint.Object
	found refusals
}

// refuse adds a refusal, unless a creation is refused there too.
func (a *application) refuse(r refusal) {
	if slices.ContainsFunc(a.found, func(other refusal) bool { return !other.accepted && mayCause(r.path, other.path) }) {
		return
	}
	r.path = slices.Clone(r.path)
	r.hint = strings.TrimSpace(applyRefuses + " " + r.hint)
	a.found = a.found.replace(r)
}

func (a *application) checkMetadata() {
	metadata := fieldpath.Keys("metadata")
	unnamed := refusal{reason: missingField, path: metadata.Key("name"), statement: "is required but missing"}
	if a.Text("metadata", "generateName") != "" {
		unnamed.hint = "It cannot use generateName."
	}
	if a.Get("metadata", "name") == nil && (unnamed.hint != "" || a.Schema != nil) {
		a.refuse(unnamed)
	}
	if a.Get("metadata", "managedFields") != nil {
		a.refuse(refusal{reason: invalidValue, path: metadata.Key("managedFields"), statement: "belongs to the server", hint: "Leave it out."})
	}
	if a.Text("metadata", "uid") != "" {
		a.refuse(refusal{reason: invalidValue, path: metadata.Key("uid"), statement: "belongs to the server", hint: "Leave it out."})
	}
}

func (a *application) mergeList(path fieldpath.Path, list []any) {
	own := a.Schema.At(path)
	if own == nil || own.ListType != "set" && own.ListType != "map" {
		return
	}
	seen := map[string]int{}
	for i, item := range list {
		identity, name := fmt.Sprintf("%#v", item), show(item)
		if own.ListType == "map" {
			identity, name = keysOf(item, own.ListKeys), entryName(item, own.ListKeys)
		}
		switch first, repeated := seen[identity]; {
		case item == nil:
			a.refuse(refusal{reason: nullItem, path: path.Index(i), statement: "is null", hint: "Write the dash only when there is an item."})
		case repeated:
			a.refuse(refusal{
				reason: duplicateEntry, path: path.Index(i), first: path.Index(first), statement: "repeats " + cmp.Or(name, "an entry"), hint: "Keep one of the two.",
			})
		default:
			seen[identity] = i
		}
	}
}

// keysOf is what the merge knows an item by. A key that is absent has its default, but one that is null has not.
func keysOf(item any, keys []string) string {
	var parts []any
	for _, key := range keys {
		value, present := manifest.Map(item)[key]
		if !present && key == "protocol" {
			value = "TCP"
		} else if !present {
			value = ""
		}
		parts = append(parts, value)
	}
	return fmt.Sprintf("%#v", parts)
}

// wantsNoNull reports whether a field of a custom resource has a type that null breaks, and no default to replace it.
func wantsNoNull(o *lint.Object, path fieldpath.Path) bool {
	own := o.Schema.At(path)
	if own == nil || o.APIKind.CRD == nil || len(path) == 0 || path.Last().IsIndex || path[0].Key == "status" {
		return false
	}
	for i := range path {
		if o.Schema.At(path[:i+1]).Name() == "ObjectMeta" { // which the server decodes by itself
			return false
		}
	}
	return len(own.Type) > 0 && !own.Nullable && !own.Is("null") && own.Default == nil
}

// survivesWrapping reports whether a built-in field holds a number beyond its 32 bits, whose low bits are valid there.
func survivesWrapping(o *lint.Object, path fieldpath.Path) bool {
	whole, isWhole := manifest.Int(o.Value(path))
	own := o.Schema.At(path)
	if !isWhole || whole == int64(int32(whole)) || own == nil || own.Is("string") || own.Maximum != "2147483647" || o.APIKind.CRD != nil {
		return false
	}
	wrapped := &manifest.Object{Document: o.Document, Path: o.Path, APIVersion: o.APIVersion, Kind: o.Kind, Namespace: o.Namespace, Name: o.Name}
	wrapped.Data, _ = yamldata.Copy(o.Data).(map[string]any)
	low := json.Number(fmt.Sprint(int32(whole)))
	switch parent, _ := path.Parent().Get(wrapped.Data); parent := parent.(type) {
	case map[string]any:
		parent[path.Last().Key] = low
	case []any:
		parent[path.Last().Index] = low
	}
	return len(apiserver.Check(wrapped, o.APIKind, o.Cluster.Version)) == 0
}
