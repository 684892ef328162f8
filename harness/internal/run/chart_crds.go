package run

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

const crdKind = "CustomResourceDefinition"

// crdsOfChart returns the documents in the crds folders of a case's chart and all its subcharts, and then the CRDs that
// its templates render. With an error, it still returns those that it has found.
func (r *Runner) crdsOfChart(ctx context.Context, c *suite.Case) ([]release.Document, error) {
	loaded, err := r.Chart(c)
	if err != nil {
		return nil, err
	}
	documents := r.CRDDocuments(ctx, loaded.CRDs())
	in := r.Render(ctx, Case{Case: c, Scope: Installable, SkipSchema: true})
	if in.Err != nil {
		if len(documents) > 0 && !templatesMention(loaded, crdKind) {
			return documents, nil // many an operator's chart needs values for its other objects
		}
		return documents, fmt.Errorf("%s does not render with its defaults, so its CRDs are unknown: %w", c.Chart, in.Err)
	}
	for _, d := range in.Rendered.Documents {
		if d.Err != nil && strings.Contains(d.File.Text, crdKind) {
			err = fmt.Errorf("%s renders a CRD that does not parse: %s", d.Output.Template.File.Path, d.Err.Message)
		} else if slices.ContainsFunc(d.Objects, schema.IsCRD) {
			documents = append(documents, d)
		}
	}
	return documents, err
}

// withDefaults is a case of a chart with no values, which is rendered even if it lacks a dependency.
func withDefaults(chartPath string, from suite.Settings) *suite.Case {
	c := suite.Plain(suite.Settings{Dependencies: from.Dependencies, SchemaRefs: from.SchemaRefs})
	c.Chart = chartPath
	c.Use = suite.ForSuites
	return c
}

// mayRenderCRD is false of a chart whose templates and values neither have the word, nor read a file that may.
func mayRenderCRD(c *chart.Chart) bool {
	return templatesMention(c, crdKind) || templatesMention(c, "Files")
}

func templatesMention(c *chart.Chart, word string) bool {
	return slices.ContainsFunc(slices.Concat(c.Sources()), func(file *source.File) bool { return strings.Contains(file.Text, word) })
}

func mentions(c *chart.Chart, word string) bool {
	return templatesMention(c, word) || slices.ContainsFunc(c.OtherFiles(), func(content []byte) bool { return bytes.Contains(content, []byte(word)) })
}
