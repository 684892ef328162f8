package release

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/sdk"
)

// PrintOptions are the flags of `helm template` that choose what it prints.
type PrintOptions struct {
	ShowOnly           []string
	CRDs               []chart.CRDFile
	SkipTests, NoHooks bool
}

// Print returns what `helm template` prints.
func (r *Rendered) Print(options PrintOptions) (string, error) {
	var ordinary, hooks []sdk.Manifest
	for _, crd := range options.CRDs {
		ordinary = append(ordinary, sdk.Manifest{Name: crd.Name, Text: crd.File.Text + "\n"})
	}
	for _, d := range r.Documents {
		isTest := slices.Contains(d.Hooks, "test") || slices.Contains(d.Hooks, "test-success")
		if d.Hooks == nil {
			ordinary = append(ordinary, sdk.Manifest{Name: d.Output.Template.Name, Text: d.File.Text})
		} else if !options.NoHooks && (!isTest || !options.SkipTests) {
			hooks = append(hooks, sdk.Manifest{Name: d.Output.Template.Name, Text: d.File.Text})
		}
	}
	join := func(documents []sdk.Manifest) string {
		var text strings.Builder
		for _, d := range documents {
			fmt.Fprintf(&text, "---\n# Source: %s\n%s", d.Name, d.Text)
		}
		return text.String()
	}
	whole := strings.TrimSpace(join(ordinary)) + "\n" + join(hooks)
	if len(options.ShowOnly) == 0 {
		return whole, nil
	}
	var chosen strings.Builder
	for _, pattern := range options.ShowOnly {
		before := chosen.Len()
		for _, part := range splitLikeHelm(whole, r.helm4) {
			first, _, _ := strings.Cut(part.Text, "\n")
			_, name, _ := strings.Cut(first, "/")
			if matches, _ := path.Match(filepath.ToSlash(pattern), name); matches && strings.HasPrefix(first, "# Source: ") {
				fmt.Fprintf(&chosen, "---\n%s\n", part.Text)
			}
		}
		if chosen.Len() == before {
			return "", fmt.Errorf("no template that matches %q printed anything", pattern)
		}
	}
	return chosen.String(), nil
}
