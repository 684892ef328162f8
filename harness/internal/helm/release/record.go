package release

import (
	"encoding/json"
	"fmt"
	"path"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/sdk"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// Helm stores a release as JSON, which it compresses with gzip and encodes with base64. That is its record. The JSON
// comes in two parts here, since the chart's files are the same in every release of it.

// FilesInRecord is the JSON of a chart's own templates, values schema and other files, each in base64.
func FilesInRecord(c *chart.Chart) []byte {
	text, _ := json.Marshal(sdk.Tree{Templates: c.Tree.Templates, Schema: c.Tree.Schema, Files: c.Tree.Files}) // it holds only bytes
	return text
}

// RestOfRecord is the JSON of all but FilesInRecord: the defaults, the user's values, the documents and the notes.
func (r *Rendered) RestOfRecord() []byte {
	record := sdk.Record{
		Name: r.Target.Name, Namespace: r.Target.Namespace, Version: 1, Info: &sdk.RecordInfo{},
		Chart: &sdk.Tree{Metadata: r.release.tree.Metadata, Lock: r.release.tree.Lock, Values: r.release.tree.Values}, Config: r.release.Supplied,
	}
	var ordinary strings.Builder
	for _, d := range r.Documents {
		if name := d.Output.Template.Name; d.Hooks == nil {
			fmt.Fprintf(&ordinary, "---\n# Source: %s\n%s", name, d.File.Text)
		} else {
			record.Hooks = append(record.Hooks, &sdk.Hook{Name: manifest.Text(d.Data, "metadata", "name"), Kind: d.Kind, Path: name, Manifest: d.File.Text})
		}
	}
	record.Manifest = ordinary.String()
	for _, output := range r.OutputsInRecord() {
		if isNotes(output.Template.Name) {
			record.Info.Notes = output.Text
		}
	}
	text, _ := json.Marshal(record) // values are decoded from JSON
	return text
}

// OutputsInRecord lists the outputs whose text a record holds: those that have documents, and the root chart's notes.
func (r *Rendered) OutputsInRecord() []*engine.Output {
	hasDocuments := make(map[*engine.Output]bool, len(r.Documents))
	for _, d := range r.Documents {
		hasDocuments[d.Output] = true
	}
	notes := path.Join(r.release.tree.Name(), "templates", "NOTES.txt")
	var outputs []*engine.Output
	for _, output := range r.Outputs {
		if hasDocuments[output] || output.Template.Name == notes {
			outputs = append(outputs, output)
		}
	}
	return outputs
}

// ChartInRecord is the chart as a record has it. Its values include the defaults of the enabled subcharts, if it
// declares any. Releases that enable the same subcharts share it, so it must not be changed.
func (r *Release) ChartInRecord() *sdk.Tree { return r.tree }
