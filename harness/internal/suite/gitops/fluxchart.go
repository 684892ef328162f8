package gitops

import (
	"cmp"
	"path"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/fetch"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// chartSpec is that of a HelmChart, or of the one that a HelmRelease has Flux make.
type chartSpec struct {
	Chart, Version           string
	SourceRef                reference
	ValuesFiles              []string
	IgnoreMissingValuesFiles bool
}

// readFluxChart gives a release its chart, and starts its values with the files that replace the chart's own.
func (c *cluster) readFluxChart(o *object, spec helmReleaseSpec, r *Release, m *merge) error {
	if (spec.Chart == nil) == (spec.ChartRef == nil) {
		return source.Errorf(o.at("spec"), "%s needs either chart or chartRef", o.identity)
	}
	if spec.Chart != nil {
		return c.readChartSpec(o, specPath.Key("chart", "spec"), r, m)
	}
	id, at := o.resolve(sourceGroup, *spec.ChartRef), o.at("spec", "chartRef")
	if id.kind != "OCIRepository" && id.kind != "HelmChart" {
		return gapAt(at, "the chart of %s is not read", id)
	}
	named, absent := c.find(id, at)
	if named == nil {
		return absent
	}
	if err := named.requireKnown("spec"); err != nil {
		return err
	}
	if id.kind == "HelmChart" {
		return c.readChartSpec(named, specPath, r, m)
	}
	return readOCIRepository(named, &r.Chart)
}

func readOCIRepository(o *object, chart *Chart) error {
	var spec struct {
		URL      string
		Insecure bool
		Ref      struct{ Digest, Semver, SemverFilter, Tag string }
	}
	if err := o.decode(specPath, &spec); err != nil {
		return err
	}
	ref := spec.Ref
	chart.At, chart.Published = o.at("spec", "ref"), fetch.ParseOCI(spec.URL)
	chart.Published.PlainHTTP, chart.Published.Version = spec.Insecure, cmp.Or(ref.Digest, ref.Semver, strings.ReplaceAll(ref.Tag, "_", "+"))
	switch {
	case ref.Digest != "":
	case ref.Semver != "" && ref.SemverFilter != "":
		return gapAt(chart.At, "the version is unknown, since semverFilter is not applied")
	case ref.Semver == "" && !chart.Published.IsExact():
		return gapAt(chart.At, "the tag %s is no version, so only the registry knows which chart it is", cmp.Or(ref.Tag, "latest"))
	}
	return checkPublished(*chart)
}

func checkPublished(chart Chart) error {
	if err := chart.Published.Check(); err != nil {
		return source.Errorf(chart.At, "%v", err)
	}
	return nil
}

// readChartSpec reads the one that an object has at a path.
func (c *cluster) readChartSpec(o *object, at fieldpath.Path, r *Release, m *merge) error {
	var spec chartSpec
	if err := o.decode(at, &spec); err != nil {
		return err
	}
	id, sourceAt := o.resolve(sourceGroup, spec.SourceRef), o.locate(at.Key("sourceRef"), 0)
	if spec.Chart == "" || id.kind == "" || id.name == "" {
		return source.Errorf(o.locate(at, 0), "%s needs a chart, and a sourceRef with a kind and a name", at)
	}
	folder := "."
	if id.kind == "HelmRepository" {
		repository, absent := c.find(id, sourceAt)
		if repository == nil {
			return absent
		}
		r.Chart.At = o.locate(at.Key("version"), 0)
		r.Chart.Published = publishedIn(repository.text("spec", "url"), spec.Chart, spec.Version)
		r.Chart.Published.PlainHTTP = valueAt(repository.data, specPath.Key("insecure")) == true
		if err := cmp.Or(repository.requireKnown("spec", "url"), checkPublished(r.Chart)); err != nil {
			return err
		}
	} else {
		folder, r.Chart.At = nameIn(".", spec.Chart), o.locate(at.Key("chart"), 0)
		if _, err := c.filesOf(id, folder, sourceAt); err != nil {
			return err
		}
		if !c.whole.exists(folder) || c.whole.isFolder(folder) && !c.whole.exists(path.Join(folder, "Chart.yaml")) {
			return source.Errorf(r.Chart.At, "the repository has no chart at %s", spec.Chart)
		}
		r.Chart.Path = c.pathOf(folder)
	}
	for i, written := range spec.ValuesFiles {
		if err := c.addChartValues(spec, i, folder, o.locate(at.Key("valuesFiles").Index(i), 0), r, m); err != nil {
			return err
		} else if i == 0 {
			r.Chart.NoDefaults = nameIn(".", written) != path.Join(folder, "values.yaml")
		}
	}
	return nil
}

// publishedIn moves the folders of a chart's name, which a registry allows, to the repository's address.
func publishedIn(repository, name, version string) fetch.Chart {
	if folder, base := path.Split(name); folder != "" && strings.HasPrefix(repository, "oci://") {
		repository, name = strings.TrimRight(repository, "/")+"/"+strings.Trim(folder, "/"), base
	}
	return fetch.Chart{Repository: repository, Name: name, Version: version}
}

// addChartValues adds one of the valuesFiles. Their paths start at a published chart, or at the repository's root.
func (c *cluster) addChartValues(spec chartSpec, index int, chartFolder string, at source.Place, r *Release, m *merge) error {
	name := nameIn(".", spec.ValuesFiles[index])
	if index == 0 && name == path.Join(chartFolder, "values.yaml") { // the chart's defaults stay its own
		return nil
	}
	if r.Chart.Path != "" && c.whole.exists(name) {
		return c.addFile(m, name, 3)
	}
	if r.Chart.Path == "" {
		if files, isKnown := filesInChart(r.Chart.Published, name); len(files) > 0 {
			return m.addFromChart(files[0], 3, at)
		} else if !isKnown {
			return nil // the chart does not load either
		}
	}
	if spec.IgnoreMissingValuesFiles {
		return nil
	}
	return source.Errorf(at, "there is no values file %s", spec.ValuesFiles[index])
}
