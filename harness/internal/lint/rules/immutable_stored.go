package rules

import (
	"encoding/base64"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// implied gives, by key, the value that the server assumes inside pod and claim templates.
var implied = map[string]string{
	"volumeMode": "Filesystem", "protocol": "TCP", "dnsPolicy": "ClusterFirst", "schedulerName": "default-scheduler",
	"terminationGracePeriodSeconds": "30", "terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File",
	"defaultMode": "420", "scheme": "HTTP", "initialDelaySeconds": "0", "timeoutSeconds": "1", "periodSeconds": "10",
	"successThreshold": "1", "failureThreshold": "3", "apiVersion": "v1", "phase": "Pending", "hostPort": "0",
	"readOnly": "false", "hostNetwork": "false", "hostPID": "false", "hostIPC": "false", "stdin": "false", "stdinOnce": "false", "tty": "false",
}

// The keys of maps that hold users' own keys, and of those that hold quantities.
var (
	freeForm   = []string{"labels", "annotations", "matchLabels", "nodeSelector", "parameters", "volumeAttributes"}
	quantities = []string{"requests", "limits"}
)

// stored returns a copy of the data below a key in which all that the server stores alike is equal:
// defaults and empty parts are left out, and quantities have one unit.
func stored(key string, data any) any {
	switch data := data.(type) {
	case map[string]any:
		mapping := map[string]any{}
		for name, value := range data {
			if value = storedEntry(key, name, value, data); value != nil {
				mapping[name] = value
			}
		}
		if len(mapping) > 0 {
			return mapping
		}
		return nil
	case []any:
		if len(data) == 0 {
			return nil
		}
		list := slices.Clone(data)
		for i, item := range list {
			list[i] = stored(key, item)
		}
		return list
	case string:
		if data == "" && key != "storageClassName" { // there it means no class, and not the default one
			return nil
		}
	}
	return data
}

func storedEntry(parent, key string, value any, siblings map[string]any) any {
	if slices.Contains(freeForm, parent) {
		return value
	}
	if slices.Contains(quantities, parent) {
		if amount, err := resource.ParseQuantity(fmt.Sprint(value)); err == nil {
			return amount.AsApproximateFloat64()
		}
	}
	assumed, has := implied[key]
	switch {
	case key == "imagePullPolicy":
		assumed, has = pullPolicy(manifest.Text(siblings, "image")), true
	case key == "kind" && parent == "volumeClaimTemplates":
		return nil
	}
	if has && fmt.Sprint(value) == assumed {
		return nil
	}
	kept := stored(key, value)
	if kept == nil && manifest.Map(value) != nil && slices.Contains(presenceCounts, parent+"."+key) {
		return map[string]any{}
	}
	return kept
}

// presenceCounts lists, as "parent.key", the optional maps that the server stores even when they are empty.
var presenceCounts = []string{
	"containers.securityContext", "containers.lifecycle", "initContainers.securityContext", "initContainers.lifecycle",
	"spec.selector", "spec.affinity", "spec.dnsConfig", "affinity.nodeAffinity", "affinity.podAffinity", "affinity.podAntiAffinity",
	"securityContext.capabilities", "securityContext.seLinuxOptions",
}

func pullPolicy(image string) string {
	name, _, hasDigest := strings.Cut(image, "@")
	_, tag, _ := strings.Cut(name[strings.LastIndex(name, "/")+1:], ":")
	if tag == "latest" || tag == "" && !hasDigest {
		return "Always"
	}
	return "IfNotPresent"
}

// content returns one map of a ConfigMap or a Secret, with stringData folded in as the server does it.
func content(o *manifest.Object, key string) any {
	mapping := map[string]any{}
	maps.Copy(mapping, manifest.Map(o.Data, key))
	if key == "data" {
		for name := range manifest.Map(o.Data, "stringData") {
			mapping[name] = base64.StdEncoding.EncodeToString([]byte(o.Text("stringData", name)))
		}
	}
	return mapping
}

func without(data any, keys ...string) any {
	mapping := maps.Clone(manifest.Map(data))
	for _, key := range keys {
		delete(mapping, key)
	}
	return mapping
}

// firstDifference returns the deepest path that holds the first difference.
func firstDifference(path fieldpath.Path, before, after any) (fieldpath.Path, bool) {
	if reflect.DeepEqual(before, after) {
		return nil, false
	}
	if old, updated := manifest.Map(before), manifest.Map(after); old != nil && updated != nil {
		for _, key := range slices.Concat(slices.Sorted(maps.Keys(updated)), slices.Sorted(maps.Keys(old))) {
			if at, differs := firstDifference(path.Key(key), old[key], updated[key]); differs {
				return at, true
			}
		}
	}
	if old, updated := manifest.List(before), manifest.List(after); len(old) == len(updated) {
		for i := range old {
			if at, differs := firstDifference(path.Index(i), old[i], updated[i]); differs {
				return at, true
			}
		}
	}
	return path, true
}
