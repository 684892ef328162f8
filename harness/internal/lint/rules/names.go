package rules

import (
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/memo"
)

// isOwnName reports whether a name or a label's value is built from the release's name.
func isOwnName(p *lint.Pass, name string) bool {
	if p.Release == nil {
		return false
	}
	stems := []string{p.Rendered.Target.Name}
	if override := manifest.Text(p.Release.Supplied, "fullnameOverride"); override != "" {
		stems = append(stems, override)
	}
	return slices.ContainsFunc(stems, func(stem string) bool { return strings.Contains("-"+name+"-", "-"+stem+"-") })
}

func meantToProvide(p *lint.Pass, r reference, namespace string) bool {
	return isOwnName(p, r.name) && !mayComeFromElsewhere(p, r, namespace)
}

// mayComeFromElsewhere reports whether the user, a Job or an operator may supply an object that the release does not have.
func mayComeFromElsewhere(p *lint.Pass, r reference, namespace string) bool {
	if namespace != p.Namespace && r.namespace != "" || isFromValues(p, r.name) {
		return true
	}
	if r.kind != "Secret" && r.kind != "ConfigMap" && r.kind != "Service" && r.kind != "PersistentVolumeClaim" {
		return false
	}
	// Jobs, init containers and operators create these at run time, and must know the name to do so.
	return slices.ContainsFunc(p.Objects(), func(o lint.CaseObject) bool {
		if startsPods(o) && strings.Contains(r.name, o.Name) {
			return true
		}
		return namesToCreate.Of(o.Object).Get(r.name, func() bool { return mayCreateName(o.Object, r.name) })
	})
}

// namesToCreate remembers the answers of mayCreateName.
var namesToCreate = lint.NewObjectFact(func(*lint.Object) *memo.Cache[string, bool] { return &memo.Cache[string, bool]{} })

func mayCreateName(o *lint.Object, name string) bool {
	// Most of a CRD's text is its schemas, which texts leaves out.
	return (o.Kind == "CustomResourceDefinition" || strings.Contains(o.Document.File.Text, name)) &&
		slices.ContainsFunc(texts.Of(o), func(t text) bool { return holdsName(t.text, name) && mayCreate(o, t.path) })
}

var nameWord = regexp.MustCompile(`[a-z0-9][a-z0-9-]*`)

// holdsName reports whether a name stands in a text as a word of its own.
func holdsName(text, name string) bool {
	return text == name || strings.Contains(text, name) && slices.Contains(nameWord.FindAllString(text, -1), name)
}

// mayCreate reports whether a name at this place could be an instruction to create the object.
func mayCreate(o *lint.Object, path fieldpath.Path) bool {
	for _, step := range path {
		if slices.Contains([]string{"annotations", "args", "command", "data", "stringData", "resourceNames", "value", "tls"}, step.Key) {
			return true
		}
	}
	return (o.APIKind == nil || o.APIKind.CRD != nil) && (path[0].Key != "metadata" || path.Last().Key == "name")
}

// isFromValues reports whether the user wrote a name, as it is or as a template, or whether a values.yaml has it.
func isFromValues(p *lint.Pass, name string) bool {
	return valuesHold(p.Release.Supplied, name, true) ||
		slices.ContainsFunc(p.Release.Defaults(), func(defaults release.Defaults) bool { return namesInDefaults.Of(p, nameInLayer{defaults.Layer, name}) })
}

type nameInLayer struct {
	layer *values.Layer
	name  string
}

var namesInDefaults = lint.NewSharedFact(func(wanted nameInLayer) bool { return valuesHold(wanted.layer.Data, wanted.name, false) })

func valuesHold(data any, name string, asTemplate bool) (found bool) {
	fieldpath.Walk(data, func(path fieldpath.Path, value any) bool {
		text, _ := value.(string)
		if i := strings.LastIndex(text, "}}"); i >= 0 && asTemplate {
			ending := strings.Trim(text[i+len("}}"):], "\"' \n")
			found = found || strings.HasSuffix(name, ending) && (ending != "" || !strings.Contains(text, "\n"))
		}
		found = found || path.Last().Key != "fullnameOverride" && holdsName(text, name)
		return !found
	})
	return found
}

// sharedEnds counts the characters that two names share at their start, and then at their end.
func sharedEnds(a, b string) (start, end int) {
	shorter := min(len(a), len(b))
	for start < shorter && a[start] == b[start] {
		start++
	}
	for start+end < shorter && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	return start, end
}

// looksCut reports whether a name has a length that trunc 63 or, for a CronJob, trunc 52 leaves, with or without a last dash.
func looksCut(name string) bool { return slices.Contains([]int{51, 52, 62, 63}, len(name)) }

func isCutFrom(short, long string) bool { return looksCut(short) && strings.HasPrefix(long, short) }
