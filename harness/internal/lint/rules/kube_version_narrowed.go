package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// KubeVersionNarrowed is for clusters that can no longer upgrade.
var KubeVersionNarrowed = &lint.Rule{
	ID: "kube-version-narrowed", Severity: result.Warning,
	Summary: "The kubeVersion of Chart.yaml excludes versions that it allowed",
	Doc: "Helm refuses the upgrade on such a cluster. A range without -0 also excludes every version with a vendor's suffix, as GKE and EKS report them. " +
		"Dropping only versions older than the newest seven is a note. Only `chartrig diff` reports it.",
	Needs:   lint.NeedsBase | lint.NeedsChart,
	Release: checkKubeVersion,
}

// oldestMinorInUse allows for about two years of releases, and vendors sell support for that long.
const oldestMinorInUse = schema.NewestMinor - 6

const vendorSuffix = "-gke.100"

func checkKubeVersion(p *lint.Pass) {
	before, after := p.Base.Release.Chart, p.Release.Chart
	if before.Tree.Metadata.KubeVersion == after.Tree.Metadata.KubeVersion {
		return
	}
	plain, ofVendors := excludedMinors(before, after, ""), excludedMinors(before, after, vendorSuffix)
	// A vendor's 1.30.0 sorts before 1.30.0, so a bound alone can exclude it. That is not for want of -0.
	losesVendors := slices.ContainsFunc(ofVendors, func(minor int) bool {
		version := fmt.Sprintf("1.%d.99", minor)
		return after.AllowsKubernetes(version) && !after.AllowsKubernetes(version+vendorSuffix)
	})
	var excluded []string
	f := lint.Finding{At: lint.Target{Place: after.MetadataPlace(after.Tree, "kubeVersion")}, Hint: "Helm refuses the upgrade on such a cluster."}
	if len(plain) > 0 {
		excluded = append(excluded, "Kubernetes "+describeMinors(plain))
	}
	if losesVendors {
		excluded = append(excluded, fmt.Sprintf("versions with a vendor's suffix, such as v1.%d.1%s", slices.Max(ofVendors), vendorSuffix))
		f.Hint += " End each version of the range in -0 to allow a suffix."
		plain = append(plain, ofVendors...)
	}
	if len(excluded) == 0 {
		return
	}
	if slices.Max(plain) < oldestMinorInUse {
		f.Severity = result.Note
	}
	f.Message = "kubeVersion now excludes " + strings.Join(excluded, ", and ")
	p.Report(f)
}

var patchNumber = regexp.MustCompile(`\d+\.\d+\.(\d+)`)

// excludedMinors lists the minor versions of which only the old chart allows some release.
func excludedMinors(before, after *chart.Chart, suffix string) (minors []int) {
	patches := []string{"0", "99"}
	for _, match := range patchNumber.FindAllStringSubmatch(before.Tree.Metadata.KubeVersion+" "+after.Tree.Metadata.KubeVersion, -1) {
		patches = append(patches, match[1])
	}
	for minor := range schema.NewestMinor + 1 {
		if slices.ContainsFunc(patches, func(patch string) bool {
			version := fmt.Sprintf("1.%d.%s%s", minor, patch, suffix)
			return before.AllowsKubernetes(version) && !after.AllowsKubernetes(version)
		}) {
			minors = append(minors, minor)
		}
	}
	return minors
}

// describeMinors words an ordered list as "1.20 to 1.24, 1.37".
func describeMinors(minors []int) string {
	var runs []string
	for start, end := 0, 0; start < len(minors); start = end + 1 {
		end = start
		for end+1 < len(minors) && minors[end+1] == minors[end]+1 {
			end++
		}
		switch {
		case minors[start] == 0:
			runs = append(runs, fmt.Sprintf("up to 1.%d", minors[end]))
		case start == end:
			runs = append(runs, fmt.Sprintf("1.%d", minors[end]))
		default:
			runs = append(runs, fmt.Sprintf("1.%d to 1.%d", minors[start], minors[end]))
		}
	}
	return strings.Join(runs, ", ")
}
