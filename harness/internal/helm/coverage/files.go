package coverage

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/symbolic"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// countedFiles lists the templates of a part that can run, and then its files that go through tpl.
func (t *Tally) countedFiles(part chart.Part) []*source.File {
	files := slices.DeleteFunc(slices.Clone(part.Templates), func(file *source.File) bool { return part.IsLibrary && !symbolic.IsPartial(file) })
	for _, file := range possibleTplFiles(part) {
		hasRun := slices.ContainsFunc(engine.Outline(&source.File{Path: file.Path, Text: strings.ReplaceAll(file.Text, "\r\n", "\n")}),
			func(b engine.BlockOutline) bool { return t.ran[b.Block] })
		if hasRun || slices.Contains(t.tplFiles(), file) {
			files = append(files, file)
		}
	}
	return files
}

// recordedAs returns the file whose blocks renders record for this one. They know the text of tpl only by its content.
func (t *Tally) recordedAs(file *source.File) *source.File {
	if file.IsTemplate {
		return file
	}
	return cmp.Or(chart.FileWithText(t.parts, file.Text), file)
}

// possibleTplFiles lists what .Files holds with an action in it, by name.
func possibleTplFiles(parts ...chart.Part) (files []*source.File) {
	for _, part := range parts {
		for _, name := range slices.Sorted(slices.Values(part.FileNames())) {
			if file := part.File(name); part.IsOwn && strings.Contains(file.Text, "{{") {
				files = append(files, file)
			}
		}
	}
	return files
}

func findTplFiles(loaded *chart.Chart) []*source.File {
	own, others := loaded.Sources()
	if !slices.ContainsFunc(slices.Concat(own, others), func(file *source.File) bool { return strings.Contains(file.Text, ".Files") }) {
		return nil
	}
	return symbolic.Analyze(context.Background(), loaded.Parts()).TplFiles // whose steps are bounded
}
