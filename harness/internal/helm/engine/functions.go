package engine

import (
	"maps"
	"reflect"
	"sync"
	"text/template/parse"

	"github.com/Masterminds/sprig/v3"
)

// functions returns everything that a template can call, by name.
func functions() map[string]*function { return functionTable() }

// functionTable is assigned in init, because include and tpl lead back to it.
var functionTable func() map[string]*function

func init() { functionTable = sync.OnceValue(makeFunctions) }

func makeFunctions() map[string]*function {
	bodies := maps.Clone(builtins)
	for _, layer := range []map[string]any{sprig.GenericFuncMap(), helmFunctions, helm4Functions, randomFunctions, clockFunctions, certificateFunctions} {
		maps.Copy(bodies, layer)
	}
	delete(bodies, "env")
	delete(bodies, "expandenv")

	table := map[string]*function{
		"and": nil, "or": nil, // evaluated in place, since they stop early
		"include": {name: "include", body: reflect.ValueOf((func(string, any))(nil)),
			direct: func(x *executor, node parse.Node, args []value) (value, error) {
				return x.include(node, as[string](args[0]), args[1]), nil
			}},
		"tpl": {name: "tpl", body: reflect.ValueOf((func(string, any))(nil)),
			direct: func(x *executor, node parse.Node, args []value) (value, error) {
				return x.tpl(node, as[string](args[0]), args[0].from, args[1]), nil
			}},
	}
	for name := range hiddenBuiltins {
		table[name] = hiddenBuiltin(name)
	}
	for name, body := range bodies {
		table[name] = &function{name: name, body: reflect.ValueOf(body), direct: direct(body)}
	}
	for name, f := range table {
		if f != nil {
			f.describe()
			f.traits = traitsOf(name)
		}
	}
	return table
}

// functionNames is the form in which the parser wants to know the functions.
func functionNames(helm4 bool) map[string]any { return nameTables()[helm4] }

var nameTables = sync.OnceValue(func() map[bool]map[string]any {
	tables := map[bool]map[string]any{false: {}, true: {}}
	for name := range functions() {
		if tables[true][name] = true; helm4Functions[name] == nil {
			tables[false][name] = true
		}
	}
	return tables
})

// fromSprig returns Sprig's own version of a function that is wrapped here.
func fromSprig[F any](name string) F {
	f, _ := sprigFunctions()[name].(F) // a wrong signature shows as a nil call in the tests
	return f
}

var sprigFunctions = sync.OnceValue(sprig.GenericFuncMap)
