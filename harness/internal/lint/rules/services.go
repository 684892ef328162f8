package rules

import (
	"fmt"

	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// servicePorts lists some fields, such as the name, of each of a Service's ports.
func servicePorts(service *lint.Object, fields ...string) (found []string) {
	for _, field := range fields {
		found = append(found, fieldOfEach(manifest.List(service.Data, "spec", "ports"), field)...)
	}
	return found
}

// targetPorts lists the ports to which a Service sends its traffic.
func targetPorts(service lint.CaseObject) (names, numbers []string) {
	for _, port := range manifest.List(service.Data, "spec", "ports") {
		if name := manifest.Text(port, "targetPort"); name != "" {
			names = append(names, name)
		} else if number, isSet := manifest.Int(port, "targetPort"); isSet && number != 0 {
			numbers = append(numbers, fmt.Sprint(number))
		} else {
			numbers = append(numbers, fmt.Sprint(manifest.Get(port, "port")))
		}
	}
	return names, numbers
}

func isHeadless(service *lint.Object) bool { return service.Text("spec", "clusterIP") == "None" }
