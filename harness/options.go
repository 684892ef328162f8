package harness

import "io"

// Options mirror the flags of `chartrig test`. The zero value tests the current folder.
type Options struct {
	// Paths are charts, configs, or folders to search.
	Paths []string
	// Update writes changed snapshots and removes orphans.
	Update bool
	// Verify also renders each case through Helm's own engine. Update implies it, unless NoVerify is set.
	Verify, NoVerify bool
	// Run is a regular expression that picks cases by id.
	Run string
	// Snapshots replaces the snapshots folder.
	Snapshots string
	// SnapshotLayout is "whole" or "compact", and is what an update writes in place of the configs' snapshotLayout.
	// With neither, snapshots keep the layout that they have.
	SnapshotLayout string
	// FailOn is "error", "warning" (the default) or "never".
	FailOn string
	// Baseline is a file of known findings that do not count, in place of the config's. WriteBaseline
	// records the present findings in it.
	Baseline      string
	WriteBaseline bool
	// ShowSecrets leaves the values of Secrets in the result.
	ShowSecrets bool
	// Rules are run beside the built-in ones.
	Rules []Rule
	// Workers is how many cases run at once. The default is one for each core.
	Workers int
	// NoCache shares no work between cases, or between the calls within a template. The result is the same.
	NoCache bool

	// Values are files as for -f, and the Set fields hold the text of Helm's flags of those names.
	Values                                       []string
	Set, SetString, SetJSON, SetFile, SetLiteral []string
	// ValuesYAML is the text of a values file, which comes after those of Values. It may be indented with tabs, as
	// the Go code around it is.
	ValuesYAML string
	// ValuesMap comes after ValuesYAML and before the Set fields. It acts as a file with its JSON would, so it may
	// hold structs, a key is never split at its dots, and nil removes a default.
	ValuesMap map[string]any
	// ReleaseName and Namespace are the release's. The defaults are "release-name" and "default".
	ReleaseName, Namespace string
	// Upgrade renders an upgrade, not an install.
	Upgrade bool
	// KubeVersion is a version of Kubernetes, such as "1.31".
	KubeVersion string
	// APIVersions are added to .Capabilities.APIVersions.
	APIVersions []string
	// Capabilities is "cluster" (the default) or "helm".
	Capabilities string
	// Helm is Helm's major version, 3 or 4, in place of the configs' helmVersions. With neither it is 3.
	Helm int
	// CRDs are files or folders with the definitions of custom resources.
	CRDs []string
	// SchemaLocations are folders of JSON Schemas for custom resources, or kubeconform's path templates.
	SchemaLocations []string
	// Server is a kubeconfig file, whose cluster then also judges each object in a dry run. KubeContext
	// picks another context of that file than its current one.
	Server, KubeContext string
	// Dependencies gives the paths of subcharts that are not vendored, by name.
	Dependencies map[string]string
	// SchemaRefs gives a local file for a URL that a values schema refers to, or a folder for all below a URL.
	SchemaRefs map[string]string
	// RequireSchemas fails a case that has a kind which is not validated.
	RequireSchemas bool
	// SkipSchemaValidation leaves values.schema.json unread, as Helm's flag does.
	SkipSchemaValidation bool
	// PodSecurity is the level that the release's namespace enforces: "privileged", "baseline" or "restricted".
	PodSecurity string
	// Stdin is what the path "-" reads.
	Stdin io.Reader
}
