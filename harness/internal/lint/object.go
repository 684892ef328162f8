package lint

import (
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// An Object is a rendered object, with what the cluster knows of its kind. Many cases may share it.
type Object struct {
	*manifest.Object
	Cluster schema.Cluster
	// APIKind and Schema are nil for a kind that the cluster does not know. Their methods accept that.
	APIKind *schema.Kind
	Schema  *schema.Schema
	// Applied says that it is installed with server-side apply.
	Applied bool

	facts    factStore
	findings []Finding
}

// Value returns what the object holds at a path, or nil.
func (o *Object) Value(path fieldpath.Path) any {
	value, _ := path.Get(o.Data)
	return value
}

// IsBuiltIn reports whether the object is of one of these kinds of Kubernetes' own.
func (o *Object) IsBuiltIn(kinds ...string) bool {
	return o.APIKind != nil && o.APIKind.CRD == nil && slices.Contains(kinds, o.Kind)
}

// Walk visits every value of the object, parents first. It stays out of the schemas in a CRD, which describe
// other objects. The path is only valid during the call.
func (o *Object) Walk(visit func(path fieldpath.Path, value any)) {
	fieldpath.Walk(o.Data, func(path fieldpath.Path, value any) bool {
		visit(path, value)
		return path.Last().Key != "openAPIV3Schema"
	})
}

type schemaCheck struct {
	problems  []schema.Problem
	hadSchema bool
}

var schemaChecks = NewObjectFact(func(o *Object) schemaCheck {
	problems, hadSchema := o.APIKind.Check(o.Data)
	return schemaCheck{problems, hadSchema}
})

// Problems lists where the object breaks its schema.
func (o *Object) Problems() []schema.Problem { return schemaChecks.Of(o).problems }

// isValidated is also true of an object whose apiVersion or kind is refused, since that is a verdict too.
func (o *Object) isValidated() bool {
	return schemaChecks.Of(o).hadSchema || slices.ContainsFunc(o.findings, func(f Finding) bool {
		return f.Rejected && (f.At.Path.Equal(fieldpath.Keys("apiVersion")) || f.At.Path.Equal(fieldpath.Keys("kind")))
	})
}

// A CaseObject is an Object at its place in one case.
type CaseObject struct {
	*Object
	// DocumentIndex is that of its document in Input.Documents.
	DocumentIndex int
}

// At is the target for one of the object's fields.
func (o CaseObject) At(path fieldpath.Path) Target {
	return Target{InDocument: true, Document: o.DocumentIndex, Object: o.Object.Object, Path: slices.Clone(path)}
}

// RejectedPaths lists the fields for which, by the rules' Object functions, the API server refuses the object.
func (o CaseObject) RejectedPaths() (paths []fieldpath.Path) {
	for _, f := range o.findings {
		if f.Rejected {
			paths = append(paths, f.At.Path)
		}
	}
	return paths
}
