package rules

import (
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// A site is one occurrence of a word in an object.
type site struct {
	object lint.CaseObject
	path   fieldpath.Path
	origin engine.Origin
	// before is the text on its line up to the word, and rest the text from the word on.
	before, rest string
}

// isWrittenAs reports whether a site is a template's own text, or part of a string constant such as printf's format.
func (s site) isWrittenAs(word string) bool {
	at := s.origin.At
	return s.origin.Literal || at.Line() > 0 && slices.ContainsFunc(stringConstant.FindAllString(actionAt(at), -1), func(constant string) bool {
		return strings.Contains(constant, word) && strings.Contains(constant, "%")
	})
}

var stringConstant = regexp.MustCompile(`"[^"]*"`)

// referredKind is the kind of the object whose name a site is, or "".
func (s site) referredKind() string {
	for _, r := range references.Of(s.object.Object) {
		if r.path.Equal(s.path) {
			return r.kind
		}
	}
	return ""
}

// refersLike reports whether a site refers to an object of the kind that another site names.
func (s site) refersLike(other site) bool {
	kind := s.referredKind()
	return kind != "" && (kind == other.referredKind() || kind == other.object.Kind && other.path.Equal(fieldpath.Keys("metadata", "name")))
}

// options holds the options of a command that take a name, with the keys of the settings for that name.
var options = []struct{ key, before *regexp.Regexp }{
	{regexp.MustCompile(`(?i)^user(?:name)?$`), regexp.MustCompile(`(?:\s-[Uu]|"-[Uu]",?|--user(?:name)?)[ ="']*$`)},
	{regexp.MustCompile(`(?i)^(?:database|dbname)$`), regexp.MustCompile(`(?:\s-d|"-d",?|dbname|--database)[ ="']+$`)},
}

func (s site) isOptionFor(key string) bool {
	for _, option := range options {
		if option.key.MatchString(key) && option.before.MatchString(s.before) {
			return true
		}
	}
	return false
}

var (
	hostBefore = regexp.MustCompile(`([A-Za-z][\w.-]*|\d+(?:\.\d+){3}|[)}]):$`)
	ownHost    = regexp.MustCompile(`(?i)^(?:localhost|127\.0\.0\.1|0\.0\.0\.0)$|POD_?(?:IP|NAME)|HOSTNAME`)
)

// host is the other machine that a port belongs to, as in db:5432, or "".
func (s site) host() string {
	match := hostBefore.FindStringSubmatch(s.before)
	if match == nil || ownHost.MatchString(s.before[max(len(s.before)-len("${MY_POD_NAME}:"), 0):]) || ownHost.MatchString(match[1]) {
		return ""
	}
	return match[1]
}

// otherParty matches the name of a variable or an option that is about something else than the container itself.
var otherParty = regexp.MustCompile(`(?i)service|svc|upstream|backend|external|public|remote|advertise`)

func (s site) isURLPath() bool { return s.path.Parent().Last().Key == "httpGet" }

// isOutside reports whether a site says how a container is reached or what it reaches, and not what it does itself.
func (s site) isOutside() bool {
	switch key := s.path.Last().Key; {
	case s.object.Kind == "Service" && key == "port":
		return manifest.Get(s.object.Value(s.path.Parent()), "targetPort") != nil
	case key == "nodePort" || key == "hostPort" || s.path.Parent().Last().Key == "hostPath":
		return true
	}
	name := s.before[strings.LastIndexAny(strings.TrimRight(s.before, " :=\""), " \"")+1:]
	if s.path.Last().Key == "value" {
		name = manifest.Text(s.object.Value(s.path.Parent()), "name")
	}
	return s.host() != "" || otherParty.MatchString(name) || slices.Contains(s.path, fieldpath.Step{Key: "egress"})
}

// onlyFollows reports whether a setting merely repeats what is decided elsewhere, as a probe's port does, or is one
// entry of a block that the template hands on unseen.
func (s site) onlyFollows() bool {
	return slices.ContainsFunc(s.path, func(step fieldpath.Step) bool {
		return step.Key == "annotations" || strings.HasSuffix(step.Key, "Probe")
	}) ||
		strings.Contains(s.object.Kind, "Monitor") ||
		slices.ContainsFunc(s.origin.Actions, func(action engine.Action) bool { return strings.Contains(action.Text, "toYaml") })
}

// hasOwnMount reports whether a literal path is still there after the setting has moved: another volume is
// mounted below the old folder, or the literal's container has a mount of its own at it.
func (s site) hasOwnMount(p *lint.Pass, folder string, applied site) bool {
	for _, workload := range workloadsOf(p, s.object) {
		for _, container := range structs.Of(workload.Object)["Container"] {
			isApart := applied.object == s.object && workload == s.object && s.path.HasPrefix(container.path) && !applied.path.HasPrefix(container.path)
			for _, mount := range fieldOfEach(manifest.List(container.fields, "volumeMounts"), "mountPath") {
				if mount = strings.TrimSuffix(mount, "/"); strings.HasPrefix(s.rest, mount) && (len(mount) > len(folder) && applied.path.Parent().Last().Key != "hostPath" || mount == folder && isApart) {
					return true
				}
			}
		}
	}
	return false
}

// propagates reports whether a site is the path of a mount that shares the mounts of a host's folder. The kubelet
// hands such a container paths as the host knows them.
func (s site) propagates(hostPath site) bool {
	mount := s.object.Value(s.path.Parent())
	volume := hostPath.object.Value(hostPath.path.Parent().Parent())
	return s.path.Last().Key == "mountPath" && !slices.Contains([]string{"", "None"}, manifest.Text(mount, "mountPropagation")) &&
		hostPath.path.Parent().Last().Key == "hostPath" && manifest.Text(mount, "name") == manifest.Text(volume, "name")
}
