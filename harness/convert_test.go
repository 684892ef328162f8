package harness

import (
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/result"
)

// shape spells out a type's fields, their order and their tags, to any depth, without the names of packages.
func shape(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice:
		return fmt.Sprint(t.Kind(), " of ", shape(t.Elem()))
	case reflect.Map:
		return fmt.Sprint("map of ", t.Key(), " to ", t.Elem()) // convert does not look into maps
	case reflect.Struct:
		text := t.Name() + " {\n"
		for field := range t.Fields() {
			text += fmt.Sprintf("%s %s `%s` embedded=%t\n", field.Name, shape(field.Type), field.Tag, field.Anonymous)
		}
		return text + "}"
	}
	return fmt.Sprint(t.Name(), " ", t.Kind())
}

func TestBothResultsHaveTheSameFields(t *testing.T) {
	public := strings.Split(shape(reflect.TypeFor[Result]()), "\n")
	internal := strings.Split(shape(reflect.TypeFor[result.Result]()), "\n")
	for i := range min(len(public), len(internal)) {
		if public[i] != internal[i] {
			t.Fatalf("package harness has\n\t%s\nwhere package result has\n\t%s", public[i], internal[i])
		}
	}
}

func TestBothResultsHaveTheSameConstants(t *testing.T) {
	public := fmt.Sprint([]any{Passed, Failed, Skipped, Error, Warning, Note,
		SnapshotMissing, SnapshotDiffers, SnapshotOrphaned, SnapshotMatches, SnapshotCreated, SnapshotUpdated, SnapshotRemoved})
	internal := fmt.Sprint([]any{result.Passed, result.Failed, result.Skipped, result.Error, result.Warning, result.Note,
		result.SnapshotMissing, result.SnapshotDiffers, result.SnapshotOrphaned, result.SnapshotMatches,
		result.SnapshotCreated, result.SnapshotUpdated, result.SnapshotRemoved})
	if public != internal {
		t.Errorf("package harness has %s, and package result %s", public, internal)
	}
}

// A filler gives each string and number a value of its own, and each slice and map a number of items.
type filler struct{ items, count int }

func (f *filler) fill(v reflect.Value) {
	f.count++
	switch v.Kind() {
	case reflect.String:
		v.SetString(fmt.Sprint("not UTF-8: \xff ", f.count))
	case reflect.Int, reflect.Float64:
		v.Set(reflect.ValueOf(f.count).Convert(v.Type()))
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		f.fill(v.Elem())
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), f.items, f.items))
		for i := range f.items {
			f.fill(v.Index(i))
		}
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for i := range f.items {
			v.SetMapIndex(reflect.ValueOf(fmt.Sprint(f.count, i)), reflect.Zero(v.Type().Elem()))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			f.fill(v.Field(i))
		}
	case reflect.Interface:
		v.Set(reflect.ValueOf(io.MultiReader()))
	}
}

func filled[T any](items int) *T {
	value := new(T)
	(&filler{items: items}).fill(reflect.ValueOf(value).Elem())
	return value
}

func TestAResultLosesNothingInConversion(t *testing.T) {
	for name, row := range map[string]struct {
		internal *result.Result
		want     *Result
	}{
		"no result":    {nil, nil},
		"nil slices":   {&result.Result{}, &Result{}},
		"empty slices": {filled[result.Result](0), filled[Result](0)},
		"every field":  {filled[result.Result](2), filled[Result](2)},
	} {
		t.Run(name, func(t *testing.T) {
			got := publicResult(row.internal)
			if !reflect.DeepEqual(got, row.want) {
				t.Errorf("got %+v\nwant %+v", got, row.want)
			}
			printed := marshal(t, row.internal)
			if text := marshal(t, got); text != printed {
				t.Errorf("got the JSON %s\nwant %s", text, printed)
			}
			var public *Result
			var internal *result.Result
			for _, into := range []any{&public, &internal} {
				if err := json.Unmarshal([]byte(printed), into); err != nil {
					t.Fatal(err)
				}
			}
			if !reflect.DeepEqual(public, publicResult(internal)) {
				t.Errorf("the JSON reads as %+v\nwant %+v", public, internal)
			}
		})
	}
}

func marshal(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// Each option is set alone, so that two that are swapped show too.
func TestEveryOptionReachesTheRun(t *testing.T) {
	for field := range reflect.TypeFor[Options]().Fields() {
		if field.Name == "Rules" {
			continue // they change their type, and have tests of their own
		}
		var options Options
		given := reflect.ValueOf(&options).Elem().FieldByName(field.Name)
		(&filler{items: 1}).fill(given)
		got := reflect.ValueOf(options.internal()).FieldByName(field.Name)
		if !got.IsValid() || fmt.Sprint(got) != fmt.Sprint(given) {
			t.Errorf("%s is %v, and the run gets %v", field.Name, given, got)
		}
	}
}
