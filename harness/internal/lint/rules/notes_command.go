package rules

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// NotesCommand is for instructions that do not work.
var NotesCommand = &lint.Rule{
	ID: "notes-command", Severity: result.Warning,
	Summary: "A kubectl command in NOTES.txt names something that the release does not have",
	Doc: "It is the first thing that a new user runs. This covers names, namespaces, label selectors, the ports of port-forward and the keys of a Secret. " +
		"A name or a selector must be built from the release's name. Nothing is called missing where a Job or an operator may create it. " +
		"It is a note where the user has switched all objects of that kind off.",
	Example: example("notes-command"),
	Needs:   lint.NeedsRender,
	Release: func(p *lint.Pass) {
		if len(faultsInNotes.Of(p)) > 0 {
			p.Report(lint.Finding{Tentative: true, At: lint.Target{Template: notesOf(p).Template.Name}})
		}
	},
	Confirm: placeFaultsInNotes,
}

// notesOf returns the notes that Helm shows, which are those of the root chart, or nil.
func notesOf(p *lint.Pass) *engine.Output {
	for _, output := range p.Rendered.Outputs {
		if t := output.Template; !strings.Contains(t.Chart, "/") && t.Name == path.Join(t.Chart, "templates/NOTES.txt") {
			return output
		}
	}
	return nil
}

// A faultInNotes is a word of a command that is wrong.
type faultInNotes struct {
	word
	message, hint string
	severity      result.Severity
}

func newFaultInNotes(at word, message, hint string) *faultInNotes {
	return &faultInNotes{word: at, message: message, hint: hint}
}

var commandsInNotes = lint.NewSharedFact(kubectlCommands)

var faultsInNotes = lint.NewCaseFact(func(p *lint.Pass) (faults []*faultInNotes) {
	notes := notesOf(p)
	if notes == nil {
		return nil
	}
	for _, c := range commandsInNotes.Of(p, notes.Text) {
		if c.kind == "" || !slices.Contains(verbsOnExisting, c.verb) {
			continue
		}
		if fault := cmp.Or(checkNotesSelector(p, c), checkNotesName(p, c)); fault != nil {
			faults = append(faults, fault)
		}
	}
	return faults
})

var verbsOnExisting = strings.Fields("get describe logs exec attach port-forward rollout wait scale edit patch")

func placeFaultsInNotes(p *lint.TracedPass, candidate lint.Finding) bool {
	notes := notesOf(p.Pass)
	if !traceOutputs(p, candidate.Rule, notes) {
		return false
	}
	for _, fault := range faultsInNotes.Of(p.Pass) {
		// The place to edit is the command, and not a helper that others use too.
		origin := notes.Origin(fault.offset)
		f := p.Report(lint.Finding{Severity: fault.severity, At: lint.Target{Place: origin.At}, Message: fault.message, Hint: fault.hint, Identity: fault.text})
		if origin.At.File != notes.Template.File && len(origin.Actions) > 0 && notes.Origin(strings.LastIndex(notes.Text[:fault.offset], "kubectl")).At.File == notes.Template.File {
			f.At.Place = origin.Actions[len(origin.Actions)-1].At
		}
	}
	return false
}

// looksIn reports whether a command may look in a namespace. It does if it names none, or names it with a variable.
func (c kubectlCommand) looksIn(namespace string) bool {
	return c.anywhere || c.namespace.text == "" || c.namespace.text == namespace || !plainName.MatchString(c.namespace.text)
}

