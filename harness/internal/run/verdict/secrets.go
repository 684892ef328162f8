package verdict

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/assert/helmunittest"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/redact"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

type caseMask struct {
	*redact.Mask
	entry suite.Entry
}

// KeepSecrets completes what an outcome knows of its secrets, and keeps that for the texts which speak of several
// cases. Aggregate does so itself.
func (a *Aggregator) KeepSecrets(o *run.Outcome) {
	if o.Secrets == nil {
		return
	}
	for _, change := range o.Changes {
		o.Secrets.AddChange(change.Change)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.masks[o.Case] = caseMask{o.Secrets, o.Entry}
}

func (a *Aggregator) knownMasks() []caseMask {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Collect(maps.Values(a.masks))
}

// maskOf knows only the names of credentials if the case has not run.
func (a *Aggregator) maskOf(c *suite.Case) *redact.Mask {
	a.mu.Lock()
	defer a.mu.Unlock()
	return cmp.Or(a.masks[c].Mask, a.runner.Options.NewMask())
}

// maskOfSnap knows the secrets of the tests that store their snapshots in a file.
func (a *Aggregator) maskOfSnap(path string) *redact.Mask {
	mask := a.runner.Options.NewMask()
	for _, own := range a.knownMasks() {
		// The file's name may go on with the id of a suite.
		test, isTest := own.entry.(*suite.Test)
		if isTest && strings.HasPrefix(path, strings.TrimSuffix(helmunittest.SnapshotPath(test.At.File.Path, ""), ".snap")) {
			mask.AddMask(own.Mask)
		}
	}
	return mask
}

// assignment matches one of those that --set joins with commas.
var assignment = regexp.MustCompile(`(?s)(?:\\.|=\{(?:\\.|[^}])*\}|[^,])+`)

// A FlagMask hides the secrets in what a flag such as --set was given, for a command that a report suggests.
type FlagMask func(name, text string) string

// HideFlag is the FlagMask of the cases that have run.
func (a *Aggregator) HideFlag(name, text string) string {
	hide := func(part string) string {
		flags := values.Flags{}
		switch name {
		case "set":
			flags.Set = []string{part}
		case "set-string":
			flags.String = []string{part}
		case "set-literal":
			flags.Literal = []string{part}
		case "set-json":
			flags.JSON = []string{part}
		}
		given, _ := values.Overrides{Flags: flags}.ReadBy(4).Merge() // run.New has checked them, and Helm 4 takes all that Helm 3 does
		if !a.anyMaskCovers(given) {
			return part
		}
		if key, _, _ := strings.Cut(part, "="); !strings.HasPrefix(strings.TrimSpace(key), "{") {
			return redact.Condition(key)
		}
		return redact.Hidden
	}
	if name == "set" || name == "set-string" {
		return assignment.ReplaceAllStringFunc(text, hide)
	}
	return hide(text)
}

func (a *Aggregator) anyMaskCovers(given map[string]any) bool {
	return slices.ContainsFunc(a.knownMasks(), func(mask caseMask) bool { return mask.Covers(nil, given) }) || a.runner.Options.NewMask().Covers(nil, given)
}
