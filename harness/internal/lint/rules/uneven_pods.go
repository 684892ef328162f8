package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// podSettings are the fields of a pod that one setting mostly fills for a whole chart, with the key of that setting.
var podSettings = []struct {
	field        string
	key          *regexp.Regexp
	isOftenMeant bool
}{
	{"imagePullSecrets", regexp.MustCompile(`(?i)pullSecrets?$`), false},
	{"nodeSelector", regexp.MustCompile(`^nodeSelector$`), true},
	{"tolerations", regexp.MustCompile(`^tolerations$`), true},
	{"priorityClassName", regexp.MustCompile(`^priorityClassName$`), true},
}

func checkPodSettings(p *lint.Pass, objects []lint.CaseObject) {
	objects = slices.DeleteFunc(slices.Clone(objects), func(o lint.CaseObject) bool { return len(pods.Of(o.Object)) == 0 })
	if len(objects) < 2 {
		return
	}
	for _, row := range podSettings {
		s := splitBy(objects, func(o lint.CaseObject) bool { return hasPodField(p, o, row.field) })
		exceptions := s.exceptions(p, 1)
		if len(exceptions) == 0 {
			continue
		}
		example := pods.Of(s.reached[0].Object)[0]
		own := settingsOf(p, objects[0])
		i := slices.IndexFunc(own, func(given chartSetting) bool {
			return row.key.MatchString(given.path.Last().Key) && shareAny(leavesOf(given.data), leavesOf(example.fields[row.field]))
		})
		if i < 0 {
			continue
		}
		given := own[i]
		section := given.inChart.Parent().String()
		for _, o := range exceptions {
			// The setting of one component, or of one image, is for others only if they run that image too.
			isForAll := section == "" || strings.HasPrefix(section, "global")
			if !isForAll && (row.isOftenMeant || !sameImages(o, s.reached[0])) {
				continue
			}
			f := s.report(p, o, pods.Of(o.Object)[0].path.Key(row.field), given.path.String(), row.isOftenMeant)
			relateSetting(p, f, given.path)
			f.RelateField(s.reached[0].At(example.path.Key(row.field)), "another pod gets it here")
		}
	}
}

// checkInitContexts finds an init container with no securityContext, in a pod whose other containers are restricted.
func checkInitContexts(p *lint.Pass, objects []lint.CaseObject) {
	isOpen := func(container part) bool {
		return !slices.Contains(manifest.List(container.fields, "securityContext", "capabilities", "drop"), "ALL")
	}
	for _, o := range objects {
		for _, pod := range pods.Of(o.Object) {
			main := pod.items("containers")
			for _, container := range pod.items("initContainers") {
				if _, isWritten := container.fields["securityContext"]; !isWritten && len(main) > 0 && !slices.ContainsFunc(main, isOpen) {
					f := p.ReportField(o, container.path.Key("securityContext"), "is left out, although the pod's main containers drop all capabilities,",
						"A namespace that enforces the restricted Pod Security Standard refuses the whole pod. Write it here as for the others.")
					f.RelateField(o.At(main[0].path.Key("securityContext")), "another container gets it here")
				}
			}
		}
	}
}

// hasPodField counts the pull secrets of a pod's account as its own. An account that is out of sight may have some.
func hasPodField(p *lint.Pass, o lint.CaseObject, field string) bool {
	spec := pods.Of(o.Object)[0].fields
	if name := manifest.Text(spec, "serviceAccountName"); field == "imagePullSecrets" && isEmpty(spec[field]) && name != "" && name != "default" {
		account := findObject(p, "ServiceAccount", p.NamespaceOf(o.Object.Object), name)
		return account == nil || !isEmpty(account.Get(field))
	}
	return !isEmpty(spec[field])
}

// leavesOf spells the scalars in some data.
func leavesOf(data any) (leaves []string) {
	fieldpath.Walk(data, func(_ fieldpath.Path, value any) bool {
		if shapeOf(value) == "" && !isEmpty(value) {
			leaves = append(leaves, fmt.Sprint(value))
		}
		return true
	})
	return leaves
}
