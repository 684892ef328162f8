package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// StaleLiteral is for a setting that is applied in one place and written out in another.
var StaleLiteral = &lint.Rule{
	ID: "stale-literal", Severity: result.Warning,
	Summary: "A template holds a setting's default as a literal, which stays behind when the setting changes",
	Doc: "This covers ports, paths, names and the cluster's domain. The literal and the setting must reach the same workload, on the same side of it: " +
		"a Service's port or a hostPath may change without the container's. A name must stand in a reference to the object that the setting names, or behind an option for a user or a database.",
	Example: example("stale-literal"),
	Needs:   lint.NeedsRender,
	Release: checkStaleLiterals,
	Confirm: confirmStaleLiteral,
}

// A literalKind is a kind of setting whose default is too particular to stand in a template by chance.
type literalKind struct {
	key, value *regexp.Regexp
	// before and after match the characters that would make an occurrence part of something longer.
	before, after string
}

const wordCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

var (
	portLiteral   = &literalKind{regexp.MustCompile(`(?:^port|[a-z_.]Port|[._]port)s?(?:\.\w+)?$`), regexp.MustCompile(`^[1-9]\d{1,4}$`), wordCharacters + "./", wordCharacters + ".%"}
	pathLiteral   = &literalKind{regexp.MustCompile(``), regexp.MustCompile(`^/[\w./-]{2,}\w$`), wordCharacters + "./}", wordCharacters + "."}
	domainLiteral = &literalKind{regexp.MustCompile(`(?i)domain$`), regexp.MustCompile(`^[a-z][\w-]*(?:\.[\w-]+)+$`), wordCharacters, wordCharacters}
	nameLiteral   = &literalKind{regexp.MustCompile(`(?i)(?:name|user|database|key)$`), regexp.MustCompile(`^[A-Za-z][\w.-]{3,}$`), wordCharacters + "./$", wordCharacters + "./"}
)

// A changedLiteral is a setting of one of those kinds that has left its default.
type changedLiteral struct {
	*literalKind
	path     fieldpath.Path
	old, now string
}

func changeOf(p *lint.Pass, s setting) (changedLiteral, bool) {
	standard, _ := defaultOf(p.Release, s.path)
	if _, isSwitch := standard.(bool); standard == nil || isSwitch || shapeOf(standard) != "" || shapeOf(s.data) != "" {
		return changedLiteral{}, false
	}
	c := changedLiteral{path: s.path, old: engine.Summary(standard), now: engine.Summary(s.data)}
	for _, c.literalKind = range []*literalKind{portLiteral, pathLiteral, domainLiteral, nameLiteral} {
		if c.old != c.now && c.value.MatchString(c.old) && c.value.MatchString(strings.TrimSuffix(c.now, "/")) && c.key.MatchString(s.path.String()) {
			return c, true
		}
	}
	return c, false
}

// occurrences lists the offsets at which a word stands by itself in a text, outside comments.
func (k *literalKind) occurrences(text, word string) (offsets []int) {
	for end := 0; ; {
		i := strings.Index(text[end:], word)
		if i < 0 {
			return offsets
		}
		start := end + i
		end = start + len(word)
		isComment := strings.HasPrefix(strings.TrimLeft(text[strings.LastIndexByte(text[:start], '\n')+1:start], " "), "#")
		if !isComment && (start == 0 || !strings.Contains(k.before, text[start-1:start])) && (end == len(text) || !strings.Contains(k.after, text[end:end+1])) {
			offsets = append(offsets, start)
		}
	}
}

// checkStaleLiterals makes a candidate of each setting whose old and new values are both in the output.
func checkStaleLiterals(p *lint.Pass) {
	for _, s := range settings.Of(p) {
		c, isChanged := changeOf(p, s)
		inTemplate := func(t *engine.Template) bool { return len(c.occurrences(t.File.Text, c.old)) > 0 }
		if isChanged && len(c.objectsWith(p, c.old)) > 0 && len(c.objectsWith(p, c.now)) > 0 && slices.ContainsFunc(p.Rendered.Templates, inTemplate) {
			p.Report(lint.Finding{Tentative: true, At: lint.Target{Path: s.path}})
		}
	}
}

func (c changedLiteral) objectsWith(p *lint.Pass, word string) []lint.CaseObject {
	return slices.DeleteFunc(slices.Clone(p.Objects()), func(o lint.CaseObject) bool {
		return o.Kind == "CustomResourceDefinition" || len(c.occurrences(o.Document.File.Text, word)) == 0
	})
}

