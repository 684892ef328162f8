package explore

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/snapshot"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

const savedHeader = "# Written by `chartrig explore --save`, which replaces this file unless this line is gone.\n"

// save writes a config with a case for each trial: chartrig.yaml in the chart or, where a config of the
// user's already names the chart, explored/chartrig.yaml. It replaces only a file that it wrote.
func save(chartPath string, triggers, covering []Trial) error {
	plan, err := suite.NewPlan([]string{chartPath}, suite.Settings{}, "")
	if err != nil {
		return err
	}
	store, config := snapshot.Store{Folder: chartPath}, map[string]any{}
	name := "chartrig.yaml"
	if slices.ContainsFunc(suite.Installations(plan.Entries), func(c *suite.Case) bool { return c.Config != "" && !wasSaved(c.Config) }) {
		name, config["discover"] = "explored/"+name, false
	}
	if suite.Exists(store.Path(name)) && !wasSaved(store.Path(name)) {
		return fmt.Errorf("%s is not as explore wrote it, so it is left alone; move it away to save again", filepath.ToSlash(store.Path(name)))
	}
	cases := []any{}
	for i, trial := range slices.Concat(triggers, covering) {
		set, c := map[string]any{}, map[string]any{"name": fmt.Sprint("explored/coverage-", i+1-len(triggers))}
		for _, s := range trial.Settings {
			set[s.Path.String()] = s.Value
		}
		if c["set"] = set; i < len(triggers) {
			c["name"], c["snapshot"] = fmt.Sprint("explored/finding-", i+1), false
		}
		if trial.KubeMinor != 0 {
			c["kubeVersions"] = []any{fmt.Sprintf("1.%d", trial.KubeMinor)}
		}
		cases = append(cases, c)
	}
	config["cases"] = cases
	return store.Write(name, fmt.Sprintf("%sversion: %d\n%s", savedHeader, suite.ConfigVersion, snapshot.Canonical(config)))
}

func wasSaved(path string) bool {
	file, err := source.Read(path)
	return err == nil && strings.HasPrefix(file.Text, strings.TrimSpace(savedHeader))
}
