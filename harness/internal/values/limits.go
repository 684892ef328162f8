package values

import (
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"

	"github.com/chartrig/chartrig/harness/internal/source"
)

// CheckAliases refuses a file whose aliases would expand beyond the limits when the SDK reads it: its first
// document or, as Helm 4 does with values, all of them.
func CheckAliases(file *source.File, allDocuments bool) error {
	if allDocuments && strings.Contains(file.Text, "\n---") {
		roots, err := documents(file)
		if err != nil && strings.Contains(file.Text, "*") {
			return file.YAMLError(err)
		}
		together := &yamlv3.Node{Kind: yamlv3.DocumentNode}
		for _, root := range roots {
			together.Content = append(together.Content, root.Content...)
		}
		return file.CheckLimits(together)
	}
	return CheckDepth(file, nil)
}

// CheckDepth refuses a file whose data, as the SDK has read it, is nested beyond the limit.
func CheckDepth(file *source.File, data map[string]any) error {
	if _, err := file.Data(func([]byte) (any, error) { return data, nil }); err != nil {
		return err
	}
	return nil
}
