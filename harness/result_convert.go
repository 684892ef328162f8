package harness

import (
	"reflect"

	"github.com/chartrig/chartrig/harness/internal/result"
)

func publicResult(r *result.Result) (public *Result) {
	convert(reflect.ValueOf(&public).Elem(), reflect.ValueOf(r))
	return public
}

// convert copies a value into a zero value of a type that has the same fields in the same order. Unlike a
// round trip through JSON, it keeps every byte of a string, and keeps an empty slice apart from a nil one.
func convert(to, from reflect.Value) {
	switch {
	case from.IsZero():
	case from.CanConvert(to.Type()):
		to.Set(from.Convert(to.Type()))
	case from.Kind() == reflect.Pointer:
		to.Set(reflect.New(to.Type().Elem()))
		convert(to.Elem(), from.Elem())
	case from.Kind() == reflect.Slice:
		to.Set(reflect.MakeSlice(to.Type(), from.Len(), from.Len()))
		for i := range from.Len() {
			convert(to.Index(i), from.Index(i))
		}
	default:
		for i := range from.NumField() {
			convert(to.Field(i), from.Field(i))
		}
	}
}
