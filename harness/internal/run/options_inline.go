package run

import (
	"fmt"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// inlineValues reads the values that a Go program gives as text or as a map, each as if it were a file.
func (o Options) inlineValues() (layers []*values.Layer, err error) {
	if o.ValuesYAML != "" {
		layers = append(layers, values.Parse(&source.File{Path: "Options.ValuesYAML", Text: withoutMargin(o.ValuesYAML)}))
	}
	if len(o.ValuesMap) > 0 {
		text, err := yaml.Marshal(o.ValuesMap)
		if err != nil {
			return nil, fmt.Errorf("Options.ValuesMap: %w", err)
		}
		layers = append(layers, values.Parse(&source.File{Path: "Options.ValuesMap", Text: string(text)}))
	}
	return layers, nil
}

// withoutMargin takes from each line the tabs that the first one with text starts with.
func withoutMargin(text string) string {
	tabs := func(line string) int { return len(line) - len(strings.TrimLeft(line, "\t")) }
	margin := 0
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) != "" {
			margin = tabs(line)
			break
		}
	}
	var cut strings.Builder
	for line := range strings.Lines(text) {
		cut.WriteString(line[min(margin, tabs(line)):])
	}
	return cut.String()
}
