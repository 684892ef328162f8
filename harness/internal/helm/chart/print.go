package chart

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// PrintOptions are the flags of `helm template` that choose what it prints.
type PrintOptions struct {
	ShowOnly           []string
	CRDs               []CRDFile
	SkipTests, NoHooks bool
}

type printed struct{ name, text string }

// Print returns what `helm template` prints.
func (r *Rendered) Print(options PrintOptions) (string, error) {
	var ordinary, hooks []printed
	for _, crd := range options.CRDs {
		ordinary = append(ordinary, printed{crd.Name, crd.File.Text + "\n"})
	}
	for _, d := range r.Documents {
		isTest := slices.Contains(d.Hooks, "test") || slices.Contains(d.Hooks, "test-success")
		if d.Hooks == nil {
			ordinary = append(ordinary, printed{d.Output.Template.Name, d.File.Text})
		} else if !options.NoHooks && (!isTest || !options.SkipTests) {
			hooks = append(hooks, printed{d.Output.Template.Name, d.File.Text})
		}
	}
	join := func(documents []printed) string {
		var text strings.Builder
		for _, d := range documents {
			fmt.Fprintf(&text, "---\n# Source: %s\n%s", d.name, d.text)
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
