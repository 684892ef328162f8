package rules

import (
	"embed"
	"regexp"
	"strings"

	"golang.org/x/tools/txtar"
)

// Each rule has an archive that holds a tiny chart twice. A file under faulty/ or fixed/ belongs to that
// side alone, and any other to both. "user.yaml" is passed with -f, and the archive's comment may hold
// further flags. The tests run both sides, and expect findings exactly where a line ends in "# want RULE".
//
//go:embed examples/*.txtar
var examples embed.FS

// An Example is a faulty chart and its correct twin.
type Example struct {
	Flags                 string
	Shared, Faulty, Fixed []txtar.File
}

var wantComment = regexp.MustCompile(`(?m) *(?:# want .*|\{\{/\* want .*\*/\}\})$`)

// Example returns the rule's example, with the faulty lines pointed out. It is empty for a rule about
// the run and not about a chart.
func (r *Rule) Example() Example {
	data, _ := examples.ReadFile("examples/" + r.ID + ".txtar")
	archive := txtar.Parse(wantComment.ReplaceAll(data, []byte("   # <-- here")))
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
