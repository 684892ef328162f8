package engine

import (
	"maps"
	"reflect"
	"sync"
	"text/template/parse"

	"github.com/Masterminds/sprig/v3"
)

// functions returns everything that a template can call, by name.
func functions() map[string]*function { return allFunctions() }

// allFunctions is assigned in init, because include and tpl lead back to it.
var allFunctions func() map[string]*function

func init() { allFunctions = sync.OnceValue(makeFunctions) }

func makeFunctions() map[string]*function {
	bodies := maps.Clone(builtins)
	for _, layer := range []map[string]any{sprig.GenericFuncMap(), helmFunctions, helm4Functions, randomFunctions, clockFunctions, certificateFunctions} {
		maps.Copy(bodies, layer)
	}
	delete(bodies, "env")
	delete(bodies, "expandenv")

	byName := map[string]*function{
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
		byName[name] = hiddenBuiltin(name)
	}
	for name, body := range bodies {
		byName[name] = &function{name: name, body: reflect.ValueOf(body), direct: direct(body)}
	}
	for name, f := range byName {
		if f != nil {
			f.describe()
			f.estimate = sizeEstimateFor(name)
		}
	}
	assignTraits(byName)
	return byName
}

// functionNames is the form in which the parser wants to know the functions.
func functionNames(helm4 bool) map[string]any { return namesByHelm4()[helm4] }

var namesByHelm4 = sync.OnceValue(func() map[bool]map[string]any {
	byHelm4 := map[bool]map[string]any{false: {}, true: {}}
	for name := range functions() {
		if byHelm4[true][name] = true; helm4Functions[name] == nil {
			byHelm4[false][name] = true
		}
	}
	return byHelm4
})

// fromSprig returns Sprig's own version of a function that is wrapped here.
func fromSprig[F any](name string) F {
	f, _ := sprigFunctions()[name].(F) // a wrong signature shows as a nil call in the tests
	return f
}

var sprigFunctions = sync.OnceValue(sprig.GenericFuncMap)
