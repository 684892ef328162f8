package chart

import (
	"cmp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/values"
)

// A Fixture is an object that lookup finds, as if it were in the cluster.
type Fixture struct {
	Data map[string]any
	// Everywhere says that the object is found whichever namespace is asked for, as a cluster-wide one is.
	Everywhere bool
	// KindOnly says that the fixture is no object, and only makes its kind known: a list of it is empty, not absent.
	KindOnly bool
}

type fixtures []Fixture

// lookup answers as a cluster does. Of two fixtures with one identity, the later wins.
func (all fixtures) lookup(apiVersion, kind, namespace, name string) (map[string]any, error) {
	found, known := []any{}, false
	for _, f := range slices.Backward(all) {
		if f.Data["apiVersion"] != apiVersion || f.Data["kind"] != kind {
			continue
		}
		known = true
		if f.KindOnly || !f.Everywhere && manifest.Text(f.Data, "metadata", "namespace") != namespace && (namespace != "" || name != "") {
			continue
		}
		object, _ := values.Copy(f.Data).(map[string]any)
		if name != "" && manifest.Text(object, "metadata", "name") == name {
			return object, nil
		}
		found = append(found, object)
	}
	if name != "" || !known {
		return map[string]any{}, nil
	}
	slices.SortStableFunc(found, compareIdentities)
	return map[string]any{
		"apiVersion": apiVersion, "kind": kind + "List", "metadata": map[string]any{"continue": "", "resourceVersion": ""},
		"items": slices.CompactFunc(found, func(a, b any) bool { return compareIdentities(a, b) == 0 }),
	}, nil
}

func compareIdentities(a, b any) int {
	by := func(key string) int {
		return strings.Compare(manifest.Text(a, "metadata", key), manifest.Text(b, "metadata", key))
	}
	return cmp.Or(by("namespace"), by("name"))
}
