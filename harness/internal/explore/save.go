package explore

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/safefile"
	"github.com/chartrig/chartrig/harness/internal/snapshot"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

const (
	savedHeader = "# Written by `chartrig explore --save`, which replaces this file unless this line is gone.\n"
	configName  = "chartrig.yaml"
	savedFolder = "explored"
)

func wasSaved(path string) bool {
	file, err := source.Read(path)
	return err == nil && strings.HasPrefix(file.Text, strings.TrimSpace(savedHeader))
}

// save writes a config with a case for each error and warning, and a few that keep the coverage. That is chartrig.yaml
// in the chart or, where a config of the user's names the chart, explored/chartrig.yaml. It replaces only a file that it wrote.
func (s *search) save(serious []report) error {
	base := s.starts[0].Start
	if !chart.IsChart(base.Chart) {
		return fmt.Errorf("%s is an archive, so no cases can be saved in it", filepath.ToSlash(base.Chart))
	}
	store, name, config := snapshot.Store{Folder: base.Chart}, configName, map[string]any{}
	if base.Config != "" && !wasSaved(base.Config) {
		name = path.Join(savedFolder, name)
		config["discover"] = false
		config["extends"] = source.Relative(filepath.Dir(store.Path(name)), base.Config)
	}
	if name == configName && base.KubeVersion.Minor != snapshot.DefaultKubeMinor { // on which the defaults would run
		config["kubeVersions"] = []any{base.KubeVersion.String()}
	}
	if suite.Exists(store.Path(name)) && !wasSaved(store.Path(name)) {
		return fmt.Errorf("%s is not as explore wrote it, so it is left alone; move it away to save again", filepath.ToSlash(store.Path(name)))
	}
	cases, names, saved := []any{}, map[string]bool{}, map[string]bool{}
	add := func(t Trial, wanted string, hasSnapshot bool) {
		if saved[t.key()] || s.isCase(t) {
			return
		}
		c := s.definitionOf(t, filepath.Dir(store.Path(name)))
		if c["name"] = freeName(savedFolder+"/"+wanted, names); !hasSnapshot {
			c["snapshot"] = false
		}
		cases, saved[t.key()] = append(cases, c), true
	}
	for _, r := range serious {
		if r.Rule != rules.LeftoverObject { // which no single case shows
			add(r.trigger, "finding-"+r.Rule.ID+"-"+fileWord(r.At.Place.File), false)
		}
	}
	for _, t := range s.covering() {
		add(t.Model.Trial, "coverage-"+s.nameOf(t.Model.Trial), true)
	}
	config["cases"] = cases
	if err := store.Write(name, fmt.Sprintf("%sversion: %d\n%s", savedHeader, suite.ConfigVersion, snapshot.Canonical(config))); err != nil {
		return err
	}
	return keepOutOfPackage(base, name)
}

// keepOutOfPackage adds the config to .helmignore, and the snapshots too if they will lie in the chart.
func keepOutOfPackage(c *suite.Case, name string) error {
	var lines string
	if chart.IsPackaged(c.Chart, name) {
		lines = "/" + strings.TrimSuffix(name, configName) + "\n"
		if name == configName {
			lines = "/" + name + "\n"
		}
	}
	if folder, inside := source.Within(c.Chart, c.Store.Folder); inside && chart.IsPackaged(c.Chart, path.Join(folder, c.CRDSnapshot())) {
		lines += "/" + folder + "/\n"
	}
	if lines == "" {
		return nil
	}
	_, err := safefile.AppendLines(filepath.Join(c.Chart, ".helmignore"), lines)
	return err
}

