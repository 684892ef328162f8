package yamldata

import (
	"reflect"
	"testing"
)

func TestACopySharesNothing(t *testing.T) {
	build := func() map[string]any {
		return map[string]any{"list": []any{map[string]any{"a": 1.0}}, "no map": map[string]any(nil), "no list": []any(nil), "null": nil}
	}
	original := build()
	copied := Copy(original).(map[string]any)
	if !reflect.DeepEqual(copied, original) {
		t.Fatalf("got %#v, want %#v", copied, original)
	}
	list := copied["list"].([]any)
	list[0].(map[string]any)["a"] = 2.0
	list[0] = nil
	delete(copied, "null")
	if !reflect.DeepEqual(original, build()) {
		t.Errorf("changing the copy made the original %#v", original)
	}
}
