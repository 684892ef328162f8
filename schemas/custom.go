package schemas

import (
	"embed"
	"strings"
)

//go:generate go run -C internal/crds . ../../custom

//go:embed custom/*/*.json
var customFiles embed.FS

// CustomGroups lists the API groups that Custom has kinds of.
func CustomGroups() (groups []string) {
	entries, _ := customFiles.ReadDir("custom") // it is embedded
	for _, entry := range entries {
		groups = append(groups, entry.Name())
	}
	return groups
}

// CustomKinds lists the kinds of an API group, such as "cert-manager.io", that Custom has.
func CustomKinds(group string) (kinds []string) {
	entries, _ := customFiles.ReadDir("custom/" + group) // most groups have none
	for _, entry := range entries {
		if kind, isFile := strings.CutSuffix(entry.Name(), ".json"); isFile {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// Custom returns a JSON document for a common custom kind. Its "spec" is that of a CRD with no descriptions, and its
// "source" names the project and the release whose Go types it was made from. The error wraps fs.ErrNotExist for any
// other kind.
func Custom(group, kind string) ([]byte, error) {
	return customFiles.ReadFile("custom/" + group + "/" + kind + ".json")
}
