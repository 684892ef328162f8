package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/helm/sdk"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// ReleaseSize is for a release that Helm cannot store.
var ReleaseSize = &lint.Rule{
	ID: "release-size", Severity: result.Error,
	Summary: "The release is too large for the Secret in which Helm stores it",
	Doc: "Helm compresses each revision into one Secret, which holds at most 1 MiB. It has every file of the chart that .helmignore " +
		"does not list, the values, the notes and all rendered documents. Of a subchart it has only the values and the rendered documents. " +
		"A record at 90% of the limit gets a warning. The size is an estimate, so it is an error only from 4 KiB over the limit. " +
		"Helm's SQL storage has no such limit: if you use it, switch the rule off.",
	Example: `
-- faulty/Chart.yaml --
apiVersion: v2
name: app # want release-size
version: 1.0.0
-- faulty/values.yaml --
tables: 30
-- fixed/values.yaml --
tables: 3
-- templates/tables.yaml --
{{- range $table := until (int .Values.tables) }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: table-{{ $table }}}
data:
  digests: |
    {{- range until 1000 }}
    {{ sha256sum (print $table "/" .) }}
    {{- end }}
{{- end }}
`,
	Needs:   lint.NeedsRender,
	Release: checkReleaseSize,
}

const (
	// secretLimit is the most data that the API server takes in a Secret.
	secretLimit = 1 << 20
	nearLimit   = secretLimit * 90 / 100
	// surelyOverLimit leaves room for the error of the estimate.
	surelyOverLimit = secretLimit + 4<<10
)

// checkReleaseSize keeps the sizes out of the message, so that the cases of a chart share one finding.
func checkReleaseSize(p *lint.Pass) {
	if p.Target.Deployer.Tool == release.ArgoCD || !mayExceed(p, nearLimit) { // Argo CD stores no release
		return
	}
	size := recordSize(p)
	if size < nearLimit {
		return
	}
	c := p.Release.Chart
	f := p.Report(lint.Finding{At: lint.Target{Place: c.MetadataPlace(c.Tree, "name")}})
	if size > surelyOverLimit {
		f.Rejected, f.Identity = true, "over"
		f.Message = "Helm cannot store the release, since its record is over the 1 MiB that a Secret holds"
	} else {
		f.Severity, f.Identity = result.Warning, "near"
		f.Message = "the release's record is close to the 1 MiB that Helm can store in a Secret"
	}
	hints := []string{fmt.Sprintf("It takes about %s after compression, which is %d%% of the limit.", inKiB(size), size*100/secretLimit)}
	for _, large := range largestInRecord(p, size) {
		if large.file == nil {
			hints[0] += fmt.Sprintf(" %s add about %s.", large.label, inKiB(large.size))
		} else {
			f.Relate(large.file.At(1, 1), "adds about %s%s", inKiB(large.size), large.label)
		}
		if large.remedy != "" && !slices.Contains(hints, large.remedy) {
			hints = append(hints, large.remedy)
		}
	}
	f.Hint = strings.Join(hints, "\n")
}

func inKiB(size int) string { return fmt.Sprintf("%d KiB", (size+512)>>10) }

// A share is what one file, or one set of values, adds to a record.
type share struct {
	file *source.File
	// label follows the size of a file, and names a share that has no file.
	label, remedy string
	parts         []recordPart
	size          int
}

const (
	ignoreRemedy   = "List the files that no template reads in .helmignore."
	subchartRemedy = "Helm stores no file of a subchart, so move large templates and CRDs, and the files that templates read, into one."
)

// sharesOfFiles has one for each file of release.FilesInRecord.
var sharesOfFiles = lint.NewSharedFact(func(c *chart.Chart) (shares []share) {
	files := slices.Concat(c.Tree.Templates, c.Tree.Files)
	if len(c.Schema()) > 0 {
		files = append(files, &sdk.File{Name: "values.schema.json", Data: c.Schema()})
	}
	for _, file := range files {
		remedy := ignoreRemedy
		if folder, _, _ := strings.Cut(file.Name, "/"); folder == "templates" || folder == "crds" {
			remedy = subchartRemedy
		} else if file.Name == "values.schema.json" {
			remedy = ""
		}
		part := newRecordPart(inBase64(len(file.Data)), func() []byte { return asJSON(file) })
		shares = append(shares, share{file: c.FileOf(c.Tree, file.Name), remedy: remedy, parts: []recordPart{part}})
	}
	return shares
})

// sharesOfRecord counts what a template prints towards its file.
func sharesOfRecord(p *lint.Pass) []share {
	shares := slices.Clone(sharesOfFiles.Of(p, p.Release.Chart))
	indexes := map[*source.File]int{}
	for i, s := range shares {
		indexes[s.file] = i
	}
	for _, output := range p.Rendered.OutputsInRecord() {
		file := output.Template.File
		if _, isKnown := indexes[file]; !isKnown {
			indexes[file] = len(shares)
			shares = append(shares, share{file: file})
		}
		s := &shares[indexes[file]]
		s.label, s.parts = ", with what it prints", append(slices.Clip(s.parts), partOfText.Of(p, output.Text))
		if len(output.Text) > 2*len(file.Text) { // in a subchart it would print as much
			s.remedy = ""
		}
	}
	return append(shares,
		share{label: "The default values", parts: []recordPart{partOfDefaults.Of(p, p.Release.ChartInRecord())}},
		share{label: "The case's values", parts: []recordPart{partOfData(p.Release.Supplied)}})
}

// largestInRecord returns the few shares that add most to a record of some size.
func largestInRecord(p *lint.Pass, size int) []share {
	const most = 5
	shares := sharesOfRecord(p)
	rank := func(sizeOf func(recordPart) int) {
		for i, s := range shares {
			shares[i].size = 0
			for _, part := range s.parts {
				shares[i].size += sizeOf(part)
			}
		}
		shares = slices.DeleteFunc(shares, func(s share) bool { return s.size < size/200 })
		slices.SortStableFunc(shares, func(a, b share) int { return cmp.Compare(b.size, a.size) })
	}
	rank(func(part recordPart) int { return part.most })
	rank(func(part recordPart) int { return part.quick() })
	shares = shares[:min(len(shares), most)]
	rank(func(part recordPart) int { return part.best() })
	return shares
}
