package charttest_test

import (
	"reflect"
	"testing"

	"github.com/chartrig/chartrig/harness"
	"github.com/chartrig/chartrig/harness/charttest"
	"github.com/chartrig/chartrig/harness/internal/testchart"
)

const thing = `
apiVersion: example.com/v1
kind: Thing
metadata: {name: one, labels: {a.b/c: dotted}}
keys: {"two words": 1, "*": 2, "a|b": 3, "x[fromYaml]": 4, "end~": 5}
split: {'a\': {b: 1}}
ratio: 0.5
nothing:
ports: [{name: http, port: 80}, {name: https, port: 443, tls: true}]
yaml: "server: {port: 8080}\ninner: '{\"on\": [1.5]}'"
secret: eyJ1c2VyIjogImFubiJ9
`

func renderThing(t *testing.T) func(testing.TB) charttest.Object {
	chart := testchart.Write(t, map[string]string{"templates/thing.yaml": thing})
	return func(t testing.TB) charttest.Object {
		return charttest.Render(t, chart, harness.Options{}).One("Thing", "")
	}
}

func TestPaths(t *testing.T) {
	object := renderThing(t)(t)
	for path, want := range map[string][]any{
		`ratio`:                                {0.5},
		`nothing`:                              {nil},
		`ports[0]`:                             {map[string]any{"name": "http", "port": 80}},
		`ports[-1].port`:                       {443},
		`ports[*].port`:                        {80, 443},
		`ports[?(@.port > 80)].name`:           {"https"},
		`ports[?(@.port > 443)]`:               nil,
		`ports[2]`:                             nil,
		`$..tls`:                               {true},
		`$.kind`:                               {"Thing"},
		`metadata.labels.*`:                    {"dotted"},
		`metadata.labels[*]~`:                  {"a.b/c"},
		`metadata.labels["a.b/c"]`:             {"dotted"},
		`metadata.labels['a.b/c']`:             {"dotted"},
		`yaml[fromYaml].server.port`:           {8080},
		`yaml[fromYaml].server.host`:           nil,
		`yaml[fromYaml].inner[fromJson].on[0]`: {1.5},
		`secret[b64dec][fromJson].user`:        {"ann"},
		`absent[fromYaml].server`:              nil,
		// A plain path keeps its meaning where JSONPath has another, or none.
		`metadata.labels.a\.b/c`: {"dotted"},
		`split.a\.b`:             nil,
		`keys.two words`:         {1},
		`keys.three words`:       nil,
		`keys.*`:                 {2},
		`keys.a|b`:               {3},
		`keys["x[fromYaml]"]`:    {4},
		`keys.end~`:              {5},
	} {
		if has := object.Has(path); has != (want != nil) {
			t.Errorf("Has(%s) is %v", path, has)
		} else if has && !reflect.DeepEqual(object.GetAll(path), want) {
			t.Errorf("GetAll(%s) is %#v, want %#v", path, object.GetAll(path), want)
		} else if len(want) == 1 && !reflect.DeepEqual(object.Get(path), want[0]) {
			t.Errorf("Get(%s) is %#v", path, object.Get(path))
		}
	}
}

func TestAFailedQuerySaysWhatIsThere(t *testing.T) {
	object := renderThing(t)
	for path, want := range map[string]string{
		`metadata.lables`:            `Thing one has no metadata.lables: metadata has only labels, name; did you mean "labels"?`,
		`metadata.labels.a.b/c`:      `metadata.labels has the key "a.b/c", which is written ["a.b/c"]`,
		`ports[2].port`:              `ports is a list of 2`,
		`ports[?(@.name == "grpc")]`: `ports is a list of 2, with name in ["http", "https"]`,
		`ports[?(@.id == 1)]`:        `ports is a list of 2, and no item has id`,
		`ratio.x`:                    `ratio is 0.5`,
		`yaml[fromYaml].server.host`: `yaml[fromYaml].server has only port`,
	} {
		wantEnd(t, want, func(t testing.TB) { object(t).Get(path) })
		wantEnd(t, want, func(t testing.TB) { object(t).GetAll(path) })
	}
	wantEnd(t, "finds 2 values in Thing one, which GetAll would return: ports[0].port, ports[1].port", func(t testing.TB) { object(t).Get("ports[*].port") })
}

func TestHasDoesNotTakeAMistakeForAbsence(t *testing.T) {
	object := renderThing(t)
	for path, want := range map[string]string{
		``:                      "the path is empty",
		`ports[0`:               "cannot read the path",
		`yaml[fromYml].server`:  "[fromYaml], [fromJson] or [b64dec] leads into a string",
		`yaml[fromYaml]server`:  "cannot read the path",
		`yaml[fromJson].server`: "yaml is not JSON: line 1",
		`ratio[fromYaml]`:       "ratio is 0.5, and [fromYaml] needs a string",
	} {
		wantEnd(t, want, func(t testing.TB) { object(t).Has(path) })
	}
}

func TestChangingAValueChangesNoRender(t *testing.T) {
	render := renderThing(t)
	object := render(t)
	clear(object.Get("metadata").(map[string]any))
	clear(object.GetAll("ports[*]")[0].(map[string]any))
	for _, o := range []charttest.Object{object, render(t)} {
		if !o.Has("metadata.name") || !o.Has("ports[0].port") {
			t.Errorf("the object is now %v", o.Get("$"))
		}
	}
}
