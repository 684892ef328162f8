package release

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/yamldata"
)

// A Fixture is an object that lookup finds, as if it were in the cluster.
type Fixture struct {
	Data map[string]any
	// Everywhere says that the object is found whichever namespace is asked for, as a cluster-wide one is.
	Everywhere bool
	// KindOnly says that the fixture is no object, and only makes its kind known: a list of it is empty, not absent.
	KindOnly bool

	// These are set for an object as the chart wrote it: the release's namespace, and what a cluster makes of it.
	installedIn string
	served      func() map[string]any
}

// IsInstalled says that the object is one of an installed release, and not one that the user has listed.
func (f Fixture) IsInstalled() bool { return f.served != nil }

// namespace is where the object lies. An installed one that names none is found both in the release's
// namespace and in none, since its kind may be cluster-wide.
func (f Fixture) namespace(asked string) string {
	own := manifest.Text(f.Data, "metadata", "namespace")
	if own == "" && asked == f.installedIn {
		return asked
	}
	return own
}

// AsServed copies an object into the form in which a cluster returns it: whole numbers are int64, and a
// Secret's stringData has become data.
func AsServed(written map[string]any) map[string]any {
	text, _ := json.Marshal(written) // it came through JSON
	var object map[string]any
	_ = utiljson.Unmarshal(text, &object)
	if plain := manifest.Map(object, "stringData"); plain != nil && object["kind"] == "Secret" {
		data := map[string]any{}
		maps.Copy(data, manifest.Map(object, "data"))
		for key, value := range plain {
			data[key] = base64.StdEncoding.EncodeToString(fmt.Append(nil, value))
		}
		object["data"] = data
		delete(object, "stringData")
	}
	return object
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
		if f.KindOnly || !f.Everywhere && f.namespace(namespace) != namespace && (namespace != "" || name != "") {
			continue
		}
		if name != "" && manifest.Text(f.Data, "metadata", "name") != name {
			continue
		}
		data := f.Data
		if f.served != nil {
			data = f.served()
		}
		object, _ := yamldata.Copy(data).(map[string]any)
		if name != "" {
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
