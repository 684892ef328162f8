package rules

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/kube/apiserver"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
)

const applyRefuses = "Helm 4 installs with server-side apply, which refuses the object."

// underApply returns an object's findings under server-side apply, which is how Helm 4 installs. That makes
// the checks of a creation, and before them merges the lists that have keys or are sets.
func (p *objectPass) underApply() []Finding {
	applied := *p
	applied.findings = slices.Clone(p.findings)
	for i, f := range applied.findings {
		if f.Rule == UnknownField {
			applied.findings[i].Hint = strings.Replace(f.Hint, helm3Drops, applyRefuses, 1)
		} else if f.Rule == InvalidValue && f.Rejected && p.survivesWrapping(f.Path) {
			applied.findings[i].Rejected, applied.findings[i].Hint = false, "Server-side apply cuts the number to 32 bits without a word."
		}
	}
	fieldpath.Walk(p.Data, func(path fieldpath.Path, value any) bool {
		if list, isList := value.([]any); isList && len(list) > 0 {
			applied.mergeList(path, list)
		} else if value == nil && p.wantsNoNull(path) {
			applied.refuse(NullField, path, "is null", "It keeps a null in a custom resource, where a creation drops it. "+leaveItOut)
		}
		return path.Last().Key != "openAPIV3Schema"
	})
	metadata := fieldpath.Keys("metadata")
	if p.Get("metadata", "name") == nil && p.Text("metadata", "generateName") != "" {
		applied.refuse(MissingField, metadata.Key("name"), "is required but missing", "It cannot use generateName.")
	} else if p.schema != nil && p.Get("metadata", "name") == nil {
		applied.refuse(MissingField, metadata.Key("name"), "is required but missing", "")
	}
	if p.Get("metadata", "managedFields") != nil {
		applied.refuse(InvalidValue, metadata.Key("managedFields"), "belongs to the server", "Leave it out.")
	}
	if p.Text("metadata", "uid") != "" {
		applied.refuse(InvalidValue, metadata.Key("uid"), "belongs to the server", "Leave it out.")
	}
	return applied.findings
}

// wantsNoNull reports whether a field of a custom resource has a type that null breaks, and no default to replace it.
func (p *objectPass) wantsNoNull(path fieldpath.Path) bool {
	own := p.schema.At(path)
	if own == nil || p.kind.CRD == nil || len(path) == 0 || path.Last().IsIndex || path[0].Key == "status" {
		return false
	}
	for i := range path {
		if p.schema.At(path[:i+1]).Name() == "ObjectMeta" { // which the server decodes by itself
			return false
		}
	}
	return len(own.Type) > 0 && !own.Nullable && !own.Is("null") && own.Default == nil
}

// survivesWrapping reports whether a built-in field holds a number beyond its 32 bits, whose low bits are valid there.
func (p *objectPass) survivesWrapping(path fieldpath.Path) bool {
	number, _ := p.value(path).(json.Number)
	whole, err := number.Int64()
	own := p.schema.At(path)
	if err != nil || whole == int64(int32(whole)) || own == nil || own.Is("string") || own.Maximum != "2147483647" || p.kind.CRD != nil {
		return false
	}
	wrapped := &manifest.Object{Document: p.Document, Path: p.Path, APIVersion: p.APIVersion, Kind: p.Kind, Namespace: p.Namespace, Name: p.Name}
	wrapped.Data, _ = values.Copy(p.Data).(map[string]any)
	low := json.Number(fmt.Sprint(int32(whole)))
	switch parent, _ := path.Parent().Get(wrapped.Data); parent := parent.(type) {
	case map[string]any:
		parent[path.Last().Key] = low
	case []any:
		parent[path.Last().Index] = low
	}
	return len(apiserver.Check(wrapped, p.kind, p.cluster.Version)) == 0
}

func (p *objectPass) mergeList(path fieldpath.Path, list []any) {
	schema := p.schema.At(path)
	if schema == nil || schema.ListType != "set" && schema.ListType != "map" {
		return
	}
	seen := map[string]int{}
	for i, item := range list {
		identity, name := fmt.Sprintf("%#v", item), show(item)
		if schema.ListType == "map" {
			identity, name = keysOf(item, schema.ListKeys), entryName(item, schema.ListKeys)
		}
		if first, repeated := seen[identity]; item == nil {
			p.refuse(NullItem, path.Index(i), "is null", "Write the dash only when there is an item.")
		} else if !repeated {
			seen[identity] = i
		} else if f := p.refuse(DuplicateEntry, path.Index(i), "repeats "+cmp.Or(name, "an entry"), "Keep one of the two."); f != nil {
			f.Refine = relateTo(p.Document.Offset(p.Entry(path.Index(first)).Value), "the first is written here")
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

// refuse reports an error in place of a milder finding of its rule. It returns nil where a creation is refused too.
func (p *objectPass) refuse(rule *Rule, path fieldpath.Path, statement, advice string) *Finding {
	if slices.ContainsFunc(p.findings, func(f Finding) bool {
		return f.Rejected && !f.Tentative && (f.Path.HasPrefix(path) || len(f.Path) > 0 && path.HasPrefix(f.Path))
	}) {
		return nil
	}
	p.findings = slices.DeleteFunc(p.findings, func(f Finding) bool { return f.Rule == rule && slices.Equal(f.Path, path) })
	f := p.report(rule, path, statement, strings.TrimSpace(applyRefuses+" "+advice))
	f.Severity, f.Rejected = result.Error, true
	return f
}
