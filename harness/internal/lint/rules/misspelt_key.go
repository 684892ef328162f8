package rules

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/spelling"
)

// MisspeltKey is for a template that misses a declared value.
var MisspeltKey = &lint.Rule{
	ID: "misspelt-key", Severity: result.Warning,
	Summary: "A template reads a key that values.yaml spells differently, or has under another parent",
	Doc: "The template gets nothing, and the documented setting has no effect there. The two must differ in letter case, in _ or -, or by one letter. " +
		"Under another parent, the read must be printed or be the test of a block that uses the declared key, or nothing must read that key. " +
		"A second spelling that the template accepts beside the first is left alone.",
	Example: example("misspelt-key"),
	Needs:   lint.NeedsRender,
	Release: checkMisspeltKeys,
	Repair:  repairMisspeltKey,
}

// A nearMiss is a read of an absent key, with the key that it was meant to read.
type nearMiss struct {
	engine.Miss
	read, meant fieldpath.Path
}

var nearMisses = lint.NewCaseFact(func(p *lint.Pass) (found []nearMiss) {
	for _, miss := range p.Rendered.Misses {
		if miss.At.File == nil || miss.Whole && miss.PrintedIn == "" {
			continue
		}
		meant := meantSibling(p, miss)
		if meant == nil {
			meant = meantElsewhere(p, miss)
		}
		if meant != nil {
			parent, _ := p.Rendered.PathOf(miss.Map)
			found = append(found, nearMiss{miss, parent.Key(miss.Key), meant})
		}
	}
	return found
})

func checkMisspeltKeys(p *lint.Pass) {
	for _, miss := range nearMisses.Of(p) {
		f := p.Report(lint.Finding{
			At: lint.Target{Place: miss.At, Path: miss.meant}, Cause: lint.Cause{TemplateLogic: true},
			Message: fmt.Sprintf("the template reads %s, but the values call it %s", miss.read, miss.meant),
			Hint:    "The template gets nothing, and the setting has no effect here. Spell the two alike.",
		})
		f.Relate(declarationOf(p.Release, miss.meant), "%s is declared here", miss.meant)
		if len(f.Related) == 0 {
			relateSetting(p, f, miss.meant)
		}
		if !miss.read.Parent().Equal(miss.meant.Parent()) {
			f.Hint = "The template gets nothing. Read the declared key or, if this is a setting of its own, declare it."
		}
	}
}

// meantSibling looks in the same map for a key that is spelt nearly alike.
func meantSibling(p *lint.Pass, miss engine.Miss) fieldpath.Path {
	var similar []string
	for key := range miss.Map {
		if spelling.IsTypo(miss.Key, key) {
			similar = append(similar, key)
		}
	}
	if similar == nil {
		return nil
	}
	parent, inValues := p.Rendered.PathOf(miss.Map)
	if _, wasRemoved := defaultOf(p.Release, parent.Key(miss.Key)); !inValues || wasRemoved {
		return nil
	}
	meant := parent.Key(slices.Min(similar))
	_, isDeclared := defaultOf(p.Release, meant)
	isNamed := mentionsInChart.Of(p, p.Release.Chart).placeOf(meant).File != nil
	if !isNamed && isDeclared {
		return meant
	}
	// A key that only the user has is the user's slip, unless the templates know it too.
	if !isNamed || acceptsBoth(miss, meant.Last().Key) {
		return nil
	}
	// Two keys that are both offered are two settings.
	if isDocumented(p, parent.Key(miss.Key)) && (isDeclared || isDocumented(p, meant)) {
		return nil
	}
	return meant
}

var renaming = regexp.MustCompile(`\bfail\b|(?i:deprecated|renamed|no longer)`)

// acceptsBoth reports whether a template reads a second spelling on purpose. It then names both in one action, or
// tests and uses the one close to the other, or tells the user that the key has been renamed.
func acceptsBoth(miss engine.Miss, other string) bool {
	const reach = 8
	around := linesAround(miss.At, reach, reach)
	return countWord(actionAt(miss.At), other) > 0 || miss.PrintedIn == "" && renaming.MatchString(linesAround(miss.At, 0, 3)) ||
		countWord(around, other) > 0 && countWord(around, miss.Key) > 1 && countWord(around, other) > 1
}
