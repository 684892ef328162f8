package rules

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// Millibytes is for a size with the wrong suffix.
var Millibytes = &lint.Rule{
	ID: "millibytes", Severity: result.Warning,
	Summary: "An amount of memory or storage has the suffix m",
	Doc:     "m means a thousandth, so 512m is half a byte. The server accepts it, and the container cannot start. A long number such as 1288490188800m is how Kubernetes itself writes 1.2Gi, and is left alone.",
	Example: example("millibytes"),
	Object:  checkMillibytes,
}

var (
	fewMillibytes = regexp.MustCompile(`^([1-9]\d{0,7}(?:\.\d+)?)m$`)
	sizeKeys      = []string{"memory", "storage", "ephemeral-storage", "sizeLimit", "limits.memory", "requests.memory", "requests.storage"}
)

func checkMillibytes(p *lint.ObjectPass) {
	p.Walk(func(path fieldpath.Path, value any) {
		text, _ := value.(string)
		if !slices.Contains(sizeKeys, path.Last().Key) || !fewMillibytes.MatchString(text) {
			return
		}
		// Java and others write megabytes as m, so the field must be known to hold a quantity.
		own, parent := p.Schema.At(path), path.Parent().Last().Key
		if own != nil && own.Format == "quantity" || parent == "limits" || parent == "requests" {
			p.Report(path, fmt.Sprintf("is %s, which counts thousandths of a byte,", text), fmt.Sprintf("Write %sMi or %[1]sM.", text[:len(text)-1]))
		}
	})
}
