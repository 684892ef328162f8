package shard

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/run"
)

func TestEveryOptionThatCanChangeAResultIsDigested(t *testing.T) {
	// These change no result, cannot be sharded, or count through the cases and files that they lead to.
	exempt := strings.Fields("Paths Workers NoCache Stdin WriteBaseline CRDs Published Config")
	// These need files or other options. The scripts cover them.
	exempt = append(exempt, "Values", "ValuesYAML", "ValuesMap", "SetFile", "NoVerify")
	digests := func(options run.Options) map[string]string {
		flags, err := Run{Runner: &run.Runner{Options: options}}.digestFlags("")
		if err != nil {
			t.Fatal(err)
		}
		return flags
	}
	for field := range reflect.TypeFor[run.Options]().Fields() {
		if slices.Contains(exempt, field.Name) {
			continue
		}
		var options run.Options
		switch value := reflect.ValueOf(&options).Elem().FieldByIndex(field.Index); value.Kind() {
		case reflect.Bool:
			value.SetBool(true)
		case reflect.Int:
			value.SetInt(4)
		case reflect.String:
			value.SetString("helm")
		case reflect.Slice:
			value.Set(reflect.MakeSlice(field.Type, 1, 1))
			if field.Name == "Rules" {
				options.Rules[0] = &lint.Rule{ID: "acme/rule"}
			}
		default:
			value.Set(reflect.ValueOf(map[string]string{"name": "path"}))
		}
		if reflect.DeepEqual(digests(options), digests(run.Options{})) {
			t.Errorf("merge would join shards that differ in %s", field.Name)
		}
	}
}
