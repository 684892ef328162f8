package rules

import (
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// meantElsewhere is the part of MisspeltKey that looks for a key of the same name under another parent. Charts
// often try a key in two places, so there must be a further sign of a slip.
func meantElsewhere(p *lint.Pass, miss engine.Miss) fieldpath.Path {
	usedInBlock := chainsInBlocks.Of(p, testedKey{miss.At, miss.Key})
	isConvention := miss.Key == "nameOverride" || miss.Key == "fullnameOverride" // which the helpers of `helm create` read, declared or not
	if miss.PrintedIn == "" && usedInBlock == nil && (isConvention || len(neverRead.Of(p)[miss.Key]) == 0) {
		return nil
	}
	parent, isUndeclared := undeclaredParent(p, miss)
	if !isUndeclared {
		return nil
	}
	defaults := defaultsAbove(p, parent)
	var homes []fieldpath.Path
	for _, path := range pathsByKey.Of(p, defaults.Layer)[miss.Key] {
		home := defaults.Prefix.Join(path...)
		isOneLevelOff := len(path) > 1 && home.Parent().Parent().Equal(parent) || len(parent) > 0 && home.Parent().Equal(parent.Parent())
		if isOneLevelOff && (miss.PrintedIn != "" || slices.ContainsFunc(neverRead.Of(p)[miss.Key], home.Equal)) || path.Equal(fieldpath.Keys(usedInBlock...)) {
			homes = append(homes, home)
		}
	}
	if len(homes) != 1 || isDocumented(p, parent.Key(miss.Key)) {
		return nil
	}
	return homes[0]
}

// neverRead lists, by their last key, the chart's own defaults that no template can read.
var neverRead = lint.NewCaseFact(func(p *lint.Pass) map[string][]fieldpath.Path {
	return neverReadIn.Of(p, mentionsInChart.Of(p, p.Release.Chart))
})

var neverReadIn = lint.NewSharedFact(func(m *mentions) map[string][]fieldpath.Path {
	found := map[string][]fieldpath.Path{}
	conditions, subcharts := m.chart.SwitchPaths()
	fieldpath.Walk(m.chart.DefaultsLayer().Data, func(path fieldpath.Path, _ any) bool {
		if path.Last().IsIndex || slices.ContainsFunc(subcharts, path.Equal) {
			return false
		}
		if len(path) > 0 && !m.mayRead(path) && !slices.ContainsFunc(conditions, path.Equal) {
			found[path.Last().Key] = append(found[path.Last().Key], slices.Clone(path))
		}
		return true
	})
	return found
})

type testedKey struct {
	at  source.Place
	key string
}

var chainsInBlocks = lint.NewSharedFact(chainInBlock)

// chainInBlock is for a key that is the whole test of an if. It returns the keys of the value that the block's first
// lines use in its place, which end in the same key.
func chainInBlock(tested testedKey) []string {
	const reach = 3
	test := strings.Fields(strings.Trim(actionAt(tested.at), "{- "))
	if len(test) != 2 || test[0] != "if" || !strings.HasSuffix(test[1], "."+tested.key) {
		return nil
	}
	_, block, _ := strings.Cut(tested.at.File.Text[tested.at.Offset:], "}}")
	lines := strings.SplitN(block, "\n", reach+2)
	block = blockEnd.Split(strings.Join(lines[:min(len(lines), reach+1)], "\n"), 2)[0]
	if strings.Contains(block, strings.TrimPrefix(test[1], "$")) {
		return nil
	}
	for _, chain := range valuesChain.FindAllStringSubmatch(block, -1) {
		if strings.HasSuffix(chain[0], "."+tested.key) {
			return strings.Split(chain[1], ".")
		}
	}
	return nil
}

var (
	blockEnd    = regexp.MustCompile(`\{\{-?\s*(?:else|end)\b`)
	valuesChain = regexp.MustCompile(`\.Values\.([\w.]+)`)
)
