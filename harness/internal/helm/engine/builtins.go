package engine

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"text/template"
	"text/template/parse"
)

// builtins are text/template's own functions. Those that it exports are used as they are.
var builtins = map[string]any{
	"print": fmt.Sprint, "printf": fmt.Sprintf, "println": fmt.Sprintln,
	"html": template.HTMLEscaper, "js": template.JSEscaper, "urlquery": template.URLQueryEscaper,
	"not": func(data any) bool { return !truth(data) },
}

// hiddenBuiltins are the others, each with its signature and a shortcut for plain YAML data. What a
// shortcut declines goes to text/template itself, so that every corner and error is its own.
var hiddenBuiltins = map[string]struct {
	signature any
	shortcut  func(x *executor, args []value) (value, bool)
}{
	"eq":    {(func(any, ...any))(nil), equals},
	"ne":    {(func(any, any))(nil), differs},
	"lt":    {(func(any, any))(nil), comparison(func(order int) bool { return order < 0 })},
	"le":    {(func(any, any))(nil), comparison(func(order int) bool { return order <= 0 })},
	"gt":    {(func(any, any))(nil), comparison(func(order int) bool { return order > 0 })},
	"ge":    {(func(any, any))(nil), comparison(func(order int) bool { return order >= 0 })},
	"len":   {(func(any))(nil), length},
	"index": {(func(any, ...any))(nil), index},
	"call":  {(func(any, ...any))(nil), func(*executor, []value) (value, bool) { return value{}, false }},
}

func hiddenBuiltin(name string) *function {
	builtin := hiddenBuiltins[name]
	return &function{name: name, body: reflect.ValueOf(builtin.signature),
		direct: func(x *executor, node parse.Node, args []value) (value, error) {
			if result, ok := builtin.shortcut(x, args); ok {
				return result, nil
			}
			for _, argument := range args {
				if name == "index" { // whose reads go unseen there
					x.reads.consume(argument.data)
				} else { // an error would print it
					x.budget.sizeOf(node, name, argument.data)
				}
			}
			return x.cache().askTextTemplate(name, all[any](args))
		}}
}

// A builtinCall carries arguments into a tiny template, and the result out of it.
type builtinCall struct {
	Args   []any
	result any
}

func (c *builtinCall) Return(result any) string {
	c.result = result
	return ""
}

func (c *Cache) askTextTemplate(name string, args []any) (value, error) {
	text := "{{.Return (" + name
	for i := range args {
		text += fmt.Sprintf(" (index .Args %d)", i)
	}
	t := c.builtins.Get(text, func() *template.Template { return template.Must(template.New("").Parse(text + ")}}")) })
	call := &builtinCall{Args: args}
	if err := t.Execute(io.Discard, call); err != nil {
		_, cause, _ := strings.Cut(err.Error(), "error calling "+name+": ")
		return value{}, errors.New(cause)
	}
	return value{data: call.result}, nil
}

// order compares two strings or two whole numbers.
func order(a, b any) (int, bool) {
	if a, ok := a.(string); ok {
		b, ok := b.(string)
		return strings.Compare(a, b), ok
	}
	left, right := reflect.ValueOf(a), reflect.ValueOf(b)
	switch {
	case !left.CanInt() || !right.CanInt():
		return 0, false
	case left.Int() < right.Int():
		return -1, true
	case left.Int() > right.Int():
		return 1, true
	}
	return 0, true
}

func comparison(holds func(order int) bool) func(*executor, []value) (value, bool) {
	return func(_ *executor, args []value) (value, bool) {
		result, ok := order(args[0].data, args[1].data)
		return value{data: holds(result)}, ok
	}
}

// same compares two scalars of one sort, or anything but a typed value with nil.
func same(a, b any) (equal, ok bool) {
	if a == nil {
		a, b = b, a
	}
	switch a := a.(type) {
	case nil:
		return true, true
	case bool:
		other, ok := b.(bool)
		return ok && a == other, ok || b == nil
	case float64:
		other, ok := b.(float64)
		return ok && a == other, ok || b == nil
	case map[string]any:
		return a == nil, b == nil
	}
	result, ok := order(a, b)
	return ok && result == 0, ok || b == nil && isScalar(a)
}

func equals(_ *executor, args []value) (value, bool) {
	for _, other := range args[1:] {
		if equal, ok := same(args[0].data, other.data); !ok || equal {
			return value{data: true}, ok
		}
	}
	return value{data: false}, len(args) > 1
}

func differs(_ *executor, args []value) (value, bool) {
	equal, ok := same(args[0].data, args[1].data)
	return value{data: !equal}, ok
}

func length(_ *executor, args []value) (value, bool) {
	switch v := reflect.ValueOf(args[0].data); v.Kind() {
	case reflect.String, reflect.Slice, reflect.Map:
		return value{data: v.Len()}, true
	default:
		return value{}, false
	}
}

func index(x *executor, args []value) (value, bool) {
	item := args[0]
	for _, at := range args[1:] {
		switch at := at.data.(type) {
		case string:
			mapping, ok := x.asMap(item.data)
			if !ok {
				return value{}, false
			}
			item = value{data: x.reads.read(x.stack.calling, mapping, at), from: item.from.key(at)}
		case int:
			list, _ := item.data.([]any)
			if at < 0 || at >= len(list) {
				return value{}, false
			}
			item = value{data: list[at], from: item.from.index(at)}
		default:
			return value{}, false
		}
	}
	return item, len(args) > 1
}
