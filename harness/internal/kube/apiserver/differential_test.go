package apiserver_test

import (
	"cmp"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/chartrig/chartrig/harness/internal/kube/dryrun"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/internal/testserver"
)

// strictSince is the first version whose server refuses an unknown field.
const strictSince = 25

// leastCaught is the share of the server's refusals below which the test fails.
const leastCaught = 0.97

// TestDifferential compares chartrig's verdicts with those of the kube-apiserver on PATH. DIFFERENTIAL is
// the number of single mutants to try, or "all", and DIFFERENTIAL_SEED draws another sample. With
// DIFFERENTIAL_HELM=4 the mutants are sent by server-side apply.
func TestDifferential(t *testing.T) {
	count := os.Getenv("DIFFERENTIAL")
	if count == "" {
		t.Skip("set DIFFERENTIAL to a number of mutants, with kube-apiserver and etcd on PATH")
	}
	server := testserver.Start(t)
	client, cluster := connect(t, server, objectsIn(t, "testdata/widgets.yaml")[0]), newCluster(t, server.Minor)

	for _, e := range examples() {
		if o := manifest.Parse(e.manifest).Objects[0]; knows(cluster, o) {
			if answer := must(client.Try(t.Context(), o, "")); (answer.Verdict != dryrun.Accepted) != e.refusedIn(server.Minor) {
				t.Errorf("the example is wrong for this server, which says of %s: %v", e.name, answer.Causes)
			}
		}
	}

	var all []mutant
	for _, seed := range seedsFor(t, cluster) {
		if answer := must(client.Try(t.Context(), seed, "")); answer.Verdict != dryrun.Accepted {
			t.Logf("this server refuses the seed %s: %v", seed, answer.Causes)
			continue
		}
		all = append(all, mutants(seed, cluster.Kind(seed.Type()).Schema())...)
	}
	random := rand.New(rand.NewPCG(must(strconv.ParseUint(cmp.Or(os.Getenv("DIFFERENTIAL_SEED"), "1"), 10, 64)), 0))
	if count != "all" {
		random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
		all = all[:min(len(all), must(strconv.Atoi(count)))]
	}

	applied, try := os.Getenv("DIFFERENTIAL_HELM") == "4", client.Try
	if applied {
		try = client.Apply
	}
	var tally tally
	compare := func(all []mutant) {
		var group errgroup.Group
		group.SetLimit(4)
		for _, m := range all {
			group.Go(func() error {
				text := m.text()
				found := rejectionsBy(cluster, text, applied)
				if server.Minor >= strictSince || !slices.ContainsFunc(found, func(f lint.Finding) bool { return f.Rule == rules.UnknownField }) {
					answer, err := try(t.Context(), manifest.Parse(text).Objects[0], "")
					tally.add(m, found, answer, err)
				}
				return nil
			})
		}
		_ = group.Wait() // no task fails
	}
	compare(all)
	doubles := pairs(tally.accepted, random)
	compare(doubles)

	for _, lines := range [][]string{tally.failed, tally.missed, tally.alarms} {
		slices.Sort(lines)
	}
	t.Logf("no verdict:\n%s\nmissed:\n%s", strings.Join(tally.failed, "\n"), strings.Join(tally.missed, "\n"))
	t.Logf("1.%d, %d single and %d double mutants: caught %d/%d, false alarms %d/%d, no verdict %d", server.Minor, len(all), len(doubles),
		tally.refused-len(tally.missed), tally.refused, len(tally.alarms), len(tally.accepted), len(tally.failed))
	if len(tally.alarms) > 0 {
		t.Errorf("false alarms:\n%s", strings.Join(tally.alarms, "\n"))
	}
	if tally.refused == 0 || len(tally.accepted) == 0 || float64(tally.refused-len(tally.missed)) < leastCaught*float64(tally.refused) {
		t.Errorf("fewer than %.0f%% of the refusals are caught", 100*leastCaught)
	}
}

type tally struct {
	sync.Mutex
	accepted               []mutant
	refused                int
	alarms, missed, failed []string
}

func (t *tally) add(m mutant, found []lint.Finding, answer dryrun.Answer, err error) {
	t.Lock()
	defer t.Unlock()
	switch {
	case err != nil:
		t.failed = append(t.failed, m.String()+": "+err.Error())
	case answer.Verdict == dryrun.Accepted:
		if t.accepted = append(t.accepted, m); len(found) > 0 {
			t.alarms = append(t.alarms, m.String()+": "+found[0].Message)
		}
	default:
		if t.refused++; len(found) == 0 {
			t.missed = append(t.missed, m.String()+": "+answer.Causes[0].Message)
		}
	}
}
