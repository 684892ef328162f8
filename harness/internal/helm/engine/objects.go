package engine

import (
	"crypto/sha256"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// builtInObjects give the cache an encoding of .Chart, .Capabilities and .Files, which are no plain data.
// Templates ask for them all the time, so each is encoded once.
type builtInObjects []builtInObject

type builtInObject struct {
	data reflect.Value
	// encoded is the data, or what stands for it. A chart's files are large, and the same in every render of a Set, so
	// they go by its name.
	encoded any
	digest  []byte
}

func builtInsOf(scopes map[string]*Scope) (objects builtInObjects) {
	for name, scope := range scopes {
		for key, encoded := range map[string]any{"Chart": scope.Objects["Chart"], "Capabilities": scope.Objects["Capabilities"], "Files": name} {
			if data := scope.Objects[key]; data != nil {
				objects = append(objects, builtInObject{data: reflect.ValueOf(data), encoded: encoded})
			}
		}
	}
	return objects
}

func (objects builtInObjects) digestOf(data any) ([]byte, bool) {
	v := reflect.ValueOf(data)
	for i := range objects {
		if object := &objects[i]; object.is(v) {
			return object.digested(), true
		}
	}
	return nil, false
}

// digestAll encodes the objects as they are now.
func (objects builtInObjects) digestAll() {
	for i := range objects {
		objects[i].digested()
	}
}

func (o *builtInObject) digested() []byte {
	if o.digest == nil {
		buffer, _ := spareForDigests.Get().(*[]byte)
		defer spareForDigests.Put(buffer)
		*buffer = appendTyped(append((*buffer)[:0], tagTyped, tagTyped), reflect.ValueOf(o.encoded))
		sum := sha256.Sum256(*buffer)
		o.digest = sum[:]
	}
	return o.digest
}

func (o *builtInObject) is(v reflect.Value) bool {
	switch {
	case v.Type() != o.data.Type():
		return false
	case v.Kind() == reflect.Map || v.Kind() == reflect.Pointer:
		return v.UnsafePointer() == o.data.UnsafePointer()
	}
	// A value that has only been handed on is still the same reflect.Value, which spares the comparison.
	return v == o.data || reflect.DeepEqual(v.Interface(), o.data.Interface())
}

// dropDigests is called when a template changes data that may lie in one of the objects.
func (objects builtInObjects) dropDigests() {
	for i := range objects {
		objects[i].digest = nil
	}
}

// appendTyped encodes a Go value with its type, and with all that it holds or points to.
func appendTyped(to []byte, v reflect.Value) []byte {
	return appendContent(appendString(to, v.Type().String()), v)
}

func appendContent(to []byte, v reflect.Value) []byte {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface, reflect.Slice, reflect.Map:
		if v.IsNil() {
			return append(to, tagNil)
		}
		to = append(to, tagTyped)
	default:
	}
	switch v.Kind() {
	case reflect.String:
		return appendString(to, v.String())
	case reflect.Pointer, reflect.Interface:
		return appendTyped(to, v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			to = appendContent(to, v.Field(i))
		}
	case reflect.Slice:
		to = appendLength(to, v.Len())
		for i := range v.Len() {
			to = appendContent(to, v.Index(i))
		}
	case reflect.Map:
		to = appendLength(to, v.Len())
		for _, key := range slices.SortedFunc(v.Seq(), func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) }) {
			to = appendContent(appendContent(to, key), v.MapIndex(key))
		}
	default: // a number or a boolean
		return appendString(to, fmt.Sprint(v))
	}
	return to
}
