package assert

import (
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// StoresSecretData reports whether an assertion may store a piece of a Secret's data. Unlike a whole object,
// such a snapshot does not say what it is of.
func (r *Render) StoresSecretData(a *Assertion) bool {
	path := strings.ReplaceAll(strings.ToLower(a.claim.path.text), "metadata", "")
	return a.UsesSnapshot() && (strings.Contains(path, "data") || strings.Contains(path, "*")) && slices.ContainsFunc(r.Templates, func(t Template) bool {
		return slices.ContainsFunc(t.Documents, func(d Document) bool { return manifest.Text(d.data, "kind") == "Secret" })
	})
}
