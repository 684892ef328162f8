// Package rules holds the built-in rules. Each is a lint.Rule in a file of its own or of its small family, and is
// listed in this file. The other files hold the facts that rules share, such as refusals.go and texts.go.
package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/spelling"
)

// all is the one list of the built-in rules. Its order changes nothing.
var all = []*lint.Rule{
	APIDeprecated,
	APIUnavailable,
	ApplySize,
	BaseUnusable,
	BrokenFile,
	CRDNarrowed,
	ConflictingSettings,
	DeadFallback,
	DiscardedValue,
	DuplicateEntry,
	DuplicateKey,
	DuplicateObject,
	EmptySelector,
	EngineMismatch,
	EnvOrder,
	ExternalObject,
	ExternalSchema,
	FixedReplicas,
	FormatLeak,
	GoverningService,
	HelmDifference,
	HiddenObject,
	IgnoredSwitch,
	ImmutableField,
	Indent,
	InstallOrder,
	InvalidValue,
	KubeVersionNarrowed,
	LeftoverObject,
	LoadError,
	LongName,
	LostObject,
	MergeRefused,
	Millibytes,
	MissingCompanion,
	MissingField,
	MissingKey,
	MissingObject,
	MissingPort,
	MissingSchema,
	MissingSeparator,
	MisspeltKey,
	MisspeltKind,
	NodePortTaken,
	NonRootConflict,
	NotesCommand,
	NullDrift,
	NullField,
	NullItem,
	NullLabel,
	NullReset,
	NullScope,
	ObjectExists,
	OldValues,
	OldestKubernetes,
	PodSecurity,
	ReleaseSize,
	RetypedScalar,
	SchemaNarrowed,
	ServiceURL,
	SettingLost,
	SharedObject,
	SnapshotError,
	StaleDependency,
	StaleLiteral,
	StorageDropped,
	StrayEndpoint,
	SuiteError,
	SuiteIdle,
	SuiteTypo,
	SuiteUnjudged,
	SwallowedError,
	TemplateError,
	TemplateRefusal,
	TemplateRefusesUpgrade,
	UndeclaredValue,
	UnevenSetting,
	UnexpandedTemplate,
	Unexplored,
	UnknownField,
	UnknownHook,
	UnknownOffline,
	UnreadValue,
	UnstableOutput,
	UnusableDocument,
	UnusedIgnore,
	UnusedMask,
	ValueRemoved,
	ValuesSchema,
	ValuesShape,
	VersionBump,
	VersionInImmutable,
	WrongType,
	YAMLSyntax,
}

// All lists the rules in the order of their ids.
func All() []*lint.Rule {
	return slices.SortedFunc(slices.Values(all), func(a, b *lint.Rule) int { return strings.Compare(a.ID, b.ID) })
}

// IDs lists the ids of all rules.
func IDs() []string {
	var ids []string
	for _, rule := range All() {
		ids = append(ids, rule.ID)
	}
	return ids
}

// Find returns the rule with an id, or an error that suggests another.
func Find(id string) (*lint.Rule, error) {
	if i := slices.IndexFunc(all, func(rule *lint.Rule) bool { return rule.ID == id }); i >= 0 {
		return all[i], nil
	}
	return nil, fmt.Errorf("there is no rule %q%s", id, spelling.Suggest(id, IDs()))
}

// CheckAdjustable says why a rule cannot be ignored or given another severity.
func CheckAdjustable(id string) error {
	if lint.IsCustomID(id) {
		return nil
	}
	rule, err := Find(id)
	if err == nil && rule.Fatal {
		return fmt.Errorf("%s cannot be ignored or changed, since it leaves nothing to judge; a case can list it under expect", id)
	}
	return err
}
