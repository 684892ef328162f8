package rules

import (
	"fmt"
	"net"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/action"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// NodePortTaken is for two Services that ask for one port of the nodes.
var NodePortTaken = &lint.Rule{
	ID: "node-port-taken", Severity: result.Error,
	Summary: "A Service asks for a node port that another Service of the release holds",
	Doc: "A node port belongs to one Service in the whole cluster, whatever its protocol. So does a clusterIP. " +
		"In an upgrade, Helm creates the new Services before it deletes the old, so a renamed Service cannot keep its port.",
	Example: example("node-port-taken"),
	Needs:   lint.NeedsRender,
	Release: checkNodePorts,
}

func checkNodePorts(p *lint.Pass) {
	for _, step := range p.History().Steps {
		r := step.Resource
		if step.Verb != action.Create && step.Verb != action.Update {
			continue
		}
		for _, wanted := range allocationsOf(r.Object) {
			for other := range step.Objects() {
				held := allocationsOf(other.Object)
				i := slices.IndexFunc(held, func(each allocation) bool { return each.what == wanted.what })
				if i < 0 || other.ID == r.ID {
					continue
				}
				f := p.ReportField(p.Resource(r), wanted.path, fmt.Sprintf("asks for %s, which %s holds,", wanted.what, other),
					"Helm changes or deletes that Service only afterwards. Keep the old name, or move it in two releases.")
				if other.Release == r.Release {
					f.Hint = "Give each Service its own, or let the cluster choose."
					f.RelateField(targetIn(other, held[i].path), "%s asks for it here", other)
				}
				stopsAt(f, step)
				break
			}
		}
	}
}

// An allocation is something that only one Service can have, such as "the node port 30080".
type allocation struct {
	what string
	path fieldpath.Path
}

func allocationsOf(o *manifest.Object) (all []allocation) {
	if o.Kind != "Service" || o.APIVersion != "v1" {
		return nil
	}
	serviceType := o.Text("spec", "type")
	add := func(path fieldpath.Path) {
		value, _ := path.Get(o.Data)
		number, _ := manifest.Int(value)
		port := allocation{fmt.Sprint("the node port ", number), path}
		if number > 0 && !slices.ContainsFunc(all, func(each allocation) bool { return each.what == port.what }) {
			all = append(all, port)
		}
	}
	if serviceType == "NodePort" || serviceType == "LoadBalancer" {
		for i := range manifest.List(o.Data, "spec", "ports") {
			add(fieldpath.Keys("spec", "ports").Index(i).Key("nodePort"))
		}
	}
	if serviceType == "LoadBalancer" && o.Text("spec", "externalTrafficPolicy") == "Local" {
		add(fieldpath.Keys("spec", "healthCheckNodePort"))
	}
	if address := o.Text("spec", "clusterIP"); net.ParseIP(address) != nil {
		all = append(all, allocation{"the address " + address, fieldpath.Keys("spec", "clusterIP")})
	}
	return all
}
