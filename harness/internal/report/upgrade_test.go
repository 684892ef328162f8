package report_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/report"
	"github.com/chartrig/chartrig/harness/internal/result"
)

func diffOf(upgrades ...result.Upgrade) *result.Result {
	r := result.New()
	r.Base = "main"
	for i, upgrade := range upgrades {
		r.Cases = append(r.Cases, result.Case{ID: fmt.Sprint("app/", i), Chart: "app", Status: result.Passed, Upgrade: upgrade})
	}
	return r
}

func changed(path, before, after string) result.Diff {
	return result.Diff{Action: "changed", Object: "Deployment/web", Path: path, Before: before, After: after}
}

func inOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is missing or too early in:\n%.3000s", part, text)
		}
	}
}

func TestADiffStartsWithTheVerdict(t *testing.T) {
	const succeeds, fails, unknown = result.UpgradeSucceeds, result.UpgradeFails, result.UpgradeUnknown
	warned, ignored, twoCharts := diffOf(succeeds), diffOf(fails), diffOf(fails, fails, succeeds, fails)
	warned.Findings = []result.Finding{{Severity: result.Warning}, {Severity: result.Warning, Ignored: "known"}}
	ignored.Findings = []result.Finding{{Severity: result.Error, Rejected: true, Ignored: "known", Cases: []string{"app/0"}}}
	searched := diffOf(succeeds)
	searched.Findings = []result.Finding{{Severity: result.Error, When: []string{"cache=true"}}}
	twoCharts.Cases[3].ID, twoCharts.Cases[3].Chart = "db/0", "db"
	explained := func(r *result.Result) *result.Result {
		r.Findings = []result.Finding{{Severity: result.Error, Rejected: true}}
		return r
	}
	for want, r := range map[string]*result.Result{
		"The upgrade fails.\nThe rule that says why is switched off.": diffOf(fails),
		"The upgrade goes through in all 2 cases.":                    diffOf(succeeds, succeeds),
		"The upgrade goes through, but other values give 1 error.":    searched,
		"The upgrade goes through, with 1 warning.":                   warned,
		"The upgrade fails in 1 of 2 cases: app/1":                    explained(diffOf(succeeds, fails)),
		"The upgrade cannot be judged in 1 of 2 cases: app/1":         diffOf(succeeds, unknown),
		"There is no upgrade to check.":                               diffOf("", ""),

		"The upgrade fails in 3 of 4 cases: 2 cases of app, db/0":                                                  explained(twoCharts),
		"The upgrade fails in 1 of 2 cases: app/1\nThe upgrade cannot be judged in 1 of 2 cases: app/0":            explained(diffOf(unknown, fails)),
		"The upgrade goes through in 1 of 2 cases.\nThere is no upgrade to check in 1 of 2 cases: app/1":           diffOf(succeeds, ""),
		"The upgrade fails.\nA finding that says why is ignored or has become a note. --verbose --notes shows it.": ignored,
	} {
		if got, _, _ := strings.Cut(write(t, "text", r), "\n\n"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTheOrderOfADiff(t *testing.T) {
	r := diffOf(result.UpgradeSucceeds, result.UpgradeFails)
	r.Findings = []result.Finding{
		{Severity: result.Warning, Chart: "app", Message: "a warning", Cases: []string{"app/0"}},
		{Severity: result.Error, Chart: "app", Message: "the reason", Rejected: true, Cases: []string{"app/1"}, When: []string{"tls=true"}},
	}
	r.Cases[0].Diffs = []result.Diff{
		changed(`metadata.labels["helm.sh/chart"]`, "app-1.0.0", "app-1.1.0"),
		changed("metadata.labels.team", "a", "b"),
		changed("spec.template.spec.containers[web].resources.limits.memory", "1Gi", "2Gi"),
		changed("spec.template.spec.containers[web].resources.requests.memory", "1Gi", "2Gi"),
		{Action: "added", Object: "Role/new"},
		{Action: "removed", Object: "Service/old"},
		changed("spec.template.spec.containers[web].image", "web:1", "web:2"),
	}
	for _, format := range []string{"text", "markdown", "html"} {
		inOrder(t, write(t, format, r), "The upgrade fails in 1 of 2 cases: app/1", "the reason", "In: app/1, with tls=true", "a warning",
			"web:2", "Service old", "Role new", "limits.memory", "also at containers[web].resources.requests.memory", "labels.team", "app-1.0.0 → app-1.1.0")
	}
}

func TestWhatADiffFoldsAndWhatLeads(t *testing.T) {
	const chart, version, pod = `labels["helm.sh/chart"]`, `labels["app.kubernetes.io/version"]`, "spec.template.spec."
	const field, image, versions = "Deployment web  ", "Image in", "Version labels"
	old, updated := strings.Repeat("a", 64), `"`+strings.Repeat("1", 64)+`"`
	ofCRD := func(path string) result.Diff {
		return result.Diff{Action: "changed", Object: "CustomResourceDefinition/a.b.c", Path: path, Before: "was", After: "is"}
	}
	for name, test := range map[string]struct {
		diff result.Diff
		want string
	}{
		"chart's version":       {changed("metadata."+chart, "k8s-app-1.0.0-rc.1", "k8s-app-1.0.0"), versions},
		"app's version on pods": {changed("spec.template.metadata."+version, `"1.0"`, "v2.0.1"), versions},
		"chart's name":          {changed("metadata."+chart, "app-1.0.0", "site-1.1.0"), field},
		"version lost":          {changed("metadata."+version, "v1", `""`), field},
		"version label added":   {changed("metadata."+version, "", "v1"), field},
		"another label":         {changed("metadata.labels.version", "v1", "v2"), field},
		"selector":              {changed(`spec.selector["helm.sh/chart"]`, "app-1.0.0", "app-1.1.0"), field},
		"claim template":        {changed("spec.volumeClaimTemplates[data].metadata."+chart, "app-1.0.0", "app-1.1.0"), field},
		"checksum":              {changed("spec.template.metadata.annotations.checksum/config", old, updated), "Checksums"},
		"checksum lost":         {changed("spec.template.metadata.annotations.checksum/config", old, "null"), field},
		"no digest":             {changed("metadata.annotations.checksum-type", "md5", "sha1"), field},
		"digest in data":        {changed("data.checksum", old, updated), field},
		"schema":                {ofCRD("spec.versions[v1].schema.openAPIV3Schema.properties.image"), "CRD schemas"},
		"beside the schema":     {ofCRD("spec.versions[v1].served"), "CustomResourceDefinition a.b.c  "},
		"image of a resource":   {changed("spec.image.tag", "v1", "v2"), image},
		"image in a variable":   {changed(pod+"containers[a].env[RELATED_IMAGE_DB].value", "db:1", "db:2"), image},
		"image in an argument":  {changed(pod+"containers[a].args[0]", "--reloader=example.com/r:1", "--reloader=example.com/r:2"), image},
		"container added":       {changed(pod+"containers[b]", "", "name: b\nimage: b:1"), image},
		"pull policy":           {changed(pod+"containers[a].imagePullPolicy", "Always", "Never"), field},
		"address":               {changed("data.url", "https://example.com/a:1", "https://example.com/a:2"), field},
	} {
		t.Run(name, func(t *testing.T) {
			r := diffOf(result.UpgradeSucceeds)
			r.Cases[0].Diffs = []result.Diff{test.diff}
			inOrder(t, write(t, "text", r), "changed since main\n  "+test.want)
			inOrder(t, report.Text(r, report.TextOptions{Verbose: true}), "+ "+strings.Split(test.diff.After, "\n")[0])
		})
	}
}

func TestACutDiffKeepsEveryImage(t *testing.T) {
	const charts = 60
	r := diffOf()
	var images []string
	for i := range charts {
		c := result.Case{ID: fmt.Sprintf("app%d/defaults", i), Chart: fmt.Sprint("app", i), Upgrade: result.UpgradeFails}
		for key := range 20 {
			c.Diffs = append(c.Diffs, changed(fmt.Sprint("data.key", key), "old", "new"))
			r.Findings = append(r.Findings, result.Finding{Severity: result.Error, Chart: c.Chart, Message: fmt.Sprint(key, strings.Repeat(" long", 20))})
		}
		images = append(images, fmt.Sprintf("app%d@sha256:%s", i, strings.Repeat("f", 128)))
		c.Diffs = append(c.Diffs, changed("spec.template.spec.containers[web].image", "web:1", images[i]))
		r.Cases = append(r.Cases, c)
	}
	inOrder(t, write(t, "text", r), images...)
	inOrder(t, write(t, "text", r), "… and 8 more changes", "Deployment web  data.key12, data.key13, data.key14 and 5 more")
	comment := write(t, "markdown", r)
	inOrder(t, comment, images...)
	inOrder(t, comment, "The upgrade fails", "cut short, but has every changed image", "lines of findings", "lines of changes in app0")
	if len(comment) > 65_536 {
		t.Errorf("the comment has %d bytes", len(comment))
	}
}

func TestARunOfFindingsSharesItsHint(t *testing.T) {
	r := result.New()
	for i, each := range [][2]string{
		{"a", "Quote it."}, {"a", "Quote it."}, {"a", "Quote it.\nReproduce with: this"}, {"b", "Quote it."}, {"b", "Indent it."}, {"a", "Quote it."},
	} {
		r.Findings = append(r.Findings, result.Finding{Rule: each[0], Hint: each[1], Severity: result.Error, Message: fmt.Sprint(i)})
	}
	const want = "error: 0 [a]\n  Quote it.\n\nerror: 1 [a]\n\nerror: 2 [a]\n  Reproduce with: this\n\n" +
		"error: 3 [b]\n  Quote it.\n\nerror: 4 [b]\n  Indent it.\n\nerror: 5 [a]\n  Quote it.\n"
	for _, format := range []string{"text", "markdown"} {
		inOrder(t, write(t, format, r), want)
	}
}
