package explore

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/testchart"
)

func pathOf(text string) fieldpath.Path { return testchart.Must(fieldpath.Parse(text)) }

func decodeJSON(text string) (data any) {
	if err := json.Unmarshal([]byte(text), &data); err != nil {
		panic(err)
	}
	return data
}

// trialOf takes settings of the form "path=JSON".
func trialOf(confidence Confidence, settings ...string) (trial Trial) {
	for _, text := range settings {
		path, value, _ := strings.Cut(text, "=")
		trial = trial.with(Setting{pathOf(path), decodeJSON(value), confidence})
	}
	return trial
}

func spell(trial Trial) string { return strings.Join(trial.conditions(), " ") }

func TestALaterSettingReplacesThoseThatItOverlaps(t *testing.T) {
	for _, row := range []struct{ name, added, want string }{
		{"another path is sorted in", "b=2", "a.b=1 a.c=1 b=2 c=1"},
		{"the same path", "a.b=2", "a.b=2 a.c=1 c=1"},
		{"a path above", "a={}", "a={} c=1"},
		{"a path below", "c.d=2", "a.b=1 a.c=1 c.d=2"},
		{"a longer key is another path", `cc="<&>"`, `a.b=1 a.c=1 c=1 cc="<&>"`},
	} {
		t.Run(row.name, func(t *testing.T) {
			base := trialOf(declared, "c=1", "a.c=1", "a.b=1")
			if got := spell(base.with(trialOf(declared, row.added).Settings...)); got != row.want {
				t.Errorf("got %s, want %s", got, row.want)
			}
			if got := spell(base); got != "a.b=1 a.c=1 c=1" {
				t.Errorf("the base has become %s", got)
			}
		})
	}
}

func TestTrialKeys(t *testing.T) {
	base := trialOf(declared, "a=1", "b=true")
	for _, row := range []struct {
		name  string
		other Trial
		same  bool
	}{
		{"settings added in another order", trialOf(declared, "b=true", "a=1"), true},
		{"a string that reads as the number", trialOf(declared, `a="1"`, "b=true"), false},
		{"another Kubernetes", Trial{Settings: base.Settings, KubeMinor: 20}, false},
	} {
		t.Run(row.name, func(t *testing.T) {
			if got := base.key() == row.other.key(); got != row.same {
				t.Errorf("the keys are %q and %q", base.key(), row.other.key())
			}
		})
	}
}

func TestShrinkLeavesOnlyWhatTheFaultNeeds(t *testing.T) {
	start := trialOf(declared, "a=1", "b=1", "c=1", "d=1", "e=1", "f=1", "g=1")
	start.KubeMinor = 20
	for _, row := range []struct {
		name  string
		needs []string
	}{
		{"nothing", nil},
		{"the first", []string{"a=1"}},
		{"the last", []string{"g=1"}},
		{"one of each half", []string{"b=1", "f=1"}},
		{"every other", []string{"a=1", "c=1", "e=1", "g=1"}},
		{"the Kubernetes version alone", []string{"kubeVersion=1.20"}},
		{"a setting and the version", []string{"d=1", "kubeVersion=1.20"}},
		{"everything", start.conditions()},
	} {
		t.Run(row.name, func(t *testing.T) {
			got := shrink(start, func(trial Trial) bool {
				return !slices.ContainsFunc(row.needs, func(need string) bool { return !slices.Contains(trial.conditions(), need) })
			})
			if !slices.Equal(got.conditions(), row.needs) {
				t.Errorf("got %q, want %q", got.conditions(), row.needs)
			}
		})
	}
}
