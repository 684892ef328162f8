package helmunittest

import (
	"context"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/assert"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A Runner runs tests. It is safe for concurrent use.
type Runner struct {
	SkipSchema bool
	// Coverage may be nil.
	Coverage release.CoverageSink
	// Parsed lets tests with the same output share one parse.
	Parsed *Cache
}

// A Cache holds parsed documents by their text.
type Cache = memo.Cache[string, *assert.Content]

// An Outcome is what a test gave. With Err or Skip set, no assertion was checked.
type Outcome struct {
	Err      error
	Skip     string
	Verdicts []assert.Verdict // by the index of the assertion
	// CheckedNothing says that the test had no document to look at.
	CheckedNothing bool
	Release        *release.Release

	// spots says where each document lies, by its ID.
	spots []spot
}

// A part is one document of an output.
type part struct {
	*assert.Content
	start, end int
}

type spot struct {
	part
	output int
}

// Run runs a test on a chart that was loaded leniently.
func (r *Runner) Run(ctx context.Context, t *Test, builder *release.Builder, snapshots *Snapshots) *Outcome {
	o := &Outcome{}
	if o.Release, o.Err = builder.Release(t.Overrides); o.Err != nil {
		return o
	}
	if !o.Release.Enables(t.route) {
		o.Skip = "the subchart is switched off"
		return o
	}
	o.Release.SetVersions(t.version, t.appVersion)
	rendered := &assert.Render{Listed: t.listed}
	outputs, err := r.outputs(ctx, t, o.Release, false)
	switch {
	case err == nil:
		o.Err = r.fill(ctx, t, outputs, rendered, o)
	case !t.ExpectsFailure():
		o.Err = err
	default:
		if rendered.Failure = FailureOf(ctx, o.Release, t.target(r.SkipSchema), err); rendered.Failure == nil {
			o.Err = err
		} else if fault, _ := errors.AsType[*engine.Error](err); fault != nil && fault.InPartial {
			rendered.Failure.Template = "" // helm-unittest goes by Helm's message, and lets it count for every template
		} else {
			rendered.Failure.Template = strings.TrimPrefix(rendered.Failure.Template, t.prefix())
		}
	}
	if o.Err != nil {
		return o
	}
	if t.scope.SkipsAll(rendered) {
		o.CheckedNothing = true
		return o
	}
	o.Verdicts = snapshots.Check(t.stored, t.Asserts, rendered)
	o.CheckedNothing = !slices.ContainsFunc(o.Verdicts, func(v assert.Verdict) bool { return !v.CheckedNothing || len(v.Failures) > 0 })
	return o
}

// outputs renders the test's templates, and adds the CRDs that it asks for.
func (r *Runner) outputs(ctx context.Context, t *Test, rel *release.Release, trace bool) ([]*engine.Output, error) {
	target := t.target(r.SkipSchema)
	target.Coverage = r.Coverage
	rendered, err := rel.Execute(ctx, target, trace)
	if err != nil {
		return nil, err
	}
	var crds []*engine.Output
	if t.includeCRDs {
		for _, crd := range rel.CRDs() {
			if target.TestOverrides.Has(crd.Name) {
				crds = append(crds, engine.Verbatim(crd.Name, crd.File))
			}
		}
	}
	return append(crds, rendered.Outputs...), nil
}

// fill parses the outputs, after the post-renderer if there is one.
func (r *Runner) fill(ctx context.Context, t *Test, outputs []*engine.Output, into *assert.Render, o *Outcome) (err error) {
	if t.PostRenderer != nil {
		if outputs, into.Merged, err = postRender(ctx, t.PostRenderer, outputs); err != nil {
			return source.Errorf(t.At, "%v", err)
		}
	}
	for i, output := range outputs {
		var parts []part
		switch path.Ext(output.Template.Name) {
		case ".txt":
			parts = []part{{Content: assert.TextContent(output.Text)}}
		case ".yaml", ".yml", ".tpl":
			var fault *source.Error
			if parts, fault = r.parse(output.Text); fault != nil {
				return r.placeSyntaxError(ctx, t, o.Release, i, fault)
			}
		default:
			continue
		}
		template := assert.Template{Name: strings.TrimPrefix(release.BelowRoot(output.Template.Name), t.prefix())}
		for _, p := range parts {
			template.Documents = append(template.Documents, assert.Document{Content: p.Content, ID: len(o.spots)})
			o.spots = append(o.spots, spot{p, i})
		}
		into.Templates = append(into.Templates, template)
	}
	return nil
}

var separator = regexp.MustCompile(`(?m)^---`)

// parse reads the documents of an output as YAML 1.2, which is how helm-unittest reads them and not how Helm does.
// The place of its error is an offset in the output.
func (r *Runner) parse(text string) ([]part, *source.Error) {
	var parts []part
	start := 0
	for _, cut := range append(separator.FindAllStringIndex(text, -1), []int{len(text), len(text)}) {
		document := text[start:cut[0]]
		content, err := r.Parsed.Try(document, func() (*assert.Content, error) {
			data, fault := readAs[map[string]any](&source.File{Text: document})
			if fault != nil {
				return nil, fault
			} else if len(data) == 0 {
				return nil, nil
			}
			return assert.NewContent(data), nil
		})
		if fault, failed := errors.AsType[*source.Error](err); failed {
			return nil, &source.Error{At: source.Place{Offset: start + max(fault.At.Offset, 0)}, Message: fault.Message}
		}
		if content != nil {
			parts = append(parts, part{content, start, cut[0]})
		}
		start = cut[1]
	}
	return parts, nil
}

func (r *Runner) placeSyntaxError(ctx context.Context, t *Test, rel *release.Release, output int, fault *source.Error) error {
	if t.PostRenderer != nil {
		return source.Errorf(t.At, "the post-renderer's output is %s", fault.Message)
	}
	traced, err := r.outputs(ctx, t, rel, true)
	if err != nil {
		return err
	}
	at := traced[output].Origin(min(fault.At.Offset, len(traced[output].Text)-1)).At
	return &SyntaxError{source.Errorf(at, "the output is %s", fault.Message)}
}

// A SyntaxError is an output that is no YAML, at the template line that wrote it.
type SyntaxError struct{ error }

func (e *SyntaxError) Unwrap() error { return e.error }

// Trace renders a test again with a source map, and returns the documents that failures are about, by their IDs.
// A text file has only its output, and nothing is known of what a post-renderer wrote.
func (r *Runner) Trace(ctx context.Context, t *Test, o *Outcome) []release.Document {
	documents := make([]release.Document, len(o.spots))
	if t.PostRenderer != nil || len(documents) == 0 {
		return documents
	}
	outputs, err := r.outputs(ctx, t, o.Release, true)
	if err != nil {
		return documents
	}
	for _, verdict := range o.Verdicts {
		for _, failure := range verdict.Failures {
			if id := failure.Document; id >= 0 && documents[id].Output == nil {
				s := o.spots[id]
				if documents[id] = (release.Document{Output: outputs[s.output], Start: s.start}); s.end > s.start {
					documents[id].Document = manifest.Parse(outputs[s.output].Text[s.start:s.end])
				}
			}
		}
	}
	return documents
}

var helmPosition = regexp.MustCompile(`^(?:template: \S+|(?:parse|execution) error at \(\S+\):) `)

// FailureOf describes a failed render to failedTemplate. It returns nil for trouble that is not the chart's
// answer to its values, such as a chart that does not load or a render that was cut off.
func FailureOf(ctx context.Context, rel *release.Release, target release.Target, err error) *assert.RenderFailure {
	if violations, refused := errors.AsType[release.Violations](err); refused {
		return &assert.RenderFailure{Messages: []string{violations.HelmMessage()}}
	}
	fault, inTemplate := errors.AsType[*engine.Error](err)
	if !inTemplate || fault.Limit {
		return nil
	}
	message := fault.Message
	if !fault.Deliberate {
		message = helmPosition.ReplaceAllString(rel.HelmMessage(ctx, target, fault), "")
	}
	failure := &assert.RenderFailure{Template: release.BelowRoot(fault.Template), Messages: []string{message}}
	// helm-unittest drops the first line of a message that has several, and the context of some others.
	if _, rest, several := strings.Cut(message, "\n"); several {
		failure.Messages = append(failure.Messages, rest)
	}
	if _, cause, found := strings.Cut(message, ">: "); found && !fault.Deliberate {
		failure.Messages = append(failure.Messages, cause)
	}
	return failure
}
