package engine

import (
	"errors"
	"reflect"
	"slices"
	"text/template/parse"
)

// A function is something that a template can call.
type function struct {
	name string
	// body gives the signature, and is what runs unless direct is set. If bound, its first parameter is
	// the executor.
	body  reflect.Value
	bound bool
	// direct runs the function on checked arguments without reflection.
	direct   func(x *executor, node parse.Node, args []value) (value, error)
	receiver *lineage // of a method
	traits
	estimate sizeEstimate // nil for most
	// parameters are those that a template supplies. The last repeats if variadic is set.
	parameters []reflect.Type
	variadic   bool
}

var anyType = reflect.TypeFor[any]()

// describe fills in what follows from the body's signature.
func (f *function) describe() *function {
	signature := f.body.Type()
	f.parameters, f.variadic = slices.Collect(signature.Ins()), signature.IsVariadic()
	if f.bound = len(f.parameters) > 0 && f.parameters[0] == reflect.TypeFor[*executor](); f.bound {
		f.parameters = f.parameters[1:]
	}
	if last := len(f.parameters) - 1; f.variadic {
		f.parameters[last] = f.parameters[last].Elem()
	}
	return f
}

func (x *executor) function(node *parse.IdentifierNode, dot value, with operands) value {
	if node.Ident != "and" && node.Ident != "or" {
		return x.call(node, functions()[node.Ident], dot, with)
	}
	if with.count() == 0 {
		x.stack.failf(node, "wrong number of args for %s: want at least 1 got 0", node.Ident)
	}
	var result value
	for _, operand := range with.nodes {
		passed := result
		if result = x.operand(operand, anyType, dot); truth(result.data) == (node.Ident == "or") {
			if node.Ident == "or" {
				x.discards.noteOr(node, operand, passed, result)
			}
			return result
		}
	}
	if with.isPiped {
		return with.piped
	}
	return result
}

func (x *executor) call(node parse.Node, f *function, dot value, with operands) value {
	fixed, given := len(f.parameters), with.count()
	switch {
	case f.variadic:
		if fixed--; given < fixed {
			x.stack.failf(node, "wrong number of args for %s: want at least %d got %d", f.name, fixed, given)
		}
	case given != fixed:
		x.stack.failf(node, "wrong number of args for %s: want %d got %d", f.name, fixed, given)
	}
	base := len(x.arguments)
	for i := range given {
		parameter := f.parameters[min(i, fixed)]
		var argument value
		if i < len(with.nodes) {
			argument = x.operand(with.nodes[i], parameter, dot)
		} else {
			argument = x.fit(node, with.piped, parameter)
		}
		x.arguments = append(x.arguments, argument)
	}
	args := x.arguments[base:len(x.arguments):len(x.arguments)]
	x.stack.calling, x.stack.callingName = node, f.name
	x.budget.checkCall(node, f, args)
	x.reads.noteArguments(node, f, args)
	if f.mutates {
		x.mutations.noteChange(f, args)
	}
	var conflicts []conflict
	if f.merges {
		conflicts = conflictsOf(nil, args)
	}
	if x.Trace {
		traceMutation(f, args)
	}
	var result value
	var err error
	if f.direct != nil {
		result, err = f.direct(x, node, args)
	} else {
		result, err = x.reflectCall(f, args)
	}
	x.stack.calling = nil
	if reason, ok := errors.AsType[refusal](err); ok {
		failure := x.stack.failure(node, string(reason))
		failure.Deliberate = true
		panic(failure)
	} else if err != nil {
		x.stack.failf(node, "error calling %s: %v", f.name, err)
	}
	used := cost{steps: 1}
	if !f.reusesResult {
		used.bytes = bytesOf(result.data)
	}
	x.budget.charge(node, used)
	if f.mutates {
		x.mutations.checkChanges()
	}
	if f.createsMap {
		x.mutations.noteNew(result.data, f.createsNestedMaps)
	}
	if f.fallsBack {
		x.events.noteFallback(node, f, args)
	}
	if f.fallsBack && f.name != "required" {
		x.discards.noteChoice(node, f, with.nodes, args)
	}
	if f.isFormatter && given > 0 {
		result.wasBlank = args[given-1].wasBlank || isBlank(args[given-1].data)
	}
	x.discards.noteMerge(node, f, conflicts, result.data)
	if f.formats {
		x.events.noteResult(node, f, args, result.data)
	}
	if x.Trace && result.from == nil {
		result.from = x.derive(f, args, result.data, x.stack.top().markAt(int(node.Position())), x.events.unrepeatable)
		x.events.unrepeatable = nil
		x.budget.charge(node, cost{bytes: len(result.marks()) * bytesOfMark})
	}
	x.arguments = x.arguments[:base]
	return result
}

func (x *executor) reflectCall(f *function, args []value) (value, error) {
	in := make([]reflect.Value, 0, len(args)+1)
	if f.bound {
		in = append(in, reflect.ValueOf(x))
	}
	for i, argument := range args {
		if argument.data == nil {
			in = append(in, reflect.Zero(f.parameters[min(i, len(f.parameters)-1)]))
		} else {
			in = append(in, reflect.ValueOf(argument.data))
		}
	}
	out := f.body.Call(in)
	if len(out) == 2 && !out[1].IsNil() {
		err, _ := out[1].Interface().(error)
		return value{}, err
	}
	return fromReflect(out[0], nil), nil
}

