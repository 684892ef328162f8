package rules

import (
	"cmp"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// The rules for Go's own notation in the output.
var (
	FormatLeak = &Rule{
		ID: "format-leak", Severity: result.Error,
		Summary: "Go's own notation for a value ends up in the output",
		Doc: "This covers %!s(<nil>), map[…], [a b], <nil> and 1e+06, also inside config files, base64 data and generated certificates. " +
			"The template must really have formatted such a value, so the same text in a script or a dashboard is left alone.",
	}
	SwallowedError = &Rule{
		ID: "swallowed-error", Severity: result.Error,
		Summary: "fromYaml or fromJson fails, and the template goes on",
		Doc:     "These functions hand their error back as data, so what the text held is lost and the message may end up in an object. A template that looks at .Error is left alone.",
	}
)

// A text is a string in an object or, where that is base64 or a certificate, what is inside it.
type text struct {
	path   fieldpath.Path
	text   string
	inside string // "", or words such as ", once decoded,"
}

func textsOf(o *manifest.Object) []text {
	var texts []text
	fieldpath.Walk(o.Data, func(path fieldpath.Path, value any) bool {
		if key := path.Last().Key; strings.ContainsAny(key, "<[%") {
			texts = append(texts, text{path: slices.Clone(path), text: key})
		}
		content, _ := value.(string)
		if content == "" {
			return path.Last().Key != "openAPIV3Schema"
		}
		t := text{path: slices.Clone(path), text: content}
		if o.Kind == "Secret" && path[0].Key == "data" || path[0].Key == "binaryData" || path.Last().Key == "caBundle" {
			if decoded, err := base64.StdEncoding.DecodeString(content); err == nil {
				t.text, t.inside = string(decoded), ", once decoded,"
			}
		}
		if strings.HasPrefix(t.text, "-----BEGIN CERTIFICATE") {
			if names := certificateNames(t.text); names != "" {
				t.text, t.inside = names, " in the certificate's names"
			}
		}
		texts = append(texts, t)
		return true
	})
	slices.SortStableFunc(texts, func(a, b text) int {
		return slices.CompareFunc(a.path, b.path, func(a, b fieldpath.Step) int { return cmp.Or(strings.Compare(a.Key, b.Key), a.Index-b.Index) })
	})
	return texts
}

func certificateNames(text string) string {
	block, _ := pem.Decode([]byte(text))
	if block == nil {
		return ""
	}
	certificate, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		return ""
	}
	return strings.Join(append(certificate.DNSNames, certificate.Subject.CommonName), "\n")
}

var badFormat = regexp.MustCompile(`%!(?:\w?\([^()]*\)|\w?\(.*)`)

var leakHints = map[engine.EventKind]string{
	engine.BadFormat: "printf's verbs do not fit its arguments. Check that each value is set, and use %v or toString for numbers.",
	engine.GoMap:     "A map is printed as it is. Pipe it through toYaml or toJson.",
	engine.GoList:    "A list is printed as it is, with no commas. Pipe it through toYaml, toJson or join.",
	engine.GoNil:     "A value that is not set is turned into text. Give it a default, or test it first.",
	engine.GoFloat:   "Numbers in a values file are floats, and large ones print with an exponent. Pipe it through int64.",
}

// checkLeaks looks in the output for the text of each suspicious thing that a template did.
func checkLeaks(p *releasePass) {
	type leak struct {
		object     *manifest.Object
		path, text string
	}
	seen := map[leak]bool{}
	for _, event := range p.Rendered.Events {
		if leakHints[event.Kind] == "" {
			continue
		}
		needle := event.Text
		if event.Kind == engine.BadFormat {
			needle = badFormat.FindString(needle)
		}
		for i, d := range p.Documents {
			if d.Output.Template.Name != event.Output || needle == "" {
				continue
			}
			for _, o := range d.Objects {
				for _, t := range p.objectPass(o).texts() {
					if !holdsLeak(t, event, needle) {
						continue
					}
					if key := (leak{o, t.path.String(), needle}); !seen[key] {
						seen[key] = true
						p.add(i, leakFinding(o, t, event, needle))
					}
				}
			}
		}
	}
}

func holdsLeak(t text, event engine.Event, needle string) bool {
	// Printed bare, [a b] is a list to YAML, with one item.
	return strings.Contains(t.text, needle) ||
		event.Kind == engine.GoList && t.path.Last().IsIndex && t.text == needle[1:len(needle)-1]
}

func leakFinding(o *manifest.Object, t text, event engine.Event, needle string) Finding {
	return Finding{
		Rule: FormatLeak, Object: o, Path: t.path, Hint: leakHints[event.Kind],
		Message: fmt.Sprintf("%s%s holds %s in %s", t.path, t.inside, shorten(needle), o),
		Refine: func(f *Finding, site Site) bool {
			at := event.At
			if t.inside == "" {
				origin, printed := site.printedNear(needle, strings.Count(t.text, needle))
				if !printed {
					return false
				}
				// Many templates compare with <nil>, so only the source map knows which one printed it.
				if event.Kind == engine.GoNil {
					at = origin.At
				}
				site.relateOrigins(f, origin, origin)
			}
			at, f.At, f.moved = f.At, at, true
			f.Related = slices.DeleteFunc(f.Related, func(r Related) bool { return r.At.File == f.At.File && r.At.Line() == f.At.Line() })
			f.relate(at, "it ends up here")
			return true
		},
	}
}

// printedNear finds, among the next copies of a text from the site on, one that is not literal template text.
// If quoting has changed the text beyond recognition, it trusts the site itself.
func (s Site) printedNear(needle string, copies int) (engine.Origin, bool) {
	start := s.File.At(source.Place{File: s.File, Offset: s.Offset}.Line(), 1).Offset
	for range max(copies, 1) {
		next := strings.Index(s.File.Text[start:], needle)
		if next < 0 {
			return s.Origin(s.Offset), true
		}
		if origin := s.Origin(start + next); !origin.Literal {
			return origin, true
		}
		start += next + len(needle)
	}
	return engine.Origin{}, false
}

// checkPlainLeaks is for manifests whose generator is out of sight. Only printf's complaints are sure there.
func checkPlainLeaks(p *releasePass) {
	for i, d := range p.Documents {
		for _, o := range d.Objects {
			for _, t := range p.objectPass(o).texts() {
				if needle := badFormat.FindString(t.text); needle != "" {
					p.add(i, Finding{
						Rule: FormatLeak, Object: o, Path: t.path, Hint: leakHints[engine.BadFormat],
						Message: fmt.Sprintf("%s%s holds %s in %s", t.path, t.inside, shorten(needle), o),
					})
				}
			}
		}
	}
}

func checkSwallowedErrors(p *releasePass) {
	for _, event := range p.Rendered.Events {
		if event.Kind != engine.SwallowedError {
			continue
		}
		f := Finding{
			Rule: SwallowedError, Severity: result.Warning, At: event.At,
			Message: "the text given here does not decode, and the template goes on without it: " + event.Text,
			Hint:    "fromYaml and fromJson take a map, and their Array forms a list. On failure they return the error as data.",
		}
		for _, d := range p.Documents {
			for _, o := range d.Objects {
				if d.Output.Template.Name == event.Output && slices.ContainsFunc(p.objectPass(o).texts(), func(t text) bool {
					return strings.Contains(strings.Join(strings.Fields(t.text), " "), strings.Join(strings.Fields(event.Text), " "))
				}) {
					f.Severity, f.Object = result.Error, o
				}
			}
		}
		p.findings = append(p.findings, f)
	}
}
