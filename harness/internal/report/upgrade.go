package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/result"
)

// This file words what a diff says of `helm upgrade`, and puts the findings that explain it first.

// compared leaves out the releases that the change does not touch, since Flux and Argo CD do nothing with them.
func compared(r *result.Result) []result.Case {
	return slices.DeleteFunc(slices.Clone(r.Cases), func(c result.Case) bool { return c.Release != nil && c.Upgrade == "" && len(c.Diffs) == 0 })
}

func casesWith(r *result.Result, upgrade result.Upgrade) []result.Case {
	return slices.DeleteFunc(compared(r), func(c result.Case) bool { return c.Upgrade != upgrade })
}

func idsOf(cases []result.Case) (ids []string) {
	for _, c := range cases {
		ids = append(ids, c.ID)
	}
	return ids
}

// inCases says how many of all cases are meant. With only one there is nothing to say.
func inCases(some, all int) string {
	switch {
	case all == 1:
		return ""
	case some == all:
		return " in all " + count(all, "case")
	}
	return fmt.Sprintf(" in %d of %d cases", some, all)
}

// An upgradeWording is one answer that cases can have.
type upgradeWording struct {
	upgrade     result.Upgrade
	says, color string
}

// upgradeWordings has the worst answer first.
var upgradeWordings = []upgradeWording{
	{result.UpgradeFails, "The upgrade fails", red},
	{result.UpgradeUnknown, "The upgrade cannot be judged", yellow},
	{result.UpgradeSucceeds, "The upgrade goes through", green},
	{"", "There is no upgrade to check", ""},
}

// upgradeAnswer is the worst answer of any case, as a sentence with no end. It holds no text from a chart.
func upgradeAnswer(r *result.Result) (string, upgradeWording) {
	for _, wording := range upgradeWordings {
		if cases := casesWith(r, wording.upgrade); len(cases) > 0 && wording.upgrade != "" {
			return wording.says + inCases(len(cases), len(compared(r))), wording
		}
	}
	none := upgradeWordings[len(upgradeWordings)-1]
	return none.says, none
}

// upgradeHeadline also counts what a maintainer has to read although the upgrade goes through.
func upgradeHeadline(r *result.Result) string {
	answer, worst := upgradeAnswer(r)
	counts := countSerious(r.Findings)
	searched := countSerious(slices.DeleteFunc(slices.Clone(r.Findings), func(f result.Finding) bool { return len(f.Cases) > 0 || len(f.When) == 0 }))
	switch {
	case searched == counts && counts != "" && worst.upgrade == result.UpgradeSucceeds:
		return answer + ", but other values give " + counts
	case searched != "" && worst.upgrade == result.UpgradeSucceeds:
		return answer + ", with " + counts + ", of which other values give " + searched
	case counts != "" && worst.upgrade == result.UpgradeSucceeds:
		return answer + ", with " + counts
	case counts != "" && worst.upgrade == "":
		return answer + ", but the run has " + counts
	}
	return answer
}

// countSerious gives "1 error and 2 warnings", or "".
func countSerious(findings []result.Finding) string {
	var counts []string
	for _, severity := range []result.Severity{result.Error, result.Warning} {
		if n := len(slices.DeleteFunc(slices.Clone(findings), func(f result.Finding) bool { return f.Severity != severity || isSetAside(f) })); n > 0 {
			counts = append(counts, count(n, string(severity)))
		}
	}
	return strings.Join(counts, " and ")
}

// upgradeVerdict starts the text report of a diff.
func (t *text) upgradeVerdict() {
	_, worst := upgradeAnswer(t.Result)
	first, total := upgradeHeadline(t.Result), len(compared(t.Result))
	if cases := casesWith(t.Result, worst.upgrade); worst.upgrade != result.UpgradeSucceeds && len(cases) < total {
		t.colored(worst.color, "%s: %s", first, t.whichCases(cases))
	} else {
		t.colored(worst.color, "%s.", first)
	}
	for _, wording := range upgradeWordings {
		cases := casesWith(t.Result, wording.upgrade)
		if len(cases) > 0 && wording != worst && wording.upgrade != result.UpgradeSucceeds {
			t.line("%s%s: %s", wording.says, inCases(len(cases), total), t.whichCases(cases))
		}
	}
	for _, c := range t.Cases {
		if release := c.Release; release != nil && release.BaseVersion != "" && release.Version != "" && release.BaseVersion != release.Version {
			t.line("%s", Line(fmt.Sprintf("%s: %s goes from %s to %s", c.ID, release.Chart, release.BaseVersion, release.Version)))
		}
	}
	upgrades := upgradesByID(t.Result)
	if slices.ContainsFunc(t.Findings, func(f result.Finding) bool { return explains(f, upgrades, result.UpgradeFails) && !t.shows(f) }) {
		t.line("A finding that says why is ignored or has become a note. --verbose --notes shows it.")
	} else if worst.upgrade == result.UpgradeFails && !slices.ContainsFunc(t.Findings, func(f result.Finding) bool { return f.Rejected || f.Severity != result.Note }) {
		t.line("The rule that says why is switched off.")
	}
	t.line("")
}

// whichCases names some cases or, where they are many, their charts.
func (t *text) whichCases(cases []result.Case) string {
	charts := groupBy(cases, func(c result.Case) string { return c.Chart })
	if len(charts) == 1 || t.Verbose {
		return t.firstFew(idsOf(cases))
	}
	var names []string
	for _, own := range charts {
		if len(own) == 1 {
			names = append(names, own[0].ID)
		} else {
			names = append(names, count(len(own), "case")+" of "+chartName(own[0]))
		}
	}
	return t.firstFew(names)
}

func upgradesByID(r *result.Result) map[string]result.Upgrade {
	upgrades := map[string]result.Upgrade{}
	for _, c := range r.Cases {
		upgrades[c.ID] = c.Upgrade
	}
	return upgrades
}

// explains reports whether a finding is a reason why some case has an answer.
func explains(f result.Finding, upgrades map[string]result.Upgrade, answer result.Upgrade) bool {
	return (f.Rejected || f.Severity == result.Error) && slices.ContainsFunc(f.Cases, func(id string) bool { return upgrades[id] == answer })
}

// inUpgradeOrder puts the reasons for the verdict first, and keeps together the findings that can share a hint.
func inUpgradeOrder(r *result.Result, findings []result.Finding) []result.Finding {
	upgrades := upgradesByID(r)
	rank := func(f result.Finding) int {
		return slices.Index([]bool{
			explains(f, upgrades, result.UpgradeFails) && f.Rejected, explains(f, upgrades, result.UpgradeFails),
			explains(f, upgrades, result.UpgradeUnknown), f.Severity == result.Error, f.Severity == result.Warning, true,
		}, true)
	}
	groups := groupBy(findings, func(f result.Finding) string { return fmt.Sprint(rank(f), f.Chart, adviceOf(f)) })
	slices.SortStableFunc(groups, func(a, b []result.Finding) int { return rank(a[0]) - rank(b[0]) })
	return slices.Concat(groups...)
}
