package release

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"sigs.k8s.io/yaml"

	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/sdk"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/parallel"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// Rendered is the output of one render.
type Rendered struct {
	// Documents are in Helm's order of installation, with hooks last.
	Documents []Document
	// Dropped are the documents that Helm leaves out because it does not know their hook.
	Dropped []Document
	Target  Target
	helm4   bool
	// written holds the documents before the deployer has changed or dropped any.
	written []Document
	*engine.Result

	// These are for executing some of the files again.
	release  *Release
	variant  int
	traceErr error
}

type parsedDocument struct {
	*manifest.Document
	Head
}

// Broken reports whether Helm would stop at any document.
func (r *Rendered) Broken() bool { return slices.ContainsFunc(r.Documents, Document.Broken) }

// Render executes the templates.
func (r *Release) Render(ctx context.Context, target Target) (*Rendered, error) {
	result, err := r.executeWithCoverage(ctx, target, engine.Job{Watch: []map[string]any{r.Supplied, r.SetForSubcharts()}})
	if err != nil {
		return nil, err
	}
	rendered := r.builder.arrange(ctx, result)
	rendered.Target, rendered.release = target, r
	if err := rendered.deploy(); err != nil {
		return nil, err
	}
	return rendered, nil
}

func isNotes(name string) bool { return strings.HasSuffix(name, "NOTES.txt") }

// A largeDocument, such as a CRD or a dashboard, is worth a worker of its own.
const largeDocument = 16 << 10

// arrange does what the SDK's SortManifests does, but keeps each document's place in its file and
// parses each distinct text once. Verify holds it to the SDK's result.
func (b *Builder) arrange(ctx context.Context, result *engine.Result) *Rendered {
	rendered := &Rendered{Result: result, helm4: b.Chart.Helm4()}
	parse := func(text string) *parsedDocument {
		return b.documents.Get(text, func() *parsedDocument {
			document := manifest.Parse(text + "\n")
			return &parsedDocument{document, readHead(document)}
		})
	}
	parts := make([][]manifest.Part, len(result.Outputs))
	var large []string
	for i, output := range result.Outputs {
		if !isNotes(output.Template.Name) {
			parts[i] = splitLikeHelm(output.Text, b.Chart.Helm4())
		}
		for _, part := range parts[i] {
			if len(part.Text) > largeDocument && !b.documents.Has(part.Text) {
				large = append(large, part.Text)
			}
		}
	}
	parallel.Prewarm(ctx, b.options.Workers, large, func(text string) {
		if !b.documents.Has(text) {
			parse(text)
		}
	})
	for i, output := range result.Outputs {
		for _, part := range parts[i] {
			parsed := parse(part.Text)
			document := Document{Document: parsed.Document, Head: parsed.Head, Output: output, Start: part.Offset}
			if slices.ContainsFunc(document.Hooks, UnknownHook) {
				rendered.Dropped = append(rendered.Dropped, document)
			} else {
				rendered.Documents = append(rendered.Documents, document)
			}
		}
	}
	b.sortForInstallation(rendered.Documents)
	rendered.written = rendered.Documents
	return rendered
}

func (b *Builder) sortForInstallation(documents []Document) {
	order := b.Chart.Helm.InstallOrder()
	slices.SortStableFunc(documents, func(a, b Document) int {
		return cmp.Or(min(len(a.Hooks), 1)-min(len(b.Hooks), 1), installRank(order, a.Kind)-installRank(order, b.Kind), strings.Compare(a.Kind, b.Kind))
	})
}

func installRank(order []string, kind string) int {
	if rank := slices.Index(order, kind); rank >= 0 {
		return rank
	}
	return len(order)
}

