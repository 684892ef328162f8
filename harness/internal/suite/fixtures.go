package suite

import (
	"encoding/json"

	"github.com/chartrig/chartrig/harness/internal/decode"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// readFixtures reads one item of lookup: a file of manifests, or an object written in place.
func (c *config) readFixtures(node decode.Node) []release.Fixture {
	var fixtures []release.Fixture
	add := func(d *manifest.Document, at source.Place) {
		if d.Data != nil && len(d.Objects) == 0 && manifest.Text(d.Data, "kind") == "" {
			node.Failf("%v", source.Errorf(at, "a fixture must be an object"))
		}
		for _, o := range d.Objects {
			if o.APIVersion == "" || o.Kind == "" || o.Name == "" {
				node.Failf("%v", source.Errorf(at, "a fixture needs an apiVersion, a kind and a metadata.name"))
			}
			fixtures = append(fixtures, release.Fixture{Data: release.AsServed(o.Data), Everywhere: o.Namespace == ""})
		}
	}
	if node.IsMap() {
		text, _ := json.Marshal(node.Data()) // it came through JSON
		add(manifest.Parse(string(text)), source.Place{})
		return fixtures
	}
	file, err := source.Read(c.resolve(node))
	if err != nil {
		node.Failf("%v", err)
		return nil
	}
	c.settings.FixtureFiles = append(c.settings.FixtureFiles, file.Path)
	for _, d := range release.Plain(file.Path, file) {
		if d.Err != nil {
			node.Failf("%v", source.Errorf(d.Origin(d.Err.At.Offset).At, "%s", d.Err.Message))
		}
		add(d.Document, d.Origin(0).At)
	}
	return fixtures
}
