package compare

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
)

// checkVersion notes a version that does not tell users what an outcome has found. It says nothing where the case's own
// values have changed, since those may be the cause.
func (b *base) checkVersion(o *run.Outcome, before, after *release.Release) {
	old, oldErr := semver.NewVersion(before.Chart.Tree.Metadata.Version)
	version, err := semver.NewVersion(after.Chart.Tree.Metadata.Version)
	if oldErr != nil || err != nil {
		return
	}
	hasSameValues := reflect.DeepEqual(before.Supplied, after.Supplied)
	isBreaking := slices.ContainsFunc(o.Findings, func(f run.Finding) bool {
		return f.Rule == rules.OldValues || hasSameValues && breaksUsers(f.Finding)
	})
	next := old.IncMajor()
	if old.Major() == 0 {
		next = old.IncMinor()
	}
	isMajor := version.Major() > old.Major() || old.Major() == 0 && version.Minor() > old.Minor() || old.Prerelease() != "" && version.GreaterThan(old)
	f := lint.Finding{Rule: rules.VersionBump, At: lint.Target{Place: after.Chart.MetadataPlace(after.Chart.Tree, "version")}}
	switch {
	case version.LessThan(old):
		f.Message = fmt.Sprintf("the version goes down from %s to %s", old, version)
	case isBreaking && !isMajor:
		f.Message = fmt.Sprintf("the change breaks upgrades from %s, and %s does not say so", old, version)
		f.Hint = fmt.Sprintf("Release it as %s, since version ranges take a smaller step for a safe one.", &next)
	case version.Equal(old) && hasSameValues && len(o.Changes) > 0:
		f.Message = fmt.Sprintf("the output changes, and the version stays %s", old)
	default:
		return
	}
	o.Add(f)
}

// breaksUsers is true of a finding that a user of the old chart must act on. A fault of the new chart is to be mended instead.
func breaksUsers(f lint.Finding) bool {
	isOfUpgrade := f.Rule.Needs&lint.NeedsBase != 0 && f.Rule != rules.TemplateRefusesUpgrade || f.Rule == rules.ObjectExists
	return isOfUpgrade && (f.Level() == result.Error || f.Level() == result.Warning && f.Rule.Severity == result.Warning)
}
