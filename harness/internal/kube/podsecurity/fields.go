package podsecurity

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
)

// A field is the smallest part of a pod that a violation can point to. Its path starts at the Pod or the template.
type field struct {
	path  fieldpath.Path
	value any
}

var (
	containerLists = []string{"initContainers", "containers", "ephemeralContainers"}
	// groups are the maps and lists whose entries are fields by themselves. So are those of a container.
	groups = append([]string{"metadata", "annotations", "spec", "securityContext", "volumes"}, containerLists...)
)

// fieldsOf takes a pod apart.
func fieldsOf(path fieldpath.Path, value any) (fields []field) {
	if len(path) > 0 && !slices.Contains(groups, path.Last().Key) && !path.Equal(containerOf(path)) {
		return []field{{path, value}}
	}
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			fields = append(fields, fieldsOf(path.Key(key), value[key])...)
		}
	case []any:
		for i, item := range value {
			fields = append(fields, fieldsOf(path.Index(i), item)...)
		}
	default:
		fields = []field{{path, value}}
	}
	return fields
}

// containerOf is the path of the container that a path lies in, or nil.
func containerOf(path fieldpath.Path) fieldpath.Path {
	if len(path) >= 3 && slices.Contains(containerLists, path[1].Key) {
		return slices.Clip(path[:3])
	}
	return nil
}

// assemble is the reverse of fieldsOf, for any choice of fields. A list closes up around the items that are left out.
func assemble(fields []field, depth int) any {
	var steps []fieldpath.Step
	below := map[fieldpath.Step][]field{}
	for _, f := range fields {
		if len(f.path) == depth {
			return f.value
		}
		step := f.path[depth]
		if below[step] == nil {
			steps = append(steps, step)
		}
		below[step] = append(below[step], f)
	}
	var list []any
	mapping := map[string]any{}
	for _, step := range steps {
		if value := assemble(below[step], depth+1); step.IsIndex {
			list = append(list, value)
		} else {
			mapping[step.Key] = value
		}
	}
	if list != nil {
		return list
	}
	return mapping
}

// asAdmitted returns the pod that admission sees, if it has these fields. Of the server's defaults, it leaves out the
// host ports of a pod with hostNetwork, which is refused for that already.
func asAdmitted(fields []field, minor int) (*corev1.PodTemplateSpec, error) {
	text, err := json.Marshal(assemble(fields, 0))
	if err != nil {
		return nil, err
	}
	pod := &corev1.PodTemplateSpec{}
	if err := utiljson.Unmarshal(text, pod); err != nil {
		return nil, err
	}
	for i, volume := range pod.Spec.Volumes {
		if volume.VolumeSource == (corev1.VolumeSource{}) {
			pod.Spec.Volumes[i].EmptyDir = &corev1.EmptyDirVolumeSource{}
		}
	}
	if minor < seccompAnnotationsUntil {
		copySeccompAnnotations(pod)
	}
	return pod, nil
}

// seccompAnnotationsUntil is the first version whose server no longer copies these annotations into the fields.
const seccompAnnotationsUntil = 27

func copySeccompAnnotations(pod *corev1.PodTemplateSpec) {
	if pod.Spec.SecurityContext == nil {
		pod.Spec.SecurityContext = &corev1.PodSecurityContext{}
	}
	if context := pod.Spec.SecurityContext; context.SeccompProfile == nil {
		context.SeccompProfile = seccompProfile(pod.Annotations[corev1.SeccompPodAnnotationKey])
	}
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			c := &containers[i]
			if c.SecurityContext == nil {
				c.SecurityContext = &corev1.SecurityContext{}
			}
			if c.SecurityContext.SeccompProfile == nil {
				c.SecurityContext.SeccompProfile = seccompProfile(pod.Annotations[corev1.SeccompContainerAnnotationKeyPrefix+c.Name])
			}
		}
	}
}

func seccompProfile(annotation string) *corev1.SeccompProfile {
	switch {
	case annotation == corev1.SeccompProfileRuntimeDefault, annotation == corev1.DeprecatedSeccompProfileDockerDefault:
		return &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}
	case annotation == corev1.SeccompProfileNameUnconfined:
		return &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeUnconfined}
	case strings.HasPrefix(annotation, corev1.SeccompLocalhostProfileNamePrefix):
		return &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeLocalhost}
	}
	return nil
}
