package apiserver

import (
	"errors"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"k8s.io/apimachinery/pkg/util/version"
	admissioncel "k8s.io/apiserver/pkg/admission/plugin/cel"
	servercel "k8s.io/apiserver/pkg/cel"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/chartrig/chartrig/harness/internal/kube/schema"
)

// compiledSince is the first version whose expressions are compiled. The library is of the newest version, and no
// older server has been compared with it.
const compiledSince = 34

// expression checks the syntax alone. The types depend on the object around the expression.
func expression(n *node) {
	n.must(rewritten(strings.TrimSpace, required))
	if err := schema.ParseExpression(n.text()); err != nil && n.isSet() {
		n.fail("is not CEL").Hint = err.Error()
	}
}

// A typedExpression is an expression in the form that the server's compiler takes.
type typedExpression struct {
	name, text string
	types      []*cel.Type
}

func (e typedExpression) GetName() string          { return e.name }
func (e typedExpression) GetExpression() string    { return e.text }
func (e typedExpression) ReturnTypes() []*cel.Type { return e.types }

// librariesOf gives the functions that a new expression may call. They are those of the version before, so that a
// cluster can be rolled back.
func librariesOf(minor int) *environment.EnvSet {
	return environment.MustBaseEnvSet(version.MajorMinor(1, uint(minor-1)))
}

// plainCompilers gives each version's compiler for expressions without variables. It is slow to make, and has no state.
var plainCompilers = sync.OnceValue(func() map[int]func() admissioncel.Compiler {
	compilers := map[int]func() admissioncel.Compiler{}
	for minor := compiledSince; minor <= schema.NewestMinor; minor++ {
		compilers[minor] = sync.OnceValue(func() admissioncel.Compiler { return admissioncel.NewCompiler(librariesOf(minor)) })
	}
	return compilers
})

func plainCompiler(minor int) admissioncel.Compiler {
	return plainCompilers()[min(minor, schema.NewestMinor)]()
}

// compiledConditions compiles the match conditions of a webhook or a policy, which cannot use a policy's variables.
func compiledConditions(owner *node) {
	if owner.minor >= compiledSince && owner.key("matchConditions").isFilled() {
		declared := admissioncel.OptionalVariableDeclarations{HasParams: owner.key("paramKind").isSet(), HasAuthorizer: true}
		owner.visit("matchConditions[].expression", compiles(plainCompiler(owner.minor), declared, cel.BoolType))
	}
}

// compiledPolicy compiles every expression of a validating or a mutating policy.
func compiledPolicy(spec *node) {
	if spec.minor < compiledSince {
		return
	}
	compiledConditions(spec)
	forMessages := admissioncel.OptionalVariableDeclarations{HasParams: spec.key("paramKind").isSet()}
	declared := forMessages
	declared.HasAuthorizer = true
	forPatches := declared
	forPatches.HasPatchTypes = true

	compiler := compileVariables(spec, declared)
	spec.visit("validations[].expression", compiles(compiler, declared, cel.BoolType))
	spec.visit("validations[].messageExpression", compiles(compiler, forMessages, cel.StringType))
	spec.visit("auditAnnotations[].valueExpression", compiles(compiler, declared, cel.StringType, cel.NullType))
	spec.visit("mutations[].applyConfiguration.expression", compiles(compiler, forPatches, cel.ObjectType("Object")))
	spec.visit("mutations[].jsonPatch.expression", compiles(compiler, forPatches, cel.ListType(cel.ObjectType("JSONPatch"))))
}

// compileVariables returns a compiler that knows a policy's variables.
func compileVariables(spec *node, declared admissioncel.OptionalVariableDeclarations) admissioncel.Compiler {
	if !spec.key("variables").isFilled() {
		return plainCompiler(spec.minor)
	}
	compiler, err := admissioncel.NewCompositedCompiler(librariesOf(spec.minor))
	if err != nil {
		spec.key("variables").fail("cannot be compiled").Hint = err.Error()
		return plainCompiler(spec.minor)
	}
	for _, variable := range spec.all("variables[]") {
		value := variable.key("expression")
		named := typedExpression{name: variable.key("name").text(), text: value.text(), types: []*cel.Type{cel.AnyType}}
		reportCompilation(value, compiler.CompileAndStoreVariable(named, declared, environment.NewExpressions))
	}
	return compiler
}

func compiles(compiler admissioncel.Compiler, declared admissioncel.OptionalVariableDeclarations, types ...*cel.Type) check {
	return func(n *node) {
		if n.isFilled() {
			reportCompilation(n, compiler.CompileCELExpression(typedExpression{text: n.text(), types: types}, declared, environment.NewExpressions))
		}
	}
}

// reportCompilation leaves a fault of syntax to the check expression.
func reportCompilation(n *node, result admissioncel.CompilationResult) {
	if result.Error == nil || !n.isText() || schema.ParseExpression(n.text()) != nil {
		return
	}
	hint := result.Error.Detail
	var failure *servercel.CompilationError
	if errors.As(result.Error, &failure) {
		hint = strings.TrimSuffix(failure.Issues.Errors()[0].Message, " (in container '')")
	}
	n.fail("does not compile").Hint = hint
}
