package dryrun

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// A Verdict is what a dry run says about an object.
type Verdict int

// The verdicts.
const (
	Accepted Verdict = iota
	// Invalid is for an object that the server cannot decode or whose validation fails.
	Invalid
	// Denied is for a refusal by admission, which may depend on other objects.
	Denied
	// Unserved is for a kind that the server does not have.
	Unserved
)

// An Answer is a verdict with its causes. Any but Accepted has at least one.
type Answer struct {
	Verdict Verdict
	Causes  []Cause
}

// A Cause is one of the server's reasons, with the deepest place in the object that it names.
type Cause struct {
	Path    fieldpath.Path
	Message string
}

func answer(verdict Verdict, path fieldpath.Path, message string) Answer {
	return Answer{verdict, []Cause{{path, message}}}
}

// Try sends an object as a dry run, into the given namespace unless it names its own. The error is for
// a server that gives no verdict: it is out of reach, failing, or does not let this user create the object.
func (c *Client) Try(ctx context.Context, o *manifest.Object, namespace string) (Answer, error) {
	return c.try(ctx, o, namespace, c.create)
}

// A sender sends an object's body to the collection at a path.
type sender func(ctx context.Context, o *manifest.Object, path []string, body []byte) (reply, error)

func (c *Client) try(ctx context.Context, o *manifest.Object, namespace string, send sender) (Answer, error) {
	resources, err := c.resourcesOf(ctx, o.APIVersion)
	if err != nil {
		return Answer{}, err
	}
	i := slices.IndexFunc(resources, func(r metav1.APIResource) bool { return r.Kind == o.Kind })
	if i < 0 {
		return answer(Unserved, fieldpath.Keys("apiVersion"), fmt.Sprintf("it does not serve %s %s", o.APIVersion, o.Kind)), nil
	}
	if namespace = cmp.Or(o.Namespace, namespace, metav1.NamespaceDefault); !resources[i].Namespaced {
		namespace = ""
	} else if len(validation.IsDNS1123Label(namespace)) > 0 {
		return answer(Invalid, fieldpath.Keys("metadata", "namespace"), "no namespace can have this name"), nil
	}
	r, err := submit(ctx, o, resources[i].Name, namespace, send)
	// An install may create the namespace, and a dry run cannot, so another stands in for it.
	if details := r.status().Details; err == nil && r.code == http.StatusNotFound && details != nil && details.Kind == "namespaces" {
		r, err = submit(ctx, o, resources[i].Name, metav1.NamespaceDefault, send)
	}
	if err != nil {
		return Answer{}, err
	}
	return c.interpret(r, o)
}

func submit(ctx context.Context, o *manifest.Object, resource, namespace string, send sender) (reply, error) {
	path, data := apiPath(o.APIVersion), o.Data
	if namespace != "" {
		path = append(path, "namespaces", namespace)
	}
	if o.Namespace != "" && namespace != "" {
		metadata := maps.Clone(manifest.Map(data, "metadata"))
		data = maps.Clone(data)
		metadata["namespace"], data["metadata"] = namespace, metadata
	}
	body, err := json.Marshal(data)
	if err != nil {
		return reply{}, err
	}
	return send(ctx, o, append(path, resource), body)
}

func isHook(o *manifest.Object) bool { return o.Get("metadata", "annotations", "helm.sh/hook") != nil }

// create tries to create the object. If it is there already, it tries the change instead, unless Helm
// would delete it first, as it does a hook.
func (c *Client) create(ctx context.Context, o *manifest.Object, path []string, body []byte) (reply, error) {
	created, err := c.send(ctx, creating, path, body)
	if err != nil || created.succeeded() {
		return created, err
	}
	// A live Service holds its ports and addresses, and a live claim its share of a quota. The server
	// looks at those before it looks at the name.
	status := created.status()
	exists := status.Reason == metav1.StatusReasonAlreadyExists
	switch mayExist := exists || strings.Contains(status.Message, "already allocated") || strings.Contains(status.Message, "exceeded quota"); {
	case exists && isHook(o):
		return reply{code: http.StatusOK}, nil
	case !mayExist || !isSegment(o.Name):
		return created, nil
	}
	changed, err := c.send(ctx, patching, append(path, o.Name), body)
	if changed.code == http.StatusNotFound {
		return created, nil
	}
	return changed, err
}

var (
	unknownField = regexp.MustCompile(`unknown field "([^"]*)"`)
	lacksRights  = regexp.MustCompile(`cannot (create|patch) resource`)
)

func (c *Client) interpret(r reply, o *manifest.Object) (Answer, error) {
	if r.succeeded() {
		return Answer{}, nil
	}
	status := r.status()
	if causes := mergeCauses(status.Message, o); causes != nil {
		return Answer{Invalid, causes}, nil
	}
	switch {
	case r.code == http.StatusForbidden && lacksRights.MatchString(status.Message):
		return Answer{}, c.failure(r)
	case r.code == http.StatusForbidden, r.code == http.StatusNotFound && status.Details != nil:
		return answer(Denied, nil, status.Message), nil
	case strings.HasPrefix(status.Message, "failed to convert new object"): // server-side apply cannot decode it
		return answer(Invalid, nil, status.Message), nil
	case r.code == http.StatusConflict && strings.Contains(status.Message, "uid mismatch"):
		return answer(Invalid, fieldpath.Keys("metadata", "uid"), status.Message), nil
	case !slices.Contains([]int{http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusRequestEntityTooLarge}, r.code):
		return Answer{}, c.failure(r)
	}
	var causes []Cause
	for _, match := range unknownField.FindAllStringSubmatch(status.Message, -1) {
		path, _ := schema.Locate(o.Data, match[1])
		causes = append(causes, Cause{path, match[0]})
	}
	if status.Details != nil && len(causes) == 0 {
		for _, cause := range status.Details.Causes {
			path, _ := schema.Locate(o.Data, cause.Field)
			causes = append(causes, Cause{path, strings.TrimPrefix(strings.TrimPrefix(cause.Field+": ", "<nil>"), ": ") + cause.Message})
		}
	}
	if len(causes) == 0 {
		return answer(Invalid, nil, status.Message), nil
	}
	return Answer{Invalid, causes}, nil
}
