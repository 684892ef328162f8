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
	Doc:     "This covers a Service's targetPort, a probe, an Ingress or webhook backend, and a monitor's port or targetPort. Traffic goes nowhere, and nothing reports it.",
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
		r.requirePart(p, "port", wanted, servicePorts(r.target.Object, "name", "port"))
	}
}

// checkSelectedPorts finds a Service or a monitor that names a port which nothing that it selects has.
func checkSelectedPorts(p *lint.Pass) {
	for _, s := range selections.Of(p) {
		kind := selectingKinds[s.owner.Kind]
		if len(s.matched) == 0 || s.isWide && !namesRelease(p, s.selector) {
			continue
		}
		for _, port := range (part{fieldpath.Keys("spec"), manifest.Map(s.owner.Data, "spec")}).items(kind.ports) {
			if name := manifest.Text(port.fields, kind.portName); name != "" {
				requirePort(p, s.owner, port.path.Key(kind.portName), kind.target, s.matched, func(m selectable) []string { return m.ports })
				continue // a monitor reads no other field then
			}
			for _, field := range kind.containerPorts {
				if port.fields[field] != nil && port.fields[field] != "" {
					requirePort(p, s.owner, port.path.Key(field), "pod", podsBehind(p, s.matched), func(m selectable) []string { return slices.Concat(m.ports, m.numbers) })
				}
			}
		}
	}
}

// podsBehind replaces Services with the pods that they select. It gives none if some Service's are out of sight.
func podsBehind(p *lint.Pass, targets []selectable) (found []selectable) {
	for _, target := range targets {
		behind := []selectable{target}
		if target.owner.Kind == "Service" {
			behind = selectedBy(p, target.owner.Object)
		}
		if len(behind) == 0 {
			return nil
		}
		found = append(found, behind...)
	}
	return found
}

func requirePort(p *lint.Pass, o lint.CaseObject, path fieldpath.Path, noun string, targets []selectable, portsOf func(selectable) []string) {
	var have []string
	for _, target := range targets {
		have = append(have, portsOf(target)...)
	}
	wanted := o.Value(path)
	if len(targets) > 0 && !slices.Contains(have, fmt.Sprint(wanted)) && !refusalsOnCreation.Of(o.Object).rejectAbove(path) {
		first := targets[0].owner.String()
		p.ReportField(o, path, fmt.Sprintf("names the port %s, which no selected %s has,", show(wanted), noun), choices(first+" has", have, first+" names no port."))
	}
}
