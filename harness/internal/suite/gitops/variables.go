package gitops

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"sigs.k8s.io/yaml"

	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/source"
)

type postBuild struct {
	Substitute     map[string]string
	SubstituteFrom []struct {
		reference
		Optional bool
	}
	SubstituteStrategy string
}

// variables are those that a Kustomization puts into its objects.
type variables struct {
	owner identity
	// isActive is false if Flux leaves the objects as they are.
	isActive bool
	known    map[string]string
	// unknown says why a variable has no value here.
	unknown map[string]string
	// unread says why some source's variables are unknown, and mayReplace holds the known ones that such a source can replace.
	unread     string
	mayReplace map[string]string
	// secrets holds the values that come from Secrets.
	secrets []string
}

func (c *cluster) variablesOf(k *object, spec *postBuild) *variables {
	v := &variables{owner: k.identity, known: map[string]string{}, unknown: map[string]string{}, mayReplace: map[string]string{}}
	if spec == nil {
		return v
	}
	set := func(name, value string) {
		v.known[name] = strings.ReplaceAll(value, "\n", "")
		delete(v.unknown, name)
		delete(v.mayReplace, name)
	}
	for _, from := range spec.SubstituteFrom {
		id := k.resolve("", from.reference)
		o, absent := c.find(id, source.Place{})
		if o == nil {
			if !from.Optional || !c.lacks(id) {
				v.unread = absent.Message
				for name := range v.known {
					v.mayReplace[name] = absent.Message
				}
			}
			continue
		}
		for name, entry := range o.entries() {
			set(name, entry.text)
			if reason := o.whyUnknown(entry.text); reason != "" {
				delete(v.known, name)
				v.unknown[name] = reason
			} else if o.kind == "Secret" && v.known[name] != "" {
				v.secrets = append(v.secrets, v.known[name])
			}
		}
	}
	for name, value := range spec.Substitute {
		set(name, value)
	}
	v.isActive = len(v.known)+len(v.unknown) > 0 || v.unread != "" || spec.SubstituteStrategy == "Always"
	return v
}

var variableName = regexp.MustCompile(`^[_a-zA-Z]\w*$`)

// check refuses a name that Flux does.
func (v *variables) check(at source.Place) error {
	for _, name := range slices.Sorted(maps.Keys(v.known)) {
		if !variableName.MatchString(name) {
			return source.Errorf(at, "Flux refuses the variable %q, since a name has only letters, digits and underscores", name)
		}
	}
	return nil
}

// variableUse matches ${NAME} with any operator and a variable within that, and the $$ that escapes one.
var variableUse = regexp.MustCompile(`\$\$|\$\{#?([_a-zA-Z]\w*)(?:[^{}]|\{[^{}]*\})*\}`)

const substituteKey = "kustomize.toolkit.fluxcd.io/substitute"

func (o *object) refusesVariables() bool {
	return o.text("metadata", "labels", substituteKey) == "disabled" || o.text("metadata", "annotations", substituteKey) == "disabled"
}

// substitute puts the variables into the object's YAML text, as Flux does. An unknown one stays as ${NAME}.
func (o *object) substitute() error {
	v := o.variables
	if !v.isActive || o.refusesVariables() || !o.isRead() {
		return nil
	}
	written := asJSON(o.written)
	if !bytes.Contains(written, []byte("$")) {
		return nil
	}
	text, err := yaml.JSONToYAML(written)
	if err != nil {
		return err
	}
	replaced, err := envsubst.Eval(variableUse.ReplaceAllStringFunc(string(text), v.keepUnknown), func(name string) (string, bool) {
		value, isKnown := v.known[name]
		return value, isKnown
	})
	if err != nil {
		return source.Errorf(o.at("metadata", "name"), "Flux cannot put the variables into %s: %v; write $$ for a $ that starts none", o.identity, err)
	}
	if text, err = yaml.YAMLToJSON([]byte(replaced)); err != nil {
		return source.Errorf(o.at("metadata", "name"), "%s is no longer YAML once its variables are put in", o.identity)
	}
	data, err := manifest.FromJSON(text)
	o.setData(data)
	return err
}

// isRead is true of the kinds that can have a part in a release.
func (o *object) isRead() bool {
	return o.deploys() || slices.Contains([]string{"", sourceGroup, extensionsGroup}, o.group) || strings.HasSuffix(o.kind, "Secret")
}

// keepUnknown escapes one use of a variable, unless its result is known.
func (v *variables) keepUnknown(use string) string {
	name := variableUse.FindStringSubmatch(use)[1]
	if name == "" {
		return use
	}
	var lacking string
	_, err := envsubst.Eval(use, func(asked string) (string, bool) {
		value, isKnown := v.known[asked]
		if !isKnown && (v.unknown[asked] != "" || v.unread != "") {
			lacking = asked
		}
		return value, isKnown
	})
	switch {
	case lacking != "" && v.unknown[lacking] == "":
		v.unknown[lacking] = v.unread
	case lacking == "" && err != nil && strings.Contains(err.Error(), "not set"):
		lacking = name
		v.unknown[name] = fmt.Sprintf("%s does not set it", v.owner)
	case lacking == "":
		return use
	}
	return "$${" + lacking + "}"
}

// allVariables lists those that have gone into the object, and into the Kustomizations above it.
func (o *object) allVariables() []*variables {
	if o.variables == nil {
		return o.inherited
	}
	return append([]*variables{o.variables}, o.inherited...)
}

// uncertainVariables names the known variables of the object that an unread source may replace, with the reason.
func (o *object) uncertainVariables() (names []string, reason string) {
	if o.variables == nil || o.refusesVariables() {
		return nil, ""
	}
	used := map[string]bool{}
	for _, use := range variableUse.FindAllSubmatch(asJSON(o.written), -1) {
		if why := o.variables.mayReplace[string(use[1])]; why != "" {
			used[string(use[1])], reason = true, why
		}
	}
	return slices.Sorted(maps.Keys(used)), reason
}
