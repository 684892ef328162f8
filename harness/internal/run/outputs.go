package run

import (
	"strings"

	"github.com/chartrig/chartrig/harness/internal/reportfile"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// isOutput tells the files that runs write into a folder of inputs, as they do where the chart is the
// repository's root. It goes by content, since a shard does not know where the others write.
func isOutput(file suite.File) bool {
	return file.Name != "" && !strings.Contains("/"+file.Name, "/templates/") && len(reportfile.FormatsOf(file.Path)) > 0
}
