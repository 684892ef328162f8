// Package yamldata works on decoded YAML: scalars, []any and map[string]any.
package yamldata

import "slices"

// Copy returns data that shares no map and no list with the original. Any other type is passed on as it is.
func Copy(data any) any {
	switch data := data.(type) {
	case map[string]any:
		if data == nil {
			return data
		}
		copied := make(map[string]any, len(data))
		for key, value := range data {
			copied[key] = Copy(value)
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