// sitesOf needs the source maps of the objects.
func (c changedLiteral) sitesOf(p *lint.Pass, objects []lint.CaseObject, word string) (sites []site) {
	for _, o := range objects {
		d := p.Documents[o.DocumentIndex]
		for _, offset := range c.occurrences(d.File.Text, word) {
			if path := d.PathAt(offset); len(path) > len(o.Path) && path.HasPrefix(o.Path) {
				before := d.File.Text[strings.LastIndexByte(d.File.Text[:offset], '\n')+1 : offset]
				sites = append(sites, site{o, path[len(o.Path):], d.Origin(offset), before, d.File.Text[offset:]})
			}
		}
	}
	return sites
}

func confirmStaleLiteral(p *lint.TracedPass, candidate lint.Finding) bool {
	data, _ := candidate.At.Path.Get(p.Release.Supplied)
	c, _ := changeOf(p.Pass, setting{candidate.At.Path, data})
	withOld, withNew := c.objectsWith(p.Pass, c.old), c.objectsWith(p.Pass, c.now)
	var outputs []*engine.Output
	for _, o := range slices.Concat(withOld, withNew) {
		outputs = append(outputs, p.Documents[o.DocumentIndex].Output)
	}
	if !traceOutputs(p, candidate.Rule, outputs...) {
		return false
	}
	applied := slices.DeleteFunc(c.sitesOf(p.Pass, withNew, c.now), func(s site) bool {
		return !slices.ContainsFunc(p.Release.Sources(s.origin.Value), c.path.Equal) || s.onlyFollows()
	})
	for _, literal := range c.sitesOf(p.Pass, withOld, c.old) {
		if !literal.isWrittenAs(c.old) {
			continue
		}
		i := slices.IndexFunc(applied, func(s site) bool { return c.mustAgree(p.Pass, s, literal) })
		if i < 0 {
			continue
		}
		f := p.Report(lint.Finding{
			At:      lint.Target{Object: literal.object.Object.Object, Path: literal.path, Place: literal.origin.At},
			Cause:   lint.Cause{TemplateText: true, Value: c.path},
			Message: fmt.Sprintf("%s keeps %s, the default of %s, although that setting is changed, in %s", literal.path, c.old, c.path, literal.object),
			Hint:    fmt.Sprintf("Print %s here too.", c.path),
		})
		if applied[i].object.Kind == "Service" && applied[i].path.Last().Key == "port" && literal.host() == "" {
			f.Hint = "The Service has no targetPort, so it now sends to a port where nothing listens. Give it one."
		}
		f.Relate(applied[i].origin.At, "the setting is used here")
		relateSetting(p.Pass, f, c.path)
	}
	return false
}

// mustAgree reports whether a literal stands for the same thing as a setting's value does at another site.
func (c changedLiteral) mustAgree(p *lint.Pass, applied, literal site) bool {
	if host := literal.host(); c.literalKind == portLiteral && host != "" {
		name, _, _ := strings.Cut(host, ".")
		return applied.object.Kind == "Service" && applied.path.Last().Key == "port" && applied.object.Name == name
	}
	sameWorkload := slices.ContainsFunc(workloadsOf(p, applied.object), func(o lint.CaseObject) bool { return slices.Contains(workloadsOf(p, literal.object), o) })
	switch {
	case c.literalKind == domainLiteral:
		return strings.HasSuffix(literal.before, ".svc.")
	case c.literalKind == nameLiteral:
		return literal.refersLike(applied) && findObject(p, literal.referredKind(), p.NamespaceOf(literal.object.Object.Object), c.old) == nil ||
			sameWorkload && literal.isOptionFor(c.path.Last().Key)
	case !sameWorkload || len(workloadsOf(p, applied.object)) > 1 && c.hasTwin(p):
		return false
	case c.literalKind == pathLiteral && (literal.hasOwnMount(p, c.old, applied) || literal.isURLPath() && applied.path.Last().Key == "mountPath"):
		return false
	}
	return !literal.isOutside() && (!applied.isOutside() || literal.propagates(applied))
}

// hasTwin reports whether another component has a setting of the same name that is still at the same default. Behind
// a ConfigMap that both use, a literal may be that one's.
func (c changedLiteral) hasTwin(p *lint.Pass) bool {
	defaults := defaultsAbove(p, c.path)
	return slices.ContainsFunc(pathsByKey.Of(p, defaults.Layer)[c.path.Last().Key], func(path fieldpath.Path) bool {
		value := p.Release.Value(defaults.Prefix.Join(path...))
		return value != nil && engine.Summary(value) == c.old
	})
}