// splitLikeHelm cuts at every line that starts with "---", whatever follows, and trims each part.
// A separator swallows the white space after it, so a second one right behind it is not seen.
// Helm 4 leaves the end of each part as it is. Its releases disagree about the second separator, so there it
// stays only where it cannot change how the document reads.
func splitLikeHelm(text string, helm4 bool) []manifest.Part {
	const blank = " \t\r\n\f"
	var parts []manifest.Part
	end := len(strings.TrimRightFunc(text, unicode.IsSpace))
	start := min(len(text)-len(strings.TrimLeftFunc(text, unicode.IsSpace)), end)
	skipSeparator := func(at int) int { return end - len(strings.TrimLeft(text[at+len("---"):end], blank)) }
	if strings.HasPrefix(text[start:end], "---") {
		start = skipSeparator(start)
	}
	for start < end {
		part, _, more := strings.Cut(text[start:end], "\n---")
		lead := len(part) - len(strings.TrimLeftFunc(part, unicode.IsSpace))
		kept := strings.TrimSpace(part)
		if rest := strings.TrimLeft(strings.TrimPrefix(part, "---"), blank); helm4 && strings.HasPrefix(part, "---") && text[start-1] == '\n' {
			if at := len(part) - len(rest); rest != "" && part[at-1] != '\n' {
				lead = at
			}
		}
		if helm4 && more {
			kept = text[start+lead : start+len(part)+len("\n")]
		} else if helm4 {
			kept = text[start+lead:]
		}
		parts = append(parts, manifest.Part{Offset: start + lead, Text: kept})
		if !more {
			break
		}
		start = skipSeparator(start + len(part) + len("\n"))
	}
	return parts
}

// HookNames are the events that Helm knows.
var HookNames = []string{
	"pre-install", "post-install", "pre-delete", "post-delete", "pre-upgrade", "post-upgrade",
	"pre-rollback", "post-rollback", "test", "test-success",
}

// UnknownHook reports whether a hook's name makes Helm drop the document.
func UnknownHook(name string) bool { return !slices.Contains(HookNames, name) }

var jsonComplaint = regexp.MustCompile(`cannot unmarshal (\w+) into Go (?:struct field \w*\.?(\S+)|value)`)

func readHead(document *manifest.Document) Head {
	if document.Err != nil {
		return Head{}
	}
	kind, hooks, plain := plainHead(document.Data)
	if !plain {
		var simple sdk.Head
		if err := yaml.Unmarshal([]byte(document.File.Text), &simple); err != nil {
			if match := jsonComplaint.FindStringSubmatch(err.Error()); match != nil {
				return Head{Refusal: cmp.Or(match[2], wholeDocument)}
			}
			return Head{Refusal: err.Error()}
		}
		kind, hooks = simple.Kind, nil
		if simple.Metadata != nil {
			if text, ok := simple.Metadata.Annotations[sdk.HookAnnotation]; ok {
				hooks = text
			}
		}
	}
	head := Head{Kind: kind}
	if text, ok := hooks.(string); ok {
		for name := range strings.SplitSeq(text, ",") {
			head.Hooks = append(head.Hooks, strings.ToLower(strings.TrimSpace(name)))
		}
	}
	return head
}

// plainHead spares a second parse of a document whose head holds only strings.
func plainHead(data any) (kind string, hooks any, plain bool) {
	kind, annotations := manifest.Text(data, "kind"), manifest.Map(data, "metadata", "annotations")
	plain = kind != "" && manifest.Text(data, "apiVersion") != "" && manifest.Text(data, "metadata", "name") != "" &&
		(annotations != nil || manifest.Get(data, "metadata", "annotations") == nil)
	for _, annotation := range annotations {
		_, isText := annotation.(string)
		plain = plain && isText
	}
	return kind, annotations[sdk.HookAnnotation], plain
}

// Plain returns the documents of a file that is no template, such as a CRD or a generated manifest.
func Plain(name string, file *source.File) []Document {
	var documents []Document
	output := engine.Verbatim(name, file)
	for _, part := range manifest.Split(file.Text) {
		document := manifest.ParseWhole(part.Text)
		head := Head{Kind: manifest.Text(document.Data, "kind")}
		if _, isMap := document.Data.(map[string]any); !isMap && document.Data != nil {
			head.Refusal = wholeDocument
		}
		documents = append(documents, Document{Document: document, Head: head, Output: output, Start: part.Offset})
	}
	return documents
}

const wholeDocument = "the document"

// Objects lists the objects of some documents.
func Objects(documents []Document) []*manifest.Object {
	var objects []*manifest.Object
	for _, d := range documents {
		objects = append(objects, d.Objects...)
	}
	return objects
}
