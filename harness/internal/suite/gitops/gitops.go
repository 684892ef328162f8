// Package gitops reads the releases that Flux and Argo CD would install from a repository's manifests. It follows both
// tools from file to file, and never uses the network. What only a cluster knows becomes a Gap.
package gitops

import (
	"errors"
	"fmt"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/fetch"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A Request says what to read. Its names lead from the root, with forward slashes.
type Request struct {
	// Root is the repository's folder, as the user would open it.
	Root string
	// Remotes lists the addresses by which manifests may name the repository.
	Remotes []string
	// Entries name files and folders.
	Entries []string
	// Skips is true of the name of a file or folder that is to be left out.
	Skips func(name string) bool
	// StandIns take the place of the objects that the repository lacks, or holds encrypted.
	StandIns []map[string]any
}

// A Cluster is the releases that are installed side by side.
type Cluster struct {
	// Name is that of its file or folder, or "" if it consists of several entries.
	Name     string
	Releases []*Release
	// Files holds the path of each file that was read for it.
	Files []string
	// objects holds the kind, the namespace and the name of each object that its manifests apply or have made.
	objects map[[3]string]bool
}

// Has reports whether the manifests bring an object into the cluster, apart from any chart.
func (c Cluster) Has(kind, namespace, name string) bool {
	return c.objects[[3]string{kind, namespace, name}]
}

// A Release is one installation of a chart. An object that would lead to releases, and cannot be followed, also gives one:
// it has no chart, and Err or Unknown says why.
type Release struct {
	// Kind, Namespace and Name are those of its object.
	Kind, Namespace, Name string
	At                    source.Place
	// Digest changes with its object's spec, and with what is encrypted in the objects that it takes values from.
	Digest string
	// Part tells the charts of one Application apart.
	Part string
	// Remote names the other cluster to which its object is sent, and Destination the one that gets its chart's objects.
	Remote, Destination string

	Chart                        Chart
	ReleaseName, TargetNamespace string
	// StorageNamespace is where Flux keeps Helm's record of it.
	StorageNamespace string
	// KeepsReleaseAcrossCharts says that a chart of another name is an upgrade, and no new installation.
	KeepsReleaseAcrossCharts bool
	Values                   *values.Layer
	// Emptied is Values with an empty string for each value that is nothing but a placeholder. It is nil if there is none.
	Emptied *values.Layer
	// SecretValues lists the paths of the values that come from Secrets, and SecretTexts the variables that do.
	SecretValues []fieldpath.Path
	SecretTexts  []string
	Deployer     release.Deployer
	SkipsSchema  bool
	// KubeVersion and APIVersions, if set, are what templates see in place of the cluster's.
	KubeVersion string
	APIVersions []string

	// Err says why its tool would refuse it.
	Err *source.Error
	// Unknown says why it cannot be rendered here, and Gaps what it is rendered without.
	Unknown *Gap
	Gaps    []Gap
	// HidesReleases says that some releases of this repository may lie behind it.
	HidesReleases bool
}

// IsRelease is false of an object that only leads to releases.
func (r *Release) IsRelease() bool { return r.Deployer.Tool != release.Helm }

// Stop says why there is nothing to render, or is nil. It is a *Gap or a *source.Error.
func (r *Release) Stop() error {
	switch {
	case r.Err != nil:
		return r.Err
	case r.Unknown != nil:
		return r.Unknown
	}
	return nil
}

// stopAt records the first reason for Stop.
func (r *Release) stopAt(cause error) {
	if cause == nil || r.Stop() != nil {
		return
	}
	r.Unknown, _ = errors.AsType[*Gap](cause)
	if r.Err, _ = errors.AsType[*source.Error](cause); r.Stop() == nil {
		r.Err = source.Errorf(r.At, "%v", cause)
	}
}

// lackValues records a whole source of values that cannot be read.
func (r *Release) lackValues(gap Gap) {
	gap.Message, gap.AnyValue = "some values are unknown: "+gap.Message, true
	r.Gaps = append(r.Gaps, gap)
}

// A Chart is either published or at a path.
type Chart struct {
	Published fetch.Chart
	Path      string
	// At is where the manifests choose its version or its path.
	At source.Place
	// NoDefaults is as in chart.Options.
	NoDefaults bool
}

// A Gap is something that cannot be known offline.
type Gap struct {
	At            source.Place
	Message, Hint string
	// Value is the path of the one value that is unknown, and holds a placeholder.
	Value fieldpath.Path
	// AnyValue says that whole values may be missing.
	AnyValue bool
	// InPatch says that a post-renderer holds a placeholder.
	InPatch bool
	// Refused marks a remote base or a plugin, which the user can replace.
	Refused bool
	// mayBeHere marks a source that this repository may be a fork or another revision of.
	mayBeHere bool
}

func (g *Gap) Error() string { return source.Errorf(g.At, "%s", g.Message).Error() }

func gapAt(at source.Place, format string, args ...any) *Gap {
	return &Gap{At: at, Message: fmt.Sprintf(format, args...)}
}

func (g *Gap) withHint(hint string) *Gap {
	g.Hint = hint
	return g
}
