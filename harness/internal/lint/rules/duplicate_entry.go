package rules

import (
	"fmt"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// DuplicateEntry is for two list items with one key.
var DuplicateEntry = &lint.Rule{
	ID: "duplicate-entry", Severity: result.Warning,
	Summary:    "A list names the same entry twice",
	Doc:        "The last env variable of a name wins. Patches, which go by that name, can then drop both, and server-side apply refuses the object, so under Helm 4 this is an error.",
	Example:    example("duplicate-entry"),
	UsesSchema: true,
	Object:     checkDuplicateEntries,
	Release:    reportDryRun(duplicateEntry),
	Explain:    relateFirst,
}

func checkDuplicateEntries(p *lint.ObjectPass) {
	reportRefusals(p, duplicateEntry)
	p.Walk(func(path fieldpath.Path, value any) {
		list, _ := value.([]any)
		if len(list) < 2 {
			return
		}
		own := p.Schema.At(path)
		if own == nil || len(own.ListKeys) == 0 || p.APIKind.CRD != nil {
			return
		}
		seen := map[string]int{}
		for i, item := range list {
			name := entryName(item, own.ListKeys)
			first, repeated := seen[name]
			if !repeated {
				seen[name] = i
				continue
			}
			at := path.Index(i)
			if name != "" && !refusalsOnCreation.Of(p.Object).rejectBelow(at) && !refusalsOnInstall.Of(p.Object).has(duplicateEntry, at) {
				f := p.Report(at, "repeats "+name, "Patches go by that name and can drop both, and server-side apply refuses the object.")
				f.Earlier = atNode(p.Object, p.Entry(path.Index(first)).Value)
			}
		}
	})
}

func entryName(item any, keys []string) string {
	var parts []string
	for _, key := range keys {
		if value := manifest.Get(item, key); value != nil && (key != "protocol" || value != "TCP") { // TCP is the default
			parts = append(parts, fmt.Sprint(key, " ", show(value)))
		}
	}
	return strings.Join(parts, " and ")
}
