package run

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/diff"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/rules"
	"github.com/chartrig/chartrig/harness/internal/values"
)

// Reports go to logs and pull requests, so they say that a Secret's value changed and not what it is.

var secretField = regexp.MustCompile(`^(?:items\[[^\]]*\]\.)?(?:data|stringData)\b`)

// hideChange returns a change's two sides, with the values of Secrets replaced.
func hideChange(change diff.Change) (before, after any) {
	inSecret := strings.HasPrefix(change.Object, "Secret/") ||
		change.Document != nil && slices.ContainsFunc(change.Document.Objects, func(o *manifest.Object) bool { return o.Kind == "Secret" })
	side := func(data any, mask string) any {
		if inSecret && secretField.MatchString(change.Label) {
			return hide(data, mask)
		}
		if !strings.HasPrefix(change.Label, "items") {
			return data
		}
		// A List may gain or lose whole Secrets.
		data = values.Copy(data)
		fieldpath.Walk(data, func(_ fieldpath.Path, part any) bool {
			for _, key := range []string{"data", "stringData"} {
				if manifest.Text(part, "kind") == "Secret" && manifest.Get(part, key) != nil {
					manifest.Map(part)[key] = hide(manifest.Get(part, key), mask)
				}
			}
			return true
		})
		return data
	}
	return side(change.Before, "(old value hidden)"), side(change.After, "(new value hidden)")
}

func hide(data any, mask string) any {
	table, isMap := data.(map[string]any)
	if !isMap {
		if data == nil || data == "" {
			return data
		}
		return mask
	}
	hidden := map[string]any{}
	for key, value := range table {
		hidden[key] = hide(value, mask)
	}
	return hidden
}

// hideFinding takes the value at fault out of a finding in a Secret's data. A very short one is left,
// since it would also match the words around it.
func hideFinding(f rules.Finding, published *result.Finding) {
	const shortest = 4
	if f.Object == nil || f.Object.Kind != "Secret" || len(f.Path) < 2 || !secretField.MatchString(published.Path) {
		return
	}
	data, _ := f.Path.Get(f.Object.Data)
	if value := fmt.Sprint(data); data != nil && len(value) >= shortest && !strings.Contains(published.Path+published.Object, value) {
		for _, text := range []*string{&published.Message, &published.Hint, &published.Source} {
			*text = strings.ReplaceAll(*text, value, "(hidden)")
		}
	}
}
