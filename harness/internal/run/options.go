package run

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/fetch"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/kube/podsecurity"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/redact"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/snapshot"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// Options are the flags that all commands share. They are harness.Options, where each is described, in its internal
// form. The names of the fields that change findings go into the digests of baselines, so they must stay.
type Options struct {
	Paths []string
	// Config is the file that a command follows, if it looks for none by itself.
	Config           string
	Update           bool
	Verify, NoVerify bool
	Run              string
	Snapshots        string
	SnapshotLayout   string
	FailOn           string
	Baseline         string
	WriteBaseline    bool
	ShowSecrets      bool
	Rules            []*lint.Rule
	Workers          int
	NoCache          bool

	Values                                       []string
	Set, SetString, SetJSON, SetFile, SetLiteral []string
	ValuesYAML                                   string
	ValuesMap                                    map[string]any
	ReleaseName, Namespace                       string
	Upgrade                                      bool
	KubeVersion                                  string
	APIVersions                                  []string
	Capabilities                                 string
	Helm                                         int
	CRDs                                         []string
	SchemaLocations                              []string
	Server, KubeContext                          string
	Dependencies                                 map[string]string
	SchemaRefs                                   map[string]string
	SkipSchemaValidation                         bool
	RequireSchemas                               bool
	PodSecurity                                  string
	Published                                    fetch.Chart
	Stdin                                        io.Reader
}

var failOnLevels = map[string][]result.Severity{
	"error": {result.Error}, "warning": {result.Error, result.Warning}, "never": nil,
}

// Failing lists the severities that fail a case.
func (o Options) Failing() []result.Severity { return failOnLevels[cmp.Or(o.FailOn, "warning")] }

// Verifies reports whether each case is also rendered by Helm's own engine.
func (o Options) Verifies() bool { return o.Verify || o.Update && !o.NoVerify }

// HasValues reports whether any flag gives values.
func (o Options) HasValues() bool {
	return len(slices.Concat(o.Values, o.Set, o.SetString, o.SetJSON, o.SetFile, o.SetLiteral)) > 0
}

// BaselineOf is the path of the baseline that applies to a case, or "".
func (o Options) BaselineOf(c *suite.Case) string { return cmp.Or(o.Baseline, c.Policy.Baseline) }

// NewLister returns one that also knows the files which the options name.
func (o Options) NewLister() *suite.Lister {
	return &suite.Lister{Baseline: o.Baseline, SchemaLocations: o.SchemaLocations}
}

// check refuses what is wrong with the options that no config could give.
func (o Options) check() error {
	if _, known := failOnLevels[cmp.Or(o.FailOn, "warning")]; !known {
		return fmt.Errorf("--fail-on takes error, warning or never, not %q", o.FailOn)
	}
	if !slices.Contains([]string{"", "cluster", "helm"}, o.Capabilities) {
		return fmt.Errorf("--capabilities takes cluster or helm, not %q", o.Capabilities)
	}
	if _, err := snapshot.ParseLayout(cmp.Or(o.SnapshotLayout, "whole")); err != nil {
		return fmt.Errorf("--snapshot-layout %w", err)
	}
	return lint.ValidateCustom(o.Rules)
}

// settings checks and returns the options that a config could also give.
func (o Options) settings() (flags suite.Settings, err error) {
	flags = suite.Settings{
		ReleaseName: o.ReleaseName, Namespace: o.Namespace, APIVersions: o.APIVersions, Capabilities: o.Capabilities, CRDs: o.CRDs, Dependencies: o.Dependencies, SchemaRefs: o.SchemaRefs,
		Overrides: values.Overrides{Flags: values.Flags{JSON: o.SetJSON, Set: o.Set, String: o.SetString, File: o.SetFile, Literal: o.SetLiteral}},
	}
	flags.NamedChart = o.Published
	if o.Helm != 0 {
		if o.Helm != 3 && o.Helm != 4 {
			return flags, fmt.Errorf("--helm takes 3 or 4, not %d", o.Helm)
		}
		flags.HelmVersions = []int{o.Helm}
	}
	if o.Upgrade {
		flags.Upgrade = new(true)
	}
	if o.SkipSchemaValidation {
		flags.SkipSchemaValidation = new(true)
	}
	if o.RequireSchemas {
		flags.RequireSchemas = new(true)
	}
	if o.PodSecurity != "" {
		if err := podsecurity.CheckLevel(o.PodSecurity); err != nil {
			return flags, fmt.Errorf("--pod-security %w", err)
		}
		flags.PodSecurity = o.PodSecurity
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
		if !chart.CanStandIn(url) {
			return flags, fmt.Errorf("--schema-ref: %q is no http or https URL", url)
		}
		if _, err := os.Stat(path); err != nil {
			return flags, fmt.Errorf("--schema-ref: %w", source.PathError(path, err))
		}
	}
	for _, path := range o.Values {
		file, err := o.read(path)
		if err != nil {
			return flags, err
		}
		flags.Overrides.Layers = append(flags.Overrides.Layers, values.Parse(file))
	}
	inline, err := o.inlineValues()
	if err != nil {
		return flags, err
	}
	flags.Overrides.Layers = append(flags.Overrides.Layers, inline...)
	return flags, flags.Overrides.ReadBy(o.Helm).Flags.Check()
}

// read reads a file, or the standard input for "-".
func (o Options) read(path string) (*source.File, error) {
	if path != "-" {
		return source.Read(path)
	}
	if o.Stdin == nil {
		return nil, errors.New(`there is no standard input to read for "-"`)
	}
	data, err := io.ReadAll(o.Stdin)
	if err != nil {
		return nil, err
	}
	return source.Decode("stdin", data)
}

// hideInUsageError keeps a credential out of the error for a flag that does not parse.
func (o Options) hideInUsageError(err error) error {
	refused, ok := errors.AsType[*values.FlagError](err)
	if !ok || o.ShowSecrets || refused.Name == "set-file" {
		return err
	}
	if key := redact.CredentialKeyIn(refused.Text); key != "" {
		return fmt.Errorf("the --%s that sets %s does not parse; --set-literal takes a value as it is, and --show-secrets shows the fault", refused.Name, key)
	}
	return err
}
