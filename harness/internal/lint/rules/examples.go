package rules

import (
	"embed"
	"regexp"
	"strings"

	"golang.org/x/tools/txtar"

	"github.com/chartrig/chartrig/harness/internal/lint"
)

//go:embed examples/*.txtar
var examples embed.FS

// example reads the archive of a rule whose example is not written beside its code.
func example(id string) string {
	data, _ := examples.ReadFile("examples/" + id + ".txtar") // a test requires every example
	return string(data)
}

// An Example is a rule's archive, sorted for readers. A file under faulty/ or fixed/ belongs to that side alone,
// and any other to both. "user.yaml" is passed with -f, and the archive's comment may hold further flags. The tests
// run both sides, and expect findings exactly where a line ends in "# want RULE".
type Example struct {
	Flags                 string
	Shared, Faulty, Fixed []txtar.File
}

var wantComment = regexp.MustCompile(`(?m) *(?:# want .*|\{\{/\* want .*\*/\}\})$`)

// ExampleOf returns a rule's example, with the faulty lines pointed out.
func ExampleOf(rule *lint.Rule) Example {
	archive := txtar.Parse([]byte(wantComment.ReplaceAllString(rule.Example, "   # <-- here")))
	example := Example{Flags: strings.TrimSpace(string(archive.Comment))}
	for _, file := range archive.Files {
		switch side, name, _ := strings.Cut(file.Name, "/"); side {
		case "faulty":
			example.Faulty = append(example.Faulty, txtar.File{Name: name, Data: file.Data})
		case "fixed":
			example.Fixed = append(example.Fixed, txtar.File{Name: name, Data: file.Data})
		default:
			example.Shared = append(example.Shared, file)
		}
	}
	return example
}
