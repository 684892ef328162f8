package engine

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"text/template/parse"
)

// A value is the result of an expression.
type value struct {
	data any
	from *lineage // nil unless tracing
	// boxed says that the value was read from a map or list of interfaces and has passed no pipeline
	// since. Go refuses to read a field of a boxed nil, but gives nil for a field of any other.
	boxed bool
	// addressed says that data points to the struct that is the value, whose pointer methods apply.
	addressed bool
	// wasBlank says that data is the formatted form of an empty value, such as the two quotes of an empty string.
	wasBlank bool
}

func fromReflect(v reflect.Value, from *lineage) value {
	if v.Kind() == reflect.Struct && v.CanAddr() {
		return value{data: v.Addr().Interface(), addressed: true, from: from}
	}
	return value{data: v.Interface(), boxed: v.Kind() == reflect.Interface, from: from}
}

// plain returns the data as a function receives it.
func (v value) plain() any {
	if v.addressed {
		return reflect.ValueOf(v.data).Elem().Interface()
	}
	return v.data
}

// printable follows a pointer, unless it knows how to print itself.
func (v value) printable() any {
	switch v.data.(type) {
	case fmt.Stringer, error:
		return v.data
	}
	if pointer := reflect.ValueOf(v.data); pointer.Kind() == reflect.Pointer && !pointer.IsNil() {
		return pointer.Elem().Interface()
	}
	return v.data
}

func (x *executor) pipeline(pipe *parse.PipeNode, dot value) value {
	var result value
	if pipe == nil {
		return result
	}
	x.budget.nest(pipe)
	for i, command := range pipe.Cmds {
		result = x.term(command.Args[0], dot, operands{nodes: command.Args[1:], piped: result, isPiped: i > 0})
		result.boxed = false
	}
	x.budget.nesting--
	for _, name := range pipe.Decl {
		if pipe.IsAssign {
			*x.variable(name) = result
		} else {
			x.variables = append(x.variables, variable{name.Ident[0], result})
		}
	}
	return result
}

func (x *executor) variable(node *parse.VariableNode) *value {
	for i := len(x.variables) - 1; i >= x.stack.frames[len(x.stack.frames)-1].variables; i-- {
		if x.variables[i].name == node.Ident[0] {
			return &x.variables[i].value
		}
	}
	x.stack.failf(node, "undefined variable: %s", node.Ident[0])
	return nil
}

// operands are what follows the first word of a command, and what the command before it produced.
type operands struct {
	nodes   []parse.Node
	piped   value
	isPiped bool
}

func (o operands) count() int {
	if o.isPiped {
		return len(o.nodes) + 1
	}
	return len(o.nodes)
}

func (x *executor) term(node parse.Node, dot value, with operands) value {
	switch node := node.(type) {
	case *parse.FieldNode:
		return x.fields(node, dot, node.Ident, dot, with)
	case *parse.IdentifierNode:
		return x.function(node, dot, with)
	case *parse.ChainNode:
		return x.fields(node, x.term(node.Node, dot, operands{}), node.Field, dot, with)
	case *parse.VariableNode:
		if len(node.Ident) > 1 {
			return x.fields(node, *x.variable(node), node.Ident[1:], dot, with)
		}
	}
	if with.count() > 0 {
		x.stack.failf(node, "can't give argument to non-function %s", node)
	}
	switch node := node.(type) {
	case *parse.StringNode:
		return value{data: node.Text, from: x.literal(node)}
	case *parse.PipeNode:
		return x.pipeline(node, dot)
	case *parse.VariableNode:
		return *x.variable(node)
	case *parse.DotNode:
		return dot
	case *parse.BoolNode:
		return value{data: node.True}
	case *parse.NumberNode:
		return value{data: x.number(node)}
	}
	x.stack.failf(node, "%s is not a command", node)
	return value{}
}

// number gives a constant the type that its spelling suggests.
func (x *executor) number(node *parse.NumberNode) any {
	if node.IsInt && len(node.Text) == 1 {
		return int(node.Int64)
	}
	text := strings.ToLower(node.Text)
	whole := !strings.ContainsAny(text, ".ep") || text[0] == '\'' ||
		strings.HasPrefix(text, "0x") && !strings.Contains(text, "p")
	switch {
	case node.IsComplex:
		return node.Complex128
	case node.IsFloat && !whole:
		return node.Float64
	case !node.IsInt:
		x.stack.failf(node, "%s overflows int", node.Text)
	}
	return int(node.Int64)
}

// valuesMethods are the methods of Helm's map type. They hide keys of the same name.
var valuesMethods = []string{"AsMap", "Encode", "PathValue", "Table", "YAML"}

func (x *executor) fields(node parse.Node, receiver value, names []string, dot value, with operands) value {
	for i, name := range names {
		arguments := operands{}
		if i == len(names)-1 {
			arguments = with
		}
		mapping, ok := receiver.data.(map[string]any)
		if !ok {
			mapping, ok = x.FromValues(receiver.data)
			ok = ok && !slices.Contains(valuesMethods, name)
		}
		switch {
		case ok && arguments.count() > 0:
			x.stack.failf(node, "%s is not a method but has arguments", name)
		case ok:
			receiver = value{data: x.reads.read(node, mapping, name), boxed: true, from: receiver.from.key(name)}
		case receiver.data != nil:
			receiver = x.fieldOrMethod(node, receiver, name, dot, arguments)
		case receiver.boxed:
			failure := x.stack.failure(node, "nil pointer evaluating interface {}."+name)
			failure.OutOfScope = i <= 1
			panic(failure)
		}
	}
	return receiver
}

// fieldOrMethod reads a method, a struct's field or a key of a typed map.
func (x *executor) fieldOrMethod(node parse.Node, receiver value, name string, dot value, with operands) value {
	v := reflect.ValueOf(receiver.data)
	if method := v.MethodByName(name); method.IsValid() {
		if name == "YAML" || name == "Encode" {
			x.budget.sizeOf(node, name, receiver.data)
		}
		x.reads.consume(receiver.data)
		return x.call(node, (&function{name: name, body: method, receiver: receiver.from}).describe(), dot, with)
	}
	var found reflect.Value
	switch target := reflect.Indirect(v); target.Kind() {
	case reflect.Invalid:
		x.stack.failf(node, "nil pointer evaluating %s.%s", v.Type(), name)
	case reflect.Struct:
		if field, ok := target.Type().FieldByName(name); ok && field.IsExported() {
			found = target.FieldByIndex(field.Index)
		}
	case reflect.Map:
		if key := reflect.ValueOf(name); key.Type().AssignableTo(target.Type().Key()) {
			if found = target.MapIndex(key); !found.IsValid() {
				found = reflect.Zero(target.Type().Elem())
			}
		}
	default:
	}
	if !found.IsValid() {
		typeName := v.Type().String()
		if receiver.boxed {
			typeName = "interface {}"
		}
		x.stack.failf(node, "can't evaluate field %s in type %s", name, typeName)
	}
	if with.count() > 0 {
		x.stack.failf(node, "%s is not a method but has arguments", name)
	}
	return fromReflect(found, receiver.from.key(name))
}
