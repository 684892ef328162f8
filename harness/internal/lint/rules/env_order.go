package rules

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// EnvOrder is for a reference that the kubelet leaves as it is.
var EnvOrder = &lint.Rule{
	ID: "env-order", Severity: result.Warning,
	Summary: "An env value uses $(VAR) before VAR is defined",
	Doc:     "The kubelet expands only the variables that stand earlier in the list, so the container sees the text $(VAR). A variable that the list does not define at all is left alone, and so is $$(VAR).",
	Example: example("env-order"),
	Object:  checkEnvOrder,
}

// envReference also matches the escape $$, so that what follows it is not taken for a reference.
var envReference = regexp.MustCompile(`\$\$|\$\(([^)]+)\)`)

func checkEnvOrder(p *lint.ObjectPass) {
	for _, container := range structs.Of(p.Object)["Container"] {
		variables := container.items("env")
		for i, variable := range variables {
			for _, match := range envReference.FindAllStringSubmatch(manifest.Text(variable.fields, "value"), -1) {
				first := slices.IndexFunc(variables, func(other part) bool { return other.fields["name"] == match[1] })
				if match[1] != "" && first > i {
					p.Report(variable.path.Key("value"), fmt.Sprintf("uses %s before it is defined", match[0]),
						fmt.Sprintf("The text stays as it is. Put %s above %s.", match[1], manifest.Text(variable.fields, "name")))
					break
				}
			}
		}
	}
}
