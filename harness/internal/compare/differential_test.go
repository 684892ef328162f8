package compare_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/compare"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/testchart"
	"github.com/chartrig/chartrig/internal/testserver"
)

// TestDifferential holds the verdicts on installations and upgrades to those of real Helm 3 and 4, against the
// kube-apiserver on PATH. DIFFERENTIAL_PAIRS is the number of pairs of charts for each Helm, and DIFFERENTIAL_SEED draws others.
func TestDifferential(t *testing.T) {
	count, _ := strconv.Atoi(os.Getenv("DIFFERENTIAL_PAIRS"))
	if count == 0 {
		t.Skip("set DIFFERENTIAL_PAIRS, with kube-apiserver, etcd and Helm 3 on PATH, and HELM4 naming Helm 4")
	}
	seed := testchart.Must(strconv.ParseUint(cmp.Or(os.Getenv("DIFFERENTIAL_SEED"), "1"), 10, 64))
	shapes := readShapes()
	for major, program := range []string{3: "helm", 4: cmp.Or(os.Getenv("HELM4"), "helm4")} {
		if program == "" {
			continue
		}
		t.Run(fmt.Sprint("helm", major), func(t *testing.T) {
			h := &helm{program: program, major: major, server: testserver.Start(t), home: t.TempDir(), counts: map[string]int{}}
			for number := range count {
				t.Run(fmt.Sprint(number), func(t *testing.T) {
					h.tryPair(t, generator{rand.New(rand.NewPCG(seed, uint64(number))), shapes, number})
				})
			}
			for _, outcome := range slices.Sorted(maps.Keys(h.counts)) {
				t.Logf("%s: %d", outcome, h.counts[outcome])
			}
		})
	}
}

type helm struct {
	program, home string
	major         int
	server        *testserver.Server
	// counts holds how often Helm and chartrig gave each pair of verdicts.
	counts map[string]int
}

func (h *helm) run(t *testing.T, args ...string) (verdict result.Upgrade, output string) {
	command := exec.CommandContext(t.Context(), h.program, append(args, "--kubeconfig", h.server.Kubeconfig, "--timeout", "20s")...)
	command.Env = append(os.Environ(), "HOME="+h.home, "KUBECACHEDIR="+filepath.Join(h.home, "cache"), "HELM_NAMESPACE=default")
	text, err := command.CombinedOutput()
	if _, hasRun := err.(*exec.ExitError); err != nil && !hasRun { //nolint:errorlint // exec wraps nothing
		t.Fatal(err)
	} else if err != nil {
		return result.UpgradeFails, string(text)
	}
	return result.UpgradeSucceeds, string(text)
}

func (h *helm) tryPair(t *testing.T, g generator) {
	release := fmt.Sprint("r", g.number)
	old, updated := g.pair()
	before, after := g.chart(release, old), g.chart(release, updated)
	enterRepository(t, merged(files{"app/templates/a.yaml": "", "app/values.yaml": ""}, before), nil)
	options := run.Options{ReleaseName: release, Helm: h.major, KubeVersion: fmt.Sprint("1.", h.server.Minor)}

	// From a chart to itself, the diff says whether the chart can be installed.
	ours := result.UpgradeSucceeds
	itself := testchart.Must(compare.Run(t.Context(), options, compare.Options{Ref: "HEAD"}))
	if slices.ContainsFunc(itself.Findings, func(f result.Finding) bool { return f.Rule == "base-unusable" }) {
		ours = result.UpgradeFails
	}
	theirs, output := h.run(t, "install", release, "app")
	if h.count(t, "install", theirs, ours, output, itself, before); theirs == result.UpgradeFails || ours != theirs {
		return
	}

	write(t, files{"app": ""})
	write(t, after)
	r := testchart.Must(compare.Run(t.Context(), options, compare.Options{Ref: "HEAD"}))
	theirs, output = h.run(t, "upgrade", release, "app")
	h.count(t, "upgrade", theirs, r.Cases[0].Upgrade, output, r, before, after)
}

func merged(all, later files) files {
	maps.Copy(all, later)
	return all
}

func (h *helm) count(t *testing.T, command string, theirs, ours result.Upgrade, output string, r *result.Result, charts ...files) {
	h.counts[fmt.Sprintf("helm %s %s, and chartrig says %s", command, theirs, ours)]++
	if ours == theirs || ours == result.UpgradeUnknown {
		return
	}
	var text strings.Builder
	for _, f := range r.Findings {
		fmt.Fprintf(&text, "%s: %s\n", f.Rule, f.Message)
	}
	for _, chart := range charts {
		text.WriteString("====\n")
		for _, name := range slices.Sorted(maps.Keys(chart))[1:] {
			fmt.Fprintf(&text, "-- %s --%s", name, chart[name])
		}
	}
	t.Errorf("helm %s %s, and chartrig says that it %s\n%s%s", command, theirs, ours, output, &text)
}
