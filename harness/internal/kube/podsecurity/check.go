package podsecurity

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/pod-security-admission/policy"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/kube/apiserver"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// A Violation is one cause for which a pod is refused: a field that is forbidden, or all that one securityContext lacks.
type Violation struct {
	// Path may lead to a field that is absent.
	Path fieldpath.Path
	// Reasons and Details are in the server's words, one for each check.
	Reasons, Details []string
}

// Check judges the pod at a path of an object: that of its template, or none for a Pod. It says nothing of a pod
// that the server cannot decode.
func (p Policy) Check(o *manifest.Object, kind *schema.Kind, template fieldpath.Path) []Violation {
	data, _ := template.Get(o.Data)
	fields := slices.DeleteFunc(fieldsOf(nil, data), func(f field) bool {
		return isReplacedVolume(o, f) || apiserver.TreatmentOf(o, kind, p.server, template.Join(f.path...)) == apiserver.Ignored
	})
	refused := p.evaluate(fields)
	if len(refused) == 0 {
		return nil
	}
	violations := p.locate(fields, refused)
	for i := range violations {
		violations[i].Path = template.Join(violations[i].Path...)
	}
	return violations
}

// isReplacedVolume is true of a volume that a StatefulSet's controller replaces with the claim of the same name.
func isReplacedVolume(o *manifest.Object, f field) bool {
	return f.path.Parent().Last().Key == "volumes" && slices.ContainsFunc(manifest.List(o.Data, "spec", "volumeClaimTemplates"), func(claim any) bool {
		return manifest.Text(claim, "metadata", "name") == manifest.Text(f.value, "name")
	})
}

var evaluator = sync.OnceValue(func() policy.Evaluator {
	registry, _ := policy.NewEvaluator(policy.DefaultChecks(), nil) // only other checks can be invalid
	return registry
})

// refusals are the results of the checks that fail, by the position of the check, which is fixed for a policy.
type refusals map[int]policy.CheckResult

// evaluate judges a pod that has only some fields.
func (p Policy) evaluate(fields ...[]field) refusals {
	refused := refusals{}
	pod, err := asAdmitted(slices.Concat(fields...), p.server.Minor)
	if err != nil {
		return refused
	}
	for i, result := range evaluator().EvaluatePod(p.enforced, &pod.ObjectMeta, &pod.Spec) {
		if !result.Allowed {
			refused[i] = result
		}
	}
	return refused
}

func (r refusals) at(path fieldpath.Path) (violations []Violation) {
	if len(r) == 0 {
		return nil
	}
	v := Violation{Path: path}
	for _, check := range slices.Sorted(maps.Keys(r)) {
		v.Reasons = append(v.Reasons, r[check].ForbiddenReason)
		v.Details = append(v.Details, r[check].ForbiddenDetail)
	}
	return []Violation{v}
}

func (r refusals) remove(others refusals) {
	for check := range others {
		delete(r, check)
	}
}

// locate finds the causes of a pod's refusals, since the library names no paths. A field is forbidden if a pod with
// nothing else is refused for it. What a container is refused for beyond that, it lacks.
func (p Policy) locate(fields []field, ofWhole refusals) []Violation {
	var ofPod, exemptions []field
	var containers [][]field
	for i, f := range fields {
		switch container := containerOf(f.path); {
		case container == nil:
			ofPod = append(ofPod, f)
		case i > 0 && fields[i-1].path.HasPrefix(container):
			containers[len(containers)-1] = append(containers[len(containers)-1], f)
		default:
			containers = append(containers, []field{f})
		}
		if f.path.Equal(fieldpath.Keys("spec", "os")) || f.path.Equal(fieldpath.Keys("spec", "hostUsers")) {
			exemptions = append(exemptions, f)
		}
	}
	violations, forbiddenInPod := p.forbidden(ofPod, exemptions)
	lacks := make([]refusals, len(containers))
	for i, own := range containers {
		name := slices.DeleteFunc(slices.Clone(own), func(f field) bool { return f.path.Last().Key != "name" })
		more, forbidden := p.forbidden(own, slices.Concat(exemptions, name))
		violations = append(violations, more...)
		lacks[i] = p.evaluate(ofPod, own)
		lacks[i].remove(forbiddenInPod)
		lacks[i].remove(forbidden)
	}
	shared := lackedByAll(lacks, ofWhole)
	violations = append(violations, shared.inContext(fieldpath.Keys("spec"))...)
	for i, own := range containers {
		lacks[i].remove(shared)
		violations = append(violations, lacks[i].inContext(containerOf(own[0].path))...)
	}
	return violations
}

// forbidden adds each of some fields by itself to a bare pod, and returns what that is then refused for anew.
func (p Policy) forbidden(fields, bare []field) (violations []Violation, all refusals) {
	before := p.evaluate(bare)
	all = refusals{}
	for _, f := range fields {
		added := p.evaluate(bare, []field{f})
		maps.DeleteFunc(added, func(check int, result policy.CheckResult) bool { return before[check] == result })
		violations = append(violations, added.at(f.path)...)
		maps.Copy(all, added)
	}
	return violations, all
}

// lackedByAll returns what each container lacks, and the pod can set for them all. A lone container that lacks more
// is mended in one place, so it shares nothing.
func lackedByAll(lacks []refusals, ofWhole refusals) refusals {
	shared := maps.Clone(ofWhole)
	maps.DeleteFunc(shared, func(check int, result policy.CheckResult) bool {
		hasIt := func(lack refusals) bool { return lack[check].ForbiddenReason == "" }
		return !strings.HasPrefix(result.ForbiddenDetail, "pod or ") || slices.ContainsFunc(lacks, hasIt)
	})
	if len(lacks) == 0 || len(lacks) == 1 && len(lacks[0]) > len(shared) {
		return nil
	}
	return shared
}

var namedField = regexp.MustCompile(`securityContext\.(\w+)`)

// inContext puts refusals at the securityContext of a pod or a container, and a single one at its field there.
func (r refusals) inContext(owner fieldpath.Path) []Violation {
	path := owner.Key("securityContext")
	for _, result := range r {
		if match := namedField.FindStringSubmatch(result.ForbiddenDetail); match != nil && len(r) == 1 {
			path = path.Key(match[1])
		}
	}
	return r.at(path)
}