// operand evaluates an argument for a parameter. Constants take the parameter's type, as in Go.
func (x *executor) operand(node parse.Node, parameter reflect.Type, dot value) value {
	switch node := node.(type) {
	case *parse.NilNode:
		return x.fit(node, value{}, parameter)
	case *parse.NumberNode:
		switch constant := reflect.Zero(parameter); {
		case constant.CanInt() && node.IsInt:
			return value{data: reflect.ValueOf(node.Int64).Convert(parameter).Interface()}
		case constant.CanUint() && node.IsUint:
			return value{data: reflect.ValueOf(node.Uint64).Convert(parameter).Interface()}
		case constant.CanFloat() && node.IsFloat:
			return value{data: reflect.ValueOf(node.Float64).Convert(parameter).Interface()}
		}
	}
	return x.fit(node, x.term(node, dot, operands{}), parameter)
}

// fit checks a value against a parameter, and returns it in the form that the function takes.
func (x *executor) fit(node parse.Node, v value, parameter reflect.Type) value {
	v.data, v.addressed = v.plain(), false
	if parameter == anyType {
		return v
	}
	actual := reflect.TypeOf(v.data)
	switch kind := parameter.Kind(); {
	case actual == parameter:
	case actual == nil && v.boxed:
		x.stack.failf(node, "wrong type for value; expected %s; got interface {}", parameter)
	case actual == nil && kind != reflect.Map && kind != reflect.Slice && kind != reflect.Pointer && kind != reflect.Interface:
		x.stack.failf(node, "invalid value; expected %s", parameter)
	case actual == nil:
		v.data = reflect.Zero(parameter).Interface()
	case actual.AssignableTo(parameter):
		v.data = reflect.ValueOf(v.data).Convert(parameter).Interface()
	case actual.Kind() == reflect.Pointer && actual.Elem().AssignableTo(parameter):
		v.data = reflect.ValueOf(v.data).Elem().Interface()
	default:
		x.stack.failf(node, "wrong type for value; expected %s; got %s", parameter, actual)
	}
	return v
}

// as returns an argument that fit has checked.
func as[T any](v value) T {
	data, _ := v.data.(T) // only a nil interface fails, and T is then an interface too
	return data
}

func all[T any](args []value) []T {
	list := make([]T, len(args))
	for i, argument := range args {
		list[i] = as[T](argument)
	}
	return list
}

type directCall = func(*executor, parse.Node, []value) (value, error)

// direct avoids reflection for the signatures that charts call most. It returns nil for the others.
func direct(body any) directCall {
	switch f := body.(type) {
	case func(string) string:
		return direct1(f)
	case func(any) string:
		return direct1(f)
	case func(any) bool:
		return direct1(f)
	case func(any) int:
		return direct1(f)
	case func(int, string) string:
		return direct2(f)
	case func(string, string) string:
		return direct2(f)
	case func(string, string) bool:
		return direct2(f)
	case func(string, any) bool:
		return direct2(f)
	case func(string, any) string:
		return direct2(f)
	case func(map[string]any, string) bool:
		return direct2(f)
	case func(string, string, string) string:
		return direct3(f)
	case func(any, any, bool) any:
		return direct3(f)
	case func(*executor, any) string:
		return func(x *executor, _ parse.Node, args []value) (value, error) { return resultOf(f(x, args[0].data)) }
	case func(map[string]any, string) any:
		return direct2(f)
	case func(map[string]any, string, any) map[string]any:
		return direct3(f)
	case func(string, string) []string:
		return direct2(f)
	case func(any, any) []any:
		return direct2(f)
	case func(any, any) bool:
		return direct2(f)
	case func(any) any:
		return direct1(f)
	case func(any) []any:
		return direct1(f)
	case func(...any) any:
		return directAll(f)
	case func(...any) string:
		return directAll(f)
	case func(...any) []any:
		return directAll(f)
	case func(...any) map[string]any:
		return directAll(f)
	case func(string, ...any) string:
		return directRest(f)
	case func(any, ...any) any:
		return directRest(f)
	}
	return nil
}

func resultOf[R any](result R) (value, error) {
	return value{data: result, boxed: reflect.TypeFor[R]() == anyType}, nil
}

func direct1[A, R any](f func(A) R) directCall {
	return func(_ *executor, _ parse.Node, args []value) (value, error) { return resultOf(f(as[A](args[0]))) }
}

func direct2[A, B, R any](f func(A, B) R) directCall {
	return func(_ *executor, _ parse.Node, args []value) (value, error) {
		return resultOf(f(as[A](args[0]), as[B](args[1])))
	}
}

func direct3[A, B, C, R any](f func(A, B, C) R) directCall {
	return func(_ *executor, _ parse.Node, args []value) (value, error) {
		return resultOf(f(as[A](args[0]), as[B](args[1]), as[C](args[2])))
	}
}

func directAll[R any](f func(...any) R) directCall {
	return func(_ *executor, _ parse.Node, args []value) (value, error) { return resultOf(f(all[any](args)...)) }
}

func directRest[A, R any](f func(A, ...any) R) directCall {
	return func(_ *executor, _ parse.Node, args []value) (value, error) {
		return resultOf(f(as[A](args[0]), all[any](args[1:])...))
	}
}
