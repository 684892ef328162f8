package main

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
)

// A kind says what one Kubernetes version does with objects of one apiVersion and kind.
type kind struct {
	Definition  string `json:"definition,omitempty"` // empty where this version does not know the kind
	Namespaced  bool   `json:"namespaced,omitempty"`
	Served      bool   `json:"served,omitempty"` // with no feature gate or runtime config
	Introduced  string `json:"introduced,omitempty"`
	Deprecated  string `json:"deprecated,omitempty"`
	Removed     string `json:"removed,omitempty"`
	Replacement string `json:"replacement,omitempty"`
}

// betaOffByDefault is the first version whose new beta APIs must be switched on.
const betaOffByDefault = 24

// servedAnyway lists the later beta APIs that are on by default, since they replace one that was.
var servedAnyway = []string{"flowcontrol.apiserver.k8s.io/v1beta3"}

// neverServed lists types that are marked as resources but have no endpoint of their own.
var neverServed = []string{
	"apps/v1beta1/Scale", "apps/v1beta2/Scale", "extensions/v1beta1/Scale",
	"policy/v1/Eviction", "policy/v1beta1/Eviction", "imagepolicy.k8s.io/v1alpha1/ImageReview",
}

func describe(s *source, minor int, known *hindsight) (*document, error) {
	d := &document{minor: minor, kinds: map[string]*kind{}, definitions: map[string]*schema{}}
	b := &builder{source: s, definitions: d.definitions, known: known}
	for _, importPath := range s.apiPackages() {
		pkg, err := s.load(importPath)
		if err != nil {
			return nil, err
		}
		apiVersion := path.Join(pkg.constants["GroupName"], path.Base(importPath))
		for _, name := range slices.Sorted(maps.Keys(pkg.types)) {
			t, id := pkg.types[name], apiVersion+"/"+name
			if !t.markers.has("genclient") || slices.Contains(neverServed, id) {
				continue
			}
			k := lifecycle(t, apiVersion, minor)
			if removed := lifecycleMinor(t, "Removed"); removed == 0 || minor < removed {
				if _, err := b.named(t); err != nil {
					return nil, err
				}
				k.Definition = definitionName(t)
			}
			k.Served = k.Served && k.Definition != ""
			d.kinds[id] = k
		}
	}
	return d, nil
}

func lifecycle(t *goType, apiVersion string, minor int) *kind {
	k := &kind{Namespaced: !t.markers.has("genclient:nonNamespaced")}
	switch {
	case strings.Contains(apiVersion, "alpha"):
	case strings.Contains(apiVersion, "beta"):
		k.Served = lifecycleMinor(t, "Introduced") < betaOffByDefault || slices.Contains(servedAnyway, apiVersion)
	default:
		k.Served = true
	}
	if deprecated := lifecycleMinor(t, "Deprecated"); deprecated != 0 && deprecated <= minor {
		k.Deprecated = minorName(deprecated)
	}
	if removed := lifecycleMinor(t, "Removed"); removed != 0 {
		k.Removed = minorName(removed)
	}
	if parts := t.pkg.returns[t.name+".APILifecycleReplacement"]; len(parts) == 3 {
		k.Replacement = path.Join(parts[0], parts[1])
	}
	return k
}

func lifecycleMinor(t *goType, event string) int {
	version := t.pkg.returns[t.name+".APILifecycle"+event]
	if len(version) != 2 {
		return 0
	}
	minor, _ := strconv.Atoi(version[1]) // generated code holds two integers
	return minor
}

// addAbsentKinds tells each version about the kinds that only earlier or later versions know, so that
// using one is an error and not an object without a schema.
func addAbsentKinds(documents []*document) {
	first, last := map[string]*document{}, map[string]*document{}
	for _, d := range documents {
		for id, k := range d.kinds {
			if k.Definition != "" && first[id] == nil {
				first[id] = d
			}
			if k.Definition != "" || last[id] == nil {
				last[id] = d
			}
		}
	}
	for _, d := range documents {
		for id, newest := range last {
			if d.kinds[id] != nil {
				continue
			}
			known := newest.kinds[id]
			absent := &kind{Namespaced: known.Namespaced}
			switch {
			case first[id] == nil:
				absent.Removed, absent.Replacement = known.Removed, known.Replacement
			case d.minor < first[id].minor:
				absent.Introduced = minorName(first[id].minor)
			default:
				absent.Removed, absent.Replacement = minorName(newest.minor+1), known.Replacement
			}
			d.kinds[id] = absent
		}
	}
}
