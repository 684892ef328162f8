package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// MissingPort is for a port that leads nowhere.
var MissingPort = &lint.Rule{
	ID: "missing-port", Severity: result.Warning,
	Summary: "A port is named that its target does not have",
	Doc:     "This covers a Service's targetPort, a probe, an Ingress or webhook backend, and a monitor's endpoint. Traffic goes nowhere, and nothing reports it.",
	Example: example("missing-port"),
	Object:  checkProbePorts,
	Needs:   lint.NeedsObjects,
	Release: func(p *lint.Pass) {
		checkBackendPorts(p)
		checkSelectedPorts(p)
	},
}

// checkProbePorts finds a probe that names a port which its own container lacks.
func checkProbePorts(p *lint.ObjectPass) {
	for _, container := range structs.Of(p.Object)["Container"] {
		names := fieldOfEach(manifest.List(container.fields, "ports"), "name")
		for _, probe := range []string{"livenessProbe", "readinessProbe", "startupProbe"} {
			for _, handler := range []string{"httpGet", "tcpSocket"} {
				path := container.path.Key(probe, handler, "port")
				if name, ok := p.Value(path).(string); ok && !slices.Contains(names, name) && !refusalsOnCreation.Of(p.Object).rejectAbove(path) {
					p.Report(path, fmt.Sprintf("names the port %q, which the container does not have,", name),
						choices("The probe can never succeed. The container has", names, "The probe can never succeed. The container names no port."))
				}
			}
		}
	}
}

// checkBackendPorts finds an Ingress or a webhook that names a port which its Service lacks.
func checkBackendPorts(p *lint.Pass) {
	for _, r := range resolvedReferences.Of(p) {
		if r.target == nil || r.kind != "Service" {
			continue
		}
		wanted := r.part
		if shapeOf(r.part) != "" {
			wanted = cmp.Or(manifest.Get(r.part, "name"), manifest.Get(r.part, "number"))
		}
		ports := manifest.List(r.target.Data, "spec", "ports")
		r.requirePart(p, "port", wanted, slices.Concat(fieldOfEach(ports, "name"), fieldOfEach(ports, "port")))
	}
}

// checkSelectedPorts finds a Service or a monitor that names a port which nothing that it selects has.
func checkSelectedPorts(p *lint.Pass) {
	for _, s := range selections.Of(p) {
		if len(s.matched) == 0 {
			continue
		}
		var have []string
		for _, m := range s.matched {
			have = append(have, m.ports...)
		}
		kind := selectingKinds[s.owner.Kind]
		for n, port := range manifest.List(s.owner.Data, "spec", kind.ports) {
			path := fieldpath.Keys("spec", kind.ports).Index(n).Key(kind.port)
			name := manifest.Text(port, kind.port)
			if name != "" && !slices.Contains(have, name) && !refusalsOnCreation.Of(s.owner.Object).rejectAbove(path) {
				first := s.matched[0].owner.String()
				p.ReportField(s.owner, path, fmt.Sprintf("names the port %q, which no selected %s has,", name, kind.target), choices(first+" has", have, first+" names no port."))
			}
		}
	}
}
