package rules

import (
	"fmt"
	"strconv"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// LongName is for a name that is valid, while what a controller makes of it is not.
var LongName = &lint.Rule{
	ID: "long-name", Severity: result.Warning,
	Summary: "A workload's name is too long for the labels or hostnames of its pods",
	Doc: "The server stores the workload, and no pod of it runs. A StatefulSet's name may have 52 characters, since each pod gets a label with the name and a hash of up to ten more. " +
		"With setHostnameAsFQDN, the pod's whole domain name must fit in 64, which is judged for the domain cluster.local. " +
		"A CronJob with indexed Jobs needs room for the time and the index. A name that the server itself refuses is an invalid-value.",
	Example: example("long-name"),
	Needs:   lint.NeedsDocuments,
	Release: checkLongNames,
	Yields:  []*lint.Rule{InvalidValue},
}

// A nameUse is a text that a controller makes by adding to a workload's name.
type nameUse struct {
	what          string
	added, length int
}

func checkLongNames(p *lint.Pass) {
	for _, o := range p.Objects() {
		if use, isUsed := tightestNameUse(p, o); isUsed && len(o.Name)+use.added > use.length {
			room := max(use.length-use.added, 0)
			p.ReportField(o, fieldpath.Keys("metadata", "name"), fmt.Sprintf("has %d characters, but its pods have room for %d,", len(o.Name), room),
				fmt.Sprintf("%s adds up to %d characters to the name, and may have %d. Shorten the name, as with trunc.", use.what, use.added, use.length))
		}
	}
}

func tightestNameUse(p *lint.Pass, o lint.CaseObject) (use nameUse, isUsed bool) {
	const (
		longestLabel, longestHostname = 63, 64
		// A revision's hash is a 32-bit number in decimal, and the time of a CronJob's Job is in minutes since 1970.
		hashDigits, timeDigits = 10, 8
	)
	switch {
	case o.IsBuiltIn("StatefulSet"):
		if service := o.Text("spec", "serviceName"); service != "" && o.Get("spec", "template", "spec", "setHostnameAsFQDN") == true {
			start, _ := manifest.Int(o.Data, "spec", "ordinals", "start")
			replicas, _ := manifest.Int(o.Data, "spec", "replicas")
			rest := fmt.Sprintf("-%d.%s.%s.svc.cluster.local", start+max(replicas, 1)-1, service, p.NamespaceOf(o.Object.Object))
			return nameUse{"With setHostnameAsFQDN, a pod's hostname", len(rest), longestHostname}, true
		}
		return nameUse{"The label controller-revision-hash", len("-") + hashDigits, longestLabel}, true
	case o.IsBuiltIn("CronJob") && o.Text("spec", "jobTemplate", "spec", "completionMode") == "Indexed":
		completions, _ := manifest.Int(o.Data, "spec", "jobTemplate", "spec", "completions")
		index := strconv.FormatInt(max(completions, 1)-1, 10)
		return nameUse{"The hostname of an indexed Job's pod", len("-") + timeDigits + len("-") + len(index), longestLabel}, true
	}
	return use, false
}