var plainName = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]*$`)

func checkNotesSelector(p *lint.Pass, c kubectlCommand) *faultInNotes {
	wanted, err := labels.ConvertSelectorToLabelsMap(c.selector.text)
	if err != nil || len(wanted) == 0 || slices.ContainsFunc(p.Objects(), startsPods) {
		return nil
	}
	fields := map[string]any{}
	for key, value := range wanted {
		fields[key] = value
	}
	selector, candidates := labelRequirements(part{fields: fields}), selectables.Of(p)["pod"]
	if c.kind != "Pod" {
		candidates = nil
		for _, o := range p.Objects() {
			if o.Kind == c.kind {
				candidates = append(candidates, selectable{owner: o, namespace: p.NamespaceOf(o.Object.Object), labels: manifest.Map(o.Data, "metadata", "labels")})
			}
		}
	}
	if len(candidates) == 0 || !namesRelease(p, selector) {
		return nil
	}
	if matched := matching(candidates, selector); len(matched) > 0 {
		return c.checkNamespace(matched)
	}
	nearest := nearestTo(selector, candidates)
	unmet := nearest.unmet(selector)
	if len(unmet) == 1 && !nearest.hasUnderAnotherKey(unmet[0]) && nearest.mayGetLabel(p, unmet[0].key) ||
		!slices.ContainsFunc(unmet, func(r requirement) bool { return !notesCreate(p, r.values[0]) }) {
		return nil
	}
	return newFaultInNotes(c.selector, fmt.Sprintf("kubectl %s selects %s, which matches no %s of the release", c.verb, c.selector.text, c.kind), nearest.differenceHint(selector))
}

func (c kubectlCommand) checkNamespace(found []selectable) *faultInNotes {
	if slices.ContainsFunc(found, func(each selectable) bool { return c.looksIn(each.namespace) }) {
		return nil
	}
	return newFaultInNotes(c.namespace, fmt.Sprintf("kubectl %s looks for %s in the namespace %s", c.verb, found[0].owner, c.namespace.text),
		fmt.Sprintf("The release has it in the namespace %s.", found[0].namespace))
}

var ordinal = regexp.MustCompile(`-\d{1,2}$`)

func checkNotesName(p *lint.Pass, c kubectlCommand) *faultInNotes {
	name := c.name.text
	if !plainName.MatchString(name) || !isOwnName(p, name) {
		return nil
	}
	var found []selectable
	for _, o := range p.Objects() {
		if o.Kind == c.kind && o.Name == name || c.kind == "Pod" && o.Kind == "StatefulSet" && o.Name != name && o.Name == ordinal.ReplaceAllString(name, "") {
			found = append(found, selectable{owner: o, namespace: p.NamespaceOf(o.Object.Object)})
		}
	}
	if len(found) > 0 {
		return cmp.Or(c.checkNamespace(found), c.checkPorts(found[0].owner), c.checkKey(found[0].owner))
	}
	isWorkload := slices.ContainsFunc(selectables.Of(p)["pod"], func(pod selectable) bool { return pod.owner.Name == name })
	// A pod of a Deployment has a name that nobody can foresee, and a StatefulSet makes its own claims.
	isCreated := c.kind == "Pod" && !ordinal.MatchString(name) && !isWorkload || c.kind == "PersistentVolumeClaim" || notesCreate(p, name)
	if isCreated || !meantToProvide(p, reference{kind: c.kind, name: name}, p.Namespace) || c.kind != "Secret" && slices.ContainsFunc(p.Objects(), startsPods) {
		return nil
	}
	kind := strings.Replace(c.kind, "Pod", "StatefulSet", 1)
	fault := newFaultInNotes(c.name, fmt.Sprintf("kubectl %s names the %s %s, which the release does not have", c.verb, c.kind, name), namesOfKind(p, kind))
	if isWorkload && c.kind == "Pod" {
		fault.hint = "That is the name of a workload, and not of its pod. Put its kind in front, as in deployment/NAME."
	}
	if !slices.ContainsFunc(p.Objects(), func(o lint.CaseObject) bool {
		return o.Kind == kind || kind != "Service" && kind != "Secret" && isWorkload
	}) {
		fault.severity = result.Note
	}
	return fault
}

// notesCreate reports whether the notes tell the user to create something with a name or a label.
func notesCreate(p *lint.Pass, word string) bool {
	return slices.ContainsFunc(commandsInNotes.Of(p, notesOf(p).Text), func(c kubectlCommand) bool {
		return slices.Contains([]string{"run", "create", "expose", "label"}, c.verb) && holdsName(c.text, word)
	})
}

var portPair = regexp.MustCompile(`^(?:\d*:)?(\d+)$|^\d*:([a-z][a-z0-9-]*)$`)

// checkPorts is for port-forward, which takes only the ports that a Service has. To a pod it forwards any.
func (c kubectlCommand) checkPorts(service lint.CaseObject) *faultInNotes {
	if c.verb != "port-forward" || c.kind != "Service" {
		return nil
	}
	have := servicePorts(service.Object, "name", "port")
	for i, pair := range c.rest {
		match := portPair.FindStringSubmatch(pair.text)
		if match == nil || i > 0 && !strings.Contains(pair.text, ":") {
			break // prose follows, or the value of a flag
		}
		if !slices.Contains(have, match[1]+match[2]) {
			return newFaultInNotes(pair, fmt.Sprintf("kubectl port-forward names the port %s, which %s does not have", match[1]+match[2], service), choices("It has", have, ""))
		}
	}
	return nil
}

var dataKey = regexp.MustCompile(`^jsonpath=\{\.data\.((?:[\w-]|\\\.)+)\}$`)

func (c kubectlCommand) checkKey(o lint.CaseObject) *faultInNotes {
	match, have := dataKey.FindStringSubmatch(c.output.text), dataKeysOf(o.Object)
	if match == nil || len(have) == 0 {
		return nil
	}
	if key := strings.ReplaceAll(match[1], `\.`, "."); !slices.Contains(have, key) {
		return newFaultInNotes(c.output, fmt.Sprintf("kubectl %s reads the key %s, which %s does not have", c.verb, show(key), o), choices("It has", have, ""))
	}
	return nil
}
