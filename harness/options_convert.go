package harness

import (
	"github.com/chartrig/chartrig/harness/internal/hook"
	"github.com/chartrig/chartrig/harness/internal/run"
)

func init() {
	hook.RunOptions = func(options any) run.Options { return options.(Options).internal() }
}

func (o Options) internal() run.Options {
	converted := run.Options{
		Paths: o.Paths, Update: o.Update, Verify: o.Verify, NoVerify: o.NoVerify, Run: o.Run, Snapshots: o.Snapshots, SnapshotLayout: o.SnapshotLayout,
		FailOn: o.FailOn, Baseline: o.Baseline, WriteBaseline: o.WriteBaseline, ShowSecrets: o.ShowSecrets,
		Workers: o.Workers, NoCache: o.NoCache,
		Values: o.Values, Set: o.Set, SetString: o.SetString, SetJSON: o.SetJSON, SetFile: o.SetFile, SetLiteral: o.SetLiteral,
		ValuesYAML: o.ValuesYAML, ValuesMap: o.ValuesMap,
		ReleaseName: o.ReleaseName, Namespace: o.Namespace, Upgrade: o.Upgrade,
		KubeVersion: o.KubeVersion, APIVersions: o.APIVersions, Capabilities: o.Capabilities, Helm: o.Helm,
		CRDs: o.CRDs, SchemaLocations: o.SchemaLocations, Server: o.Server, KubeContext: o.KubeContext,
		Dependencies: o.Dependencies, SchemaRefs: o.SchemaRefs, SkipSchemaValidation: o.SkipSchemaValidation, RequireSchemas: o.RequireSchemas, PodSecurity: o.PodSecurity, Stdin: o.Stdin,
	}
	for _, rule := range o.Rules {
		converted.Rules = append(converted.Rules, rule.internal())
	}
	return converted
}
