// Package rules finds faults of meaning in rendered objects and in the values behind them.
//
// Finding a fault and placing it are two steps. The first is cheap and runs on every case. The second
// needs the source map, so it runs once for all the cases that share the fault.
package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/spelling"
)

// A Rule is one kind of fault. Its id never changes.
type Rule struct {
	ID       string
	Severity result.Severity
	// Summary is one line, and Doc says why the fault matters and what is left alone.
	Summary, Doc string
	// Fatal marks a fault that leaves nothing to judge, so no setting lets it pass.
	Fatal bool
	// NoExample marks a rule about a run, which no single chart can show.
	NoExample bool
}

// All lists the rules in the order of their ids.
func All() []*Rule {
	all := []*Rule{
		LoadError, ValuesSchema, TemplateError, TemplateRefusal, YAMLSyntax, EngineMismatch, SnapshotError,
		APIUnavailable,
		NullDrift, NullReset, NullItem, NullLabel, NullField, Indent, ValuesShape, APIDeprecated, UnknownHook,
		FormatLeak, SwallowedError, RetypedScalar, UnreadValue, MisspeltKey, UnstableOutput, VersionInImmutable,
		DuplicateKey, MissingSeparator, DuplicateObject, DuplicateEntry,
		MissingObject, MissingKey, MissingPort, EmptySelector, UnusedIgnore, HelmDifference, StaleDependency,
		ImmutableField, StorageDropped, ValueRemoved, CRDNarrowed, BaseUnusable,
	}
	all = slices.Concat(all, schemaRules, suiteRules)
	slices.SortFunc(all, func(a, b *Rule) int { return strings.Compare(a.ID, b.ID) })
	return all
}

// IDs lists the ids of all rules.
func IDs() []string {
	var ids []string
	for _, rule := range All() {
		ids = append(ids, rule.ID)
	}
	return ids
}

// A Finding is a fault in one case.
type Finding struct {
	Rule *Rule
	// Severity replaces the rule's, if set.
	Severity result.Severity
	// Rejected says that the API server refuses the object, and Fatal that Helm does not get that far.
	Rejected, Fatal bool
	Message, Hint   string
	// Identity tells a finding that has no path from others of its rule at its line. Baselines store its digest.
	Identity string
	// Stack is that of a panic.
	Stack string

	// Document is the index of the document that holds the fault, unless At already says where it is.
	Document int
	Object   *manifest.Object
	// Path is the place in the object or, without one, in the values.
	Path fieldpath.Path
	// Offset is the place in the document's text, where a path cannot say it.
	Offset *int
	// TextLine is a line of the string at the path, from 1.
	TextLine int

	At source.Place
	// Literal says that the place is text of the template itself, and was not printed by an action.
	Literal bool
	// When lists the values that trigger the finding, where something has searched for them.
	When []string
	// Value is where the faulty part came from in the values, once the source map has said so.
	Value   fieldpath.Path
	Related []Related

	// InDocument says that the fault must be placed through the source map.
	InDocument bool
	// Repaired says that the change in the hint was tried, and left the document without a fault.
	Repaired bool
	// Tentative says that the finding is a mere candidate, which Refine mostly withdraws.
	Tentative bool
	// Refine improves the finding once the source map is there, or withdraws it by returning false.
	Refine func(*Finding, Site) bool
	// moved says that Refine has put the finding at its cause, with the related places that belong there.
	moved bool
}

// A Related is another place that has a part in a finding.
type Related struct {
	At      source.Place
	Message string
}

// Level is the finding's severity.
func (f *Finding) Level() result.Severity { return cmp.Or(f.Severity, f.Rule.Severity) }

// IsFatal reports whether the finding fails its case whatever the settings.
func (f *Finding) IsFatal() bool { return f.Fatal || f.Rule.Fatal && f.Level() == result.Error }

func (f *Finding) relate(at source.Place, format string, args ...any) {
	known := func(other source.Place) bool { return other.File == at.File && other.Line() == at.Line() }
	if at.File != nil && !known(f.At) && !slices.ContainsFunc(f.Related, func(r Related) bool { return known(r.At) }) {
		f.Related = append(slices.Clip(f.Related), Related{at, fmt.Sprintf(format, args...)})
	}
}

// Expectable reports whether a case may list the finding as known. Trouble with the run itself is not.
func (f *Finding) Expectable() bool { return f.Rule != SnapshotError && f.Rule != EngineMismatch }

// Find returns the rule with an id, or an error that suggests another.
func Find(id string) (*Rule, error) {
	all := All()
	if i := slices.IndexFunc(all, func(rule *Rule) bool { return rule.ID == id }); i >= 0 {
		return all[i], nil
	}
	return nil, fmt.Errorf("there is no rule %q%s", id, spelling.Suggest(id, IDs()))
}

// CheckAdjustable says why a rule cannot be ignored or given another severity.
func CheckAdjustable(id string) error {
	if IsCustomID(id) {
		return nil
	}
	rule, err := Find(id)
	if err == nil && rule.Fatal {
		return fmt.Errorf("%s cannot be ignored or changed, since it leaves nothing to judge; a case can list it under expect", id)
	}
	return err
}