// definitionOf writes a trial as a case of a config in a folder. The config's own settings are left to "extends".
func (s *search) definitionOf(t Trial, folder string) map[string]any {
	base, c, definition := s.starts[0].Start, t.Case(), map[string]any{}
	var files []any
	set := map[string]any{}
	layers := t.Start.Overrides.Layers
	for _, layer := range layers[:len(layers)-len(s.runner.Flags.Overrides.Layers)] {
		switch {
		case slices.Contains(base.Overrides.Layers, layer):
		case layer.File != nil && layer.File.Path != c.Config && len(set) == 0:
			files = append(files, source.Relative(folder, layer.File.Path))
		default:
			addLeaves(set, nil, layer.Data)
		}
	}
	for _, own := range t.Settings {
		if own.Input == Value {
			set[own.Path.String()] = own.Value
		}
	}
	release := map[string]any{}
	putIf := func(into map[string]any, key string, value any, differs bool) {
		if differs {
			into[key] = value
		}
	}
	putIf(release, "name", c.ReleaseName, c.ReleaseName != base.ReleaseName)
	putIf(release, "namespace", c.Namespace, c.Namespace != base.Namespace)
	putIf(release, "upgrade", *c.Upgrade, *c.Upgrade != *base.Upgrade)
	putIf(definition, "release", release, len(release) > 0)
	putIf(definition, "values", files, len(files) > 0)
	putIf(definition, "set", set, len(set) > 0)
	// The values were tried on one version, and may be too new for the config's others.
	putIf(definition, "kubeVersions", []any{strings.TrimSuffix(c.KubeVersion.Full+c.KubeVersion.Suffix, ".0")}, len(c.KubeVersions) > 0 || c.KubeVersion != schema.MinorVersion(snapshot.DefaultKubeMinor))
	putIf(definition, "helmVersions", []any{c.Helm()}, len(c.HelmVersions) > 0)
	added := slices.DeleteFunc(slices.Clone(c.APIVersions), func(version string) bool { return slices.Contains(base.APIVersions, version) })
	putIf(definition, "apiVersions", asList(added), len(added) > 0)
	putPaths := func(key string, all, ofBase []string) {
		var paths []any
		for _, path := range all {
			if !slices.Contains(ofBase, path) {
				paths = append(paths, source.Relative(folder, path))
			}
		}
		putIf(definition, key, paths, len(paths) > 0)
	}
	putPaths("crds", c.CRDs, base.CRDs)
	putPaths("schemaLocations", c.SchemaLocations, base.SchemaLocations)
	putIf(definition, "capabilities", c.Capabilities, c.Capabilities != base.Capabilities)
	putIf(definition, "podSecurity", c.PodSecurity, c.PodSecurity != base.PodSecurity)
	putIf(definition, "requireSchemas", c.RequiresSchemas(), c.RequiresSchemas() != base.RequiresSchemas())
	putIf(definition, "skipSchemaValidation", c.SkipsSchema(), c.SkipsSchema() != base.SkipsSchema())
	var fixtures []any
	for _, fixture := range c.Fixtures[min(len(base.Fixtures), len(c.Fixtures)):] {
		fixtures = append(fixtures, fixture.Data)
	}
	putIf(definition, "lookup", fixtures, len(fixtures) > 0)
	return definition
}

// addLeaves spells some values as the entries of "set".
func addLeaves(set map[string]any, path fieldpath.Path, data any) {
	mapping, _ := data.(map[string]any)
	if len(mapping) == 0 && len(path) > 0 {
		set[path.String()] = data
	}
	for key, value := range mapping {
		addLeaves(set, path.Key(key), value)
	}
}

// nameOf names a trial after the sections of the values that it changes the most.
func (s *search) nameOf(t Trial) string {
	const mostWords = 3
	weights := map[string]int{}
	for _, own := range t.without(s.root.Model.hasSetting).Settings {
		word := strings.TrimPrefix(string(own.Input), "release.")
		if own.Input == Value {
			word = own.Path[0].Key
		}
		if own.Value == false && len(own.Path) <= 2 {
			word = "no-" + word
		}
		if weights[word]++; !own.isMadeUp() {
			weights[word] += 2
		}
	}
	words := slices.SortedFunc(maps.Keys(weights), func(a, b string) int { return cmp.Or(weights[b]-weights[a], strings.Compare(a, b)) })
	return cmp.Or(plainName(strings.Join(words[:min(len(words), mostWords)], "-")), "base")
}

var notInName = regexp.MustCompile(`[^A-Za-z0-9]+`)

func plainName(text string) string { return strings.Trim(notInName.ReplaceAllString(text, "-"), "-") }

func fileWord(file *source.File) string {
	if file == nil {
		return "chart"
	}
	return plainName(strings.TrimSuffix(filepath.Base(file.Path), filepath.Ext(file.Path)))
}

// freeName numbers a name that is taken, in any letter case.
func freeName(wanted string, taken map[string]bool) string {
	name := wanted
	for n := 2; taken[strings.ToLower(name)]; n++ {
		name = fmt.Sprint(wanted, "-", n)
	}
	taken[strings.ToLower(name)] = true
	return name
}
