package compare_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/testchart"
)

var slot = regexp.MustCompile(`(?s)<<(.*?)>>`)

// choicesOf splits a slot at each bar that is no pipe of a template.
func choicesOf(text string) []string {
	choices := strings.Split(strings.ReplaceAll(text, " | ", "\x00"), "|")
	for i := range choices {
		choices[i] = strings.ReplaceAll(choices[i], "\x00", " | ")
	}
	return choices
}

// A generator makes one pair of charts.
type generator struct {
	*rand.Rand
	shapes []string
	// number tells the pair from the others in one cluster.
	number int
}

func readShapes() []string {
	_, text, _ := strings.Cut(string(testchart.Must(os.ReadFile("testdata/objects.yaml"))), "runs.\n")
	return strings.Split(text, "---\n")
}

// A generated object is a shape, a choice for each of its slots, and its part in the release.
type generated struct {
	shape   string
	choices []int
	name    string
	// annotations make it a hook, or keep it.
	annotations                string
	isInCRDs, isInOwnNamespace bool
}

func (o generated) is(kind string) bool { return strings.Contains(o.shape, "\nkind: "+kind+"\n") }

func pick[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g generator) newObject(shape string) generated {
	o := generated{shape: "\n" + shape, name: pick(g, "a", "a", "b")}
	for _, match := range slot.FindAllStringSubmatch(shape, -1) {
		o.choices = append(o.choices, g.IntN(2)*g.IntN(len(choicesOf(match[1]))))
	}
	if g.IntN(4) == 0 || o.is("CustomResourceDefinition") {
		g.place(&o)
	}
	return o
}

// place makes an object an ordinary one, a hook or a file in crds/.
func (g generator) place(o *generated) {
	o.annotations, o.isInCRDs = pick(g, "", "", "helm.sh/resource-policy: keep"), false
	isCRD := o.is("CustomResourceDefinition")
	switch {
	case isCRD && g.IntN(2) == 0:
		o.isInCRDs = true
	case (isCRD || strings.Contains(o.shape, "# hook")) && g.IntN(3) > 0:
		o.annotations = fmt.Sprintf("helm.sh/hook: %q, helm.sh/hook-weight: %q%s",
			pick(g, "pre-install", "pre-install,pre-upgrade", "pre-upgrade", "post-install", "post-install,post-upgrade"), pick(g, "0", "1", "-1"),
			pick(g, "", "", ", helm.sh/hook-delete-policy: hook-succeeded", ", helm.sh/hook-delete-policy: hook-failed"))
	}
}

func (g generator) shapeOf(kind string) string {
	return g.shapes[slices.IndexFunc(g.shapes, func(shape string) bool { return generated{shape: "\n" + shape}.is(kind) })]
}

// pair returns the objects of a chart, and of one that differs in one or two ways.
func (g generator) pair() (before, after []generated) {
	first := g.newObject(pick(g, g.shapes...))
	before = []generated{first}
	switch {
	case first.is("Widget") || first.is("CustomResourceDefinition") || g.IntN(12) == 0:
		before = []generated{g.newObject(g.shapeOf("Widget")), g.newObject(g.shapeOf("CustomResourceDefinition"))}
	case first.is("Namespace"):
		before = append(before, g.newObject(g.shapeOf("ConfigMap")))
		before[1].isInOwnNamespace = true
		g.place(&before[1])
	case g.IntN(4) == 0 && strings.Contains(first.shape, "# hook"):
		before = append(before, g.newObject(first.shape[1:]))
		g.place(&before[1])
	}
	after = slices.Clone(before)
	for range 1 + g.IntN(2) {
		o := &after[g.IntN(len(after))]
		switch change := g.IntN(10); {
		case change == 0 && !o.is("Namespace"):
			o.name = pick(g, "b", "c", "")
		case change <= 2 || len(o.choices) == 0:
			g.place(o)
		default:
			i := g.IntN(len(o.choices))
			o.choices = slices.Clone(o.choices)
			count := len(choicesOf(slot.FindAllStringSubmatch(o.shape, -1)[i][1]))
			o.choices[i] = (o.choices[i] + 1 + g.IntN(count-1)) % count
		}
	}
	if len(before) > 1 && g.IntN(4) == 0 { // the second chart adds them all
		before = nil
	}
	return before, after
}

const widgetSchema = `schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: ` +
	`{note: {type: string}, size: {type: string, x-kubernetes-validations: [{rule: "self == oldSelf"}]}}}}}}`

// chart writes the files of some objects. Node ports come from the range that the server allocates last.
func (g generator) chart(release string, objects []generated) files {
	all := files{"app/Chart.yaml": metadata}
	for i, o := range objects {
		next := 0
		text := slot.ReplaceAllStringFunc(o.shape, func(match string) string {
			next++
			return choicesOf(match[2 : len(match)-2])[o.choices[next-1]]
		})
		name := "name: RELEASE-" + o.name
		// Helm sends the ordinary objects of one kind side by side, so with one name for two its verdict is left to chance.
		if i > 0 && !strings.Contains(o.annotations+objects[0].annotations, "hook") {
			name += "2"
		}
		switch {
		case o.is("CustomResourceDefinition"):
			name = "name: widgets.RELEASE.example.com"
		case o.is("Namespace"):
			name = "name: RELEASE-own"
		case o.name == "":
			name = "generateName: RELEASE-"
		}
		if o.isInOwnNamespace {
			name += ", namespace: RELEASE-own"
		}
		if !strings.Contains(o.shape, "List") {
			text += fmt.Sprintf("metadata: {%s, annotations: {%s}}\n", name, o.annotations)
		}
		folder := "templates"
		if o.isInCRDs {
			folder = "crds"
		}
		all[fmt.Sprintf("app/%s/%d.yaml", folder, i)] = strings.NewReplacer(
			"RELEASE", release, "SCHEMA", widgetSchema, "10.1.NUMBER.", fmt.Sprintf("10.1.%d.%d", g.number%250, g.number/250+1),
			"PORT1", fmt.Sprint(30000+2*g.number), "PORT2", fmt.Sprint(30001+2*g.number),
		).Replace(text)
	}
	return all
}
