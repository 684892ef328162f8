package shard

import (
	"cmp"
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// slowDigestOf is for what may be a password, and makes each guess at it cost as much as at a stored one.
func slowDigestOf(salt string, texts ...string) (string, error) {
	const rounds = 600_000
	key, err := pbkdf2.Key(sha256.New, suite.DigestOf(texts...), []byte(salt), rounds, sha256.Size)
	return hex.EncodeToString(key), err
}

// digestFlags has an entry for each flag that is given and can change a result. Paths differ between
// machines, so what they lead to counts in their place.
func (r Run) digestFlags(salt string) (map[string]string, error) {
	o, digests := r.Options, map[string]string{}
	given := func(is bool) []string {
		if is {
			return []string{"true"}
		}
		return nil
	}
	var layouts, custom []string
	for _, location := range o.SchemaLocations {
		_, layout, _ := strings.Cut(location, "{{")
		layouts = append(layouts, layout)
	}
	for _, rule := range o.Rules {
		custom = append(custom, rule.ID)
	}
	for name, texts := range map[string][]string{
		"--allow-post-renderer":    given(r.AllowPostRenderer),
		"--api-versions":           o.APIVersions,
		"--baseline":               given(o.Baseline != ""),
		"--capabilities":           {o.Capabilities},
		"--dependency":             slices.Sorted(maps.Keys(o.Dependencies)),
		"--dry-run":                given(r.DryRun),
		"--fail-on":                {cmp.Or(o.FailOn, "warning")},
		"--helm":                   {strconv.Itoa(o.Helm)},
		"--is-upgrade":             given(o.Upgrade),
		"--kube-context":           {o.KubeContext},
		"--kube-version":           {o.KubeVersion},
		"--namespace":              {o.Namespace},
		"--pod-security":           {o.PodSecurity},
		"--release-name":           {o.ReleaseName},
		"--require-schemas":        given(o.RequireSchemas),
		"--run":                    {o.Run},
		"--schema-location":        layouts,
		"--schema-ref":             slices.Sorted(maps.Keys(o.SchemaRefs)),
		"--server":                 given(o.Server != ""),
		"--show-secrets":           given(o.ShowSecrets),
		"--skip-schema-validation": given(o.SkipSchemaValidation),
		"--snapshot-layout":        strings.Fields(o.SnapshotLayout),
		"--snapshots":              given(o.Snapshots != ""),
		"--update":                 given(o.Update),
		"--verify":                 given(o.Verifies()),
		"the custom rules":         custom,
	} {
		if len(texts) > 0 {
			digests[name] = suite.DigestOf(texts...)
		}
	}
	var valueFiles, setFiles []string
	for _, layer := range r.Flags.Overrides.Layers {
		valueFiles = append(valueFiles, suite.UnixText(layer.File.Text))
	}
	for _, text := range o.SetFile {
		set, err := values.Overrides{Flags: values.Flags{File: []string{text}}}.Merge()
		if err != nil {
			return nil, err
		}
		setFiles = append(setFiles, strings.ReplaceAll(asJSON(set), `\r\n`, `\n`))
	}
	for name, texts := range map[string][]string{
		"--values": valueFiles, "--set": o.Set, "--set-string": o.SetString, "--set-json": o.SetJSON, "--set-file": setFiles, "--set-literal": o.SetLiteral,
	} {
		if len(texts) == 0 {
			continue
		}
		digest, err := slowDigestOf(salt+name, texts...)
		if err != nil {
			return nil, err
		}
		digests[name] = digest
	}
	return digests, nil
}

func asJSON(data map[string]any) string {
	text, _ := json.Marshal(data) // it is decoded JSON
	return string(text)
}
