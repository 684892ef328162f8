package rules

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// UnevenSetting is for the one template that a setting was left out of.
var UnevenSetting = &lint.Rule{
	ID: "uneven-setting", Severity: result.Warning,
	Summary: "A setting reaches all of a chart's objects or pods but one",
	Doc: "This covers the namespace, common labels and annotations, pull secrets, and an init container's securityContext. Among many objects, up to a fifth may be left out. " +
		"It is a note where leaving one out is often meant: for a test, and for where a pod is scheduled. An object that comes whole from the values is left alone.",
	Example: example("uneven-setting"),
	Needs:   lint.NeedsRender,
	Release: func(p *lint.Pass) {
		for _, objects := range objectsByChart(p) {
			checkNamespaces(p, objects)
			checkCommonMetadata(p, objects)
			checkPodSettings(p, objects)
			checkInitContexts(p, objects)
		}
	},
	Confirm: confirmUneven,
}

// confirmUneven withdraws a finding about something that the user has written, or that has a setting of its own.
func confirmUneven(p *lint.TracedPass, f lint.Finding) bool {
	kind := p.Document.Offset(f.At.Object.Entry(fieldpath.Keys("kind")).Start())
	switch {
	case p.Origin(kind).Value != nil:
		return false
	case f.At.Path.Last().Key == "namespace":
		return !slices.ContainsFunc(p.Inputs(f.At), func(input engine.Input) bool { return len(input.Value) > 0 })
	case f.At.Path.Parent().Last().IsIndex: // a container
		return p.Origin(p.Offset).Value == nil
	}
	return true
}

// objectsByChart groups the objects of the templates, since each subchart has settings of its own.
func objectsByChart(p *lint.Pass) (groups [][]lint.CaseObject) {
	byChart := map[string][]lint.CaseObject{}
	for _, o := range p.Objects() {
		if name := p.Documents[o.DocumentIndex].Output.Template.Chart; name != "" && o.Kind != "CustomResourceDefinition" {
			byChart[name] = append(byChart[name], o)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byChart)) {
		groups = append(groups, byChart[name])
	}
	return groups
}

// A split sorts some objects by whether a setting has reached them.
type split struct{ reached, missed []lint.CaseObject }

func splitBy(objects []lint.CaseObject, isReached func(lint.CaseObject) bool) (s split) {
	for _, o := range objects {
		if isReached(o) {
			s.reached = append(s.reached, o)
		} else {
			s.missed = append(s.missed, o)
		}
	}
	return s
}

// exceptions lists those that are missed, if they are few and at least some others are reached. Tests do not count against that.
func (s split) exceptions(p *lint.Pass, leastReached int) []lint.CaseObject {
	missed := slices.DeleteFunc(slices.Clone(s.missed), func(o lint.CaseObject) bool { return isTest(p, o) })
	if len(s.reached) < leastReached || len(missed) > max(1, len(s.reached)/4) {
		return nil
	}
	return s.missed
}

func (s split) report(p *lint.Pass, o lint.CaseObject, path fieldpath.Path, what string, isOftenMeant bool) *lint.Finding {
	others := s.reached[0].String()
	if len(s.reached) > 1 {
		others += fmt.Sprintf(" and %d more", len(s.reached)-1)
	}
	f := p.ReportField(o, path, fmt.Sprintf("lacks %s, which reaches %s,", what, others), "Write it here as the other templates do.")
	if isOftenMeant || isTest(p, o) {
		f.Severity = result.Note
	}
	return f
}

var clusterWideKind = regexp.MustCompile(`^Cluster|Class$|^SecurityContextConstraints$`)

func checkNamespaces(p *lint.Pass, objects []lint.CaseObject) {
	objects = slices.DeleteFunc(slices.Clone(objects), func(o lint.CaseObject) bool {
		isCommon := slices.Contains(commonKinds[o.Group()], o.Kind) && !clusterWideKind.MatchString(o.Kind)
		return o.APIKind != nil && !o.APIKind.Namespaced || o.APIKind == nil && o.Namespace == "" && !isCommon
	})
	counts := map[string]int{}
	for _, o := range objects {
		counts[o.Namespace]++
	}
	for _, common := range slices.Sorted(maps.Keys(counts)) {
		if common == "" || counts[common]*2 <= len(objects) {
			continue
		}
		// An object that names a third namespace is meant to be there.
		s := splitBy(objects, func(o lint.CaseObject) bool {
			return o.Namespace == common || o.Namespace != "" && o.Namespace != p.Namespace
		})
		for _, o := range s.exceptions(p, 3) {
			path := fieldpath.Keys("metadata", "namespace")
			// A monitor's template mostly writes a namespace only when it is given one of its own.
			f := s.report(p, o, path, "the namespace "+common, common == p.Namespace && !o.IsBuiltIn(o.Kind))
			if common == p.Namespace {
				f.Message = fmt.Sprintf("%s is left out in %s, although %d other objects of the chart have it", path, o, len(s.reached))
				f.Hint = "helm install fills it in, but the output of helm template goes to whatever namespace is current.\n" + f.Hint
			}
			if label := fieldpath.Keys("metadata", "labels", "namespace"); o.Value(label) == common {
				f.RelateField(o.At(label), "it stands under labels here")
			}
			f.RelateField(s.reached[0].At(path), "another object gets it here")
		}
	}
}

var commonMetadata = regexp.MustCompile(`(?i)(?:^|\.)(?:global\.\w*?|common|global)(labels|annotations)$|^(?:extra|additional|custom)?(labels)$`)

// checkCommonMetadata goes by one entry of each setting that says, by its name, that it is for all objects.
func checkCommonMetadata(p *lint.Pass, objects []lint.CaseObject) {
	for _, given := range settings.Of(p) {
		entries, _ := given.data.(map[string]any)
		if len(entries) == 0 {
			continue
		}
		match := commonMetadata.FindStringSubmatch(given.path.String())
		if match == nil || strings.Contains(strings.ToLower(given.path.Last().Key), "pod") {
			continue
		}
		field := fieldpath.Keys("metadata", strings.ToLower(match[1]+match[2]))
		key := slices.Min(slices.Collect(maps.Keys(entries)))
		s := splitBy(objects, func(o lint.CaseObject) bool { return o.Value(field.Key(key)) != nil })
		for _, o := range s.exceptions(p, 2) {
			relateSetting(p, s.report(p, o, field, given.path.String(), false), given.path)
		}
	}
}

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
		i := slices.IndexFunc(settings.Of(p), func(given setting) bool {
			return row.key.MatchString(given.path.Last().Key) && shareAny(leavesOf(given.data), leavesOf(example.fields[row.field]))
		})
		if i < 0 {
			continue
		}
		given := settings.Of(p)[i]
		section := given.path.Parent()[len(defaultsAbove(p, given.path).Prefix):].String()
		for _, o := range exceptions {
			// The setting of one component, or of one image, is for others only if they run that image too.
			isForAll := section == "" || strings.HasPrefix(section, "global")
			if !isForAll && (row.isOftenMeant || !sameImages(o, s.reached[0])) {
				continue
			}
			own := pods.Of(o.Object)[0]
			f := s.report(p, o, own.path.Key(row.field), given.path.String(), row.isOftenMeant)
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
