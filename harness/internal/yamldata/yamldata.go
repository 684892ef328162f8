// Package yamldata works on decoded YAML: scalars, []any and map[string]any.
package yamldata

import (
	"maps"
	"slices"
)

// Equal reports whether two pieces of data are the same. It is several times faster than reflect.DeepEqual, and differs
// from it only in that a nil map or list equals an empty one. The data must hold no other maps or slices.
func Equal(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, isMap := b.(map[string]any)
		return isMap && maps.EqualFunc(a, b, Equal)
	case []any:
		b, isList := b.([]any)
		return isList && slices.EqualFunc(a, b, Equal)
	}
	return a == b
}

// Copy returns data that shares no map and no list with the original. Any other type is passed on as it is.
func Copy(data any) any {
	switch data := data.(type) {
	case map[string]any:
		// Cloning hashes no key, and most entries are scalars.
		copied := maps.Clone(data)
		for key, value := range data {
			switch value.(type) {
			case map[string]any, []any:
				copied[key] = Copy(value)
			}
		}
		return copied
	case []any:
		copied := slices.Clone(data)
		for i, value := range copied {
			copied[i] = Copy(value)
		}
		return copied
	}
	return data
}
