package values

import (
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"

	"github.com/chartrig/chartrig/harness/internal/source"
)

// CheckAliases refuses a file that the SDK must not be handed, since its aliases expand beyond the limits: those of
// its first document or, if Helm 4 reads it as values, of all.
func CheckAliases(file *source.File, asHelm4Values bool) error {
	if asHelm4Values && file.UTF16 {
		return source.Errorf(file.Whole(), "Helm 4 cannot read a values file in UTF-16; save it as UTF-8")
	}
	if asHelm4Values && strings.Contains(file.Text, "\n---") {
		roots, err := file.Documents()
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
