package chart

import (
	"cmp"
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/source"
)

// An ExternalReference is the first place at which a values schema names another document.
type ExternalReference struct {
	At source.Place
	// Target is the document as it is written there, with no fragment.
	Target string
}

// reference matches a keyword that names a document, and captures the JSON text of that name.
var reference = regexp.MustCompile(`("\$(?:ref|dynamicRef|recursiveRef|schema)"\s*:\s*")((?:[^"\\#]|\\.)+)(?:[^"\\]|\\.)*"`)

// ExternalReferences lists the documents that Helm has to load for a values schema. The compiler decides which
// those are, since it knows which references are in use and which stay within the file.
func ExternalReferences(file *source.File) (found []ExternalReference) {
	var written []ExternalReference
	for _, match := range reference.FindAllStringSubmatchIndex(file.Text, -1) {
		target := file.Text[match[4]:match[5]]
		_ = json.Unmarshal([]byte(`"`+target+`"`), &target) // else the file does not compile
		written = append(written, ExternalReference{source.Place{File: file, Offset: match[0]}, target})
	}
	if !slices.ContainsFunc(written, func(r ExternalReference) bool { return !metaschema.MatchString(r.Target) }) {
		return nil
	}
	asked := recordingLoader{}
	if _, err := compile(file, file.Text, asked); err != nil {
		// The compiler stops at a fragment that the empty document lacks. Without fragments it goes on to the next.
		_, _ = compile(file, reference.ReplaceAllString(file.Text, `$1$2"`), asked) // a render reports what is broken
	}
	for url := range asked {
		first := slices.IndexFunc(written, func(r ExternalReference) bool { return r.Target == url })
		if first < 0 {
			first = slices.IndexFunc(written, func(r ExternalReference) bool { return strings.HasSuffix(url, path.Clean("/"+r.Target)) })
		}
		if first < 0 {
			found = append(found, ExternalReference{file.Whole(), url})
		} else {
			found = append(found, written[first])
		}
	}
	slices.SortFunc(found, func(a, b ExternalReference) int {
		return cmp.Or(a.At.Offset-b.At.Offset, strings.Compare(a.Target, b.Target))
	})
	return found
}

// metaschema matches the drafts that the compiler has built in.
var metaschema = regexp.MustCompile(`^https?://json-schema\.org/(?:draft-0[467]/|draft/(?:2019-09|2020-12)/)?schema$`)

// A recordingLoader holds the URLs that it is asked for, and answers each with a schema that allows everything.
type recordingLoader map[string]bool

func (l recordingLoader) Load(url string) (any, error) {
	if !strings.HasPrefix(url, "urn:") {
		l[url] = true
	}
	return map[string]any{}, nil
}

// CanStandIn reports whether a user may name a copy for a reference. One for a file serves only that very URL.
func CanStandIn(url string) bool { return IsSchemaURL(url) || strings.HasPrefix(url, "file://") }
