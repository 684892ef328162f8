package run

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// Options mirror the flags of `chartrig test`. The zero value tests the current folder.
// Package harness exports this type, so every field is a promise.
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
	// FailOn is "error", "warning" (the default) or "never".
	FailOn string
	// Baseline is a file of known findings that do not count, in place of the config's. WriteBaseline
	// records the present findings in it.
	Baseline      string
	WriteBaseline bool
	// ShowSecrets leaves the values of Secrets in the result.
	ShowSecrets bool
	// Rules are run beside the built-in ones.
	Rules []rules.Custom
	// Workers is how many cases run at once. The default is one for each core.
	Workers int
	// NoCache shares no work between cases, or between the calls within a template. The result is the same.
	NoCache bool

	// Values are files as for -f, and the Set fields hold the text of Helm's flags of those names.
	Values                                       []string
	Set, SetString, SetJSON, SetFile, SetLiteral []string
	ReleaseName, Namespace                       string
	Upgrade                                      bool
	KubeVersion                                  string
	APIVersions                                  []string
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
	// Stdin is what the path "-" reads.
	Stdin io.Reader
}

var failOnLevels = map[string][]result.Severity{
	"error": {result.Error}, "warning": {result.Error, result.Warning}, "never": nil,
}

// configure checks the options, and returns those that a config could also give.
func (s *Session) configure() (flags suite.Settings, err error) {
	o := s.options
	var known bool
	if s.failing, known = failOnLevels[cmp.Or(o.FailOn, "warning")]; !known {
		return flags, fmt.Errorf("--fail-on takes error, warning or never, not %q", o.FailOn)
	}
	if !slices.Contains([]string{"", "cluster", "helm"}, o.Capabilities) {
		return flags, fmt.Errorf("--capabilities takes cluster or helm, not %q", o.Capabilities)
	}
	if err := rules.CheckCustom(o.Rules); err != nil {
		return flags, err
	}
	if s.filter, err = regexp.Compile(o.Run); err != nil {
		return flags, fmt.Errorf("--run: %w", err)
	}
	flags = suite.Settings{
		ReleaseName: o.ReleaseName, Namespace: o.Namespace, APIVersions: o.APIVersions, CRDs: o.CRDs, Dependencies: o.Dependencies, SchemaRefs: o.SchemaRefs,
		Overrides: values.Overrides{Flags: values.Flags{JSON: o.SetJSON, Set: o.Set, String: o.SetString, File: o.SetFile, Literal: o.SetLiteral}},
	}
	if o.Helm != 0 {
		if o.Helm != 3 && o.Helm != 4 {
			return flags, fmt.Errorf("--helm takes 3 or 4, not %d", o.Helm)
		}
		flags.HelmVersions = []int{o.Helm}
	}
	if o.Upgrade {
		flags.Upgrade = new(true)
	}
	if o.ReleaseName != "" {
		if err := release.CheckReleaseName(o.ReleaseName); err != nil {
			return flags, err
		}
	}
	if o.KubeVersion != "" {
		version, err := schema.ParseVersion(o.KubeVersion)
		if err != nil {
			return flags, fmt.Errorf("--kube-version: %w", err)
		}
		flags.KubeVersions = []schema.Version{version}
	}
	for _, path := range o.Dependencies {
		if _, err := os.Stat(path); err != nil {
			return flags, fmt.Errorf("--dependency: %w", source.PathError(path, err))
		}
	}
	for url, path := range o.SchemaRefs {
		if !chart.IsSchemaURL(url) {
			return flags, fmt.Errorf("--schema-ref: %q is no http or https URL", url)
		} else if _, err := os.Stat(path); err != nil {
			return flags, fmt.Errorf("--schema-ref: %w", source.PathError(path, err))
		}
	}
	for _, path := range o.Values {
		file, err := s.read(path)
		if err != nil {
			return flags, err
		}
		flags.Overrides.Layers = append(flags.Overrides.Layers, values.Parse(file))
	}
	return flags, flags.Overrides.ReadBy(o.Helm).Flags.Check()
}

// read reads a file, or the standard input for "-".
func (s *Session) read(path string) (*source.File, error) {
	if path != "-" {
		return source.Read(path)
	}
	if s.options.Stdin == nil {
		return nil, errors.New(`there is no standard input to read for "-"`)
	}
	data, err := io.ReadAll(s.options.Stdin)
	if err != nil {
		return nil, err
	}
	return source.Decode("stdin", data)
}
