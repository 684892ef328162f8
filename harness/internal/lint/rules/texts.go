package rules

import (
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/lint"
)

// A text is a string in an object or, where that is base64 or a certificate, what is inside it.
type text struct {
	path   fieldpath.Path
	text   string
	inside string // "", or words such as ", once decoded,"
}

// texts are all those of an object, in the order of their paths.
var texts = lint.NewObjectFact(func(o *lint.Object) (found []text) {
	fieldpath.Walk(o.Data, func(path fieldpath.Path, value any) bool {
		if key := path.Last().Key; strings.ContainsAny(key, "<[%") {
			found = append(found, text{path: slices.Clone(path), text: key})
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
		found = append(found, t)
		return true
	})
	slices.SortStableFunc(found, func(a, b text) int { return comparePaths(a.path, b.path) })
	return found
})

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
