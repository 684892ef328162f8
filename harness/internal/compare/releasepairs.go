package compare

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// likenesses say that a release of the base is a present one, the surest first.
var likenesses = []func(old, now *suite.Case) bool{
	func(old, now *suite.Case) bool {
		return isSameCluster(old, now) && isSameObject(old, now) && isSameInstallation(old, now)
	},
	func(old, now *suite.Case) bool {
		return isSameCluster(old, now) && isSameObject(old, now) && old.Declared.Part == now.Declared.Part
	},
	func(old, now *suite.Case) bool { return isSameCluster(old, now) && isSameInstallation(old, now) },
	// A cluster's folder may have been renamed, and an Application may have gained or lost a chart.
	func(old, now *suite.Case) bool { return isSameObject(old, now) && chartNameOf(old) == chartNameOf(now) },
}

func isSameCluster(old, now *suite.Case) bool {
	return old.Declared.Cluster.Name == now.Declared.Cluster.Name
}

func isSameObject(old, now *suite.Case) bool {
	a, b := old.Declared, now.Declared
	return a.Kind == b.Kind && a.IsRelease() == b.IsRelease() && a.Remote == b.Remote && a.Namespace == b.Namespace && a.Name == b.Name
}

func isSameInstallation(old, now *suite.Case) bool {
	a, b := old.Declared, now.Declared
	return a.ReleaseName != "" && a.ReleaseName == b.ReleaseName && a.TargetNamespace == b.TargetNamespace && a.Destination == b.Destination &&
		chartNameOf(old) == chartNameOf(now)
}

func chartNameOf(c *suite.Case) string {
	return cmp.Or(c.Published.Name, filepath.Base(c.Declared.Chart.Path))
}

// pairReleases finds each present release in the base, whichever of them are to run. It returns the base's releases that lie
// in the run's paths.
func (b *base) pairReleases(now *run.Plan) []*suite.Case {
	selected, earlier, err := now.ReleasesAt(b.BasePath)
	var present []*suite.Case
	for _, c := range suite.Only[*suite.Case](now.Entries) {
		if c.Declared != nil && !slices.Contains(present, c) {
			present = append(present, c.Declared.Cluster.Cases...)
		}
	}
	b.releases = map[*suite.Case]baseCase{}
	for _, isLike := range likenesses {
		for _, c := range present {
			i := slices.IndexFunc(earlier, func(old *suite.Case) bool {
				return !b.matched[old] && old.Config == c.Config && old.Name == c.Name && isLike(old, c)
			})
			if i >= 0 && b.releases[c].Case == nil {
				b.releases[c], b.matched[earlier[i]] = baseCase{Case: earlier[i]}, true
			}
		}
	}
	// A release is neither new nor gone while the other side may hide it.
	for _, c := range present {
		if b.releases[c].Case == nil && c.Declared.IsRelease() {
			b.releases[c] = baseCase{missing: err, unplanned: whatHides(earlier, c)}
		}
	}
	for _, old := range earlier {
		b.matched[old] = b.matched[old] || !old.Declared.IsRelease() || whatHides(present, old) != nil
	}
	return selected
}

// whatHides says why one side of a diff may have a release of the other without listing it, or returns nil.
func whatHides(side []*suite.Case, c *suite.Case) error {
	for _, other := range side {
		if other.Config == c.Config && other.Declared.HidesReleases && isSameCluster(other, c) {
			return other.Declared.Stop()
		}
	}
	return nil
}
