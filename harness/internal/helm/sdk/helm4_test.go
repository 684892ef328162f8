package sdk

import (
	"reflect"
	"testing"
)

// A field that a later SDK adds must not be lost on the way.
func TestMetadataSurvivesConversion(t *testing.T) {
	var metadata Metadata
	for field, value := range reflect.ValueOf(&metadata).Elem().Fields() {
		switch field.Type.Kind() {
		case reflect.String:
			value.SetString(field.Name)
		case reflect.Bool:
			value.SetBool(true)
		case reflect.Map:
			value.Set(reflect.MakeMap(field.Type))
		default:
			value.Set(reflect.MakeSlice(field.Type, 0, 0))
		}
	}
	converted := metadataToHelm4(&metadata)
	for field, value := range reflect.ValueOf(converted).Elem().Fields() {
		if value.IsZero() {
			t.Errorf("%s is not converted", field.Name)
		}
	}
	if back := metadataFromHelm4(converted); !reflect.DeepEqual(back, &metadata) {
		t.Errorf("got %+v, want %+v", back, metadata)
	}
}
