package run

import (
	"context"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/source"

	"github.com/chartrig/chartrig/harness/internal/deadline"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/redact"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/snapshot/diff"
)

// A placed finding has its template line. Each case is placed by its own source map: another case may write
// the same text from another line or value, and that decides both whether a finding stands and what ignores it.
type placed struct {
	rules.Finding
	// uses are the credentials at and below its path.
	uses redact.Uses
}

// A placedChange is a difference, with the place that wrote the new value.
type placedChange struct {
	diff.Change
	at placed
}

var placingTooSlow = deadline.Exceeded{What: "finding the template lines", Limit: deadline.Stage}

// place returns what stands of each of a render's findings.
func (o *outcome) place(ctx context.Context, in rules.Input, findings []rules.Finding) [][]placed {
	ctx, cancel := context.WithTimeoutCause(ctx, placingTooSlow.Limit, placingTooSlow)
	defer cancel()
	_ = in.Trace(ctx, findings...) // Place deals with a failure
	all, uses := make([][]placed, len(findings)), map[int]redact.DocumentUses{}
	for i, candidate := range findings {
		for _, f := range rules.Place(ctx, candidate, in) {
			p := placed{Finding: f}
			if f.InDocument {
				if _, known := uses[f.Document]; !known {
					uses[f.Document] = o.usesIn(ctx, in, in.Documents[f.Document])
				}
				p.uses = uses[f.Document].Below(f.PathInDocument())
			}
			p.Refine = nil // which would keep the render in memory
			all[i] = append(all[i], p)
		}
	}
	return all
}

// addFrom records the findings of a render.
func (o *outcome) addFrom(ctx context.Context, in rules.Input, findings ...rules.Finding) {
	for _, p := range slices.Concat(o.place(ctx, in, findings)...) {
		// Nearly every case has notes, and they must not keep its documents in memory.
		if object := p.Object; object != nil && object.Name != "" && o.staysNote(p.Finding) {
			p.Object = &manifest.Object{Path: object.Path, APIVersion: object.APIVersion, Kind: object.Kind, Namespace: object.Namespace, Name: object.Name}
		}
		o.findings = append(o.findings, p)
		o.broken = o.broken || p.IsFatal()
	}
}

func (o *outcome) staysNote(f rules.Finding) bool {
	return f.Level() == result.Note && o.Policy.Severities[f.Rule.ID] == ""
}

// withoutUnseenNotes spares the source map for notes that no report shows, unless an ignore may be waiting for one.
func (s *Session) withoutUnseenNotes(o *outcome, in rules.Input, findings []rules.Finding) []rules.Finding {
	if !s.steering.HideNotes || len(o.Policy.Ignores) > 0 {
		return findings
	}
	own, _ := in.Release.Chart.Sources()
	if slices.ContainsFunc(own, func(file *source.File) bool { return len(s.commentsIn(file)) > 0 }) {
		return findings
	}
	return slices.DeleteFunc(findings, func(f rules.Finding) bool { return f.InDocument && o.staysNote(f) })
}

// add records findings that lie in no document.
func (o *outcome) add(findings ...rules.Finding) {
	for _, f := range findings {
		o.findings = append(o.findings, placed{Finding: f})
		o.broken = o.broken || f.IsFatal()
	}
}

// addChanges records differences, whose new side is the input.
func (o *outcome) addChanges(ctx context.Context, in rules.Input, changes []diff.Change) {
	for i, at := range o.place(ctx, in, sitesOf(changes, in.Documents)) {
		o.changes = append(o.changes, placedChange{changes[i], at[0]})
	}
}

// sitesOf says where in the new documents each change lies, in the form that Place takes.
func sitesOf(changes []diff.Change, documents []release.Document) []rules.Finding {
	indexes := map[*manifest.Document]int{}
	for i, d := range slices.Backward(documents) {
		indexes[d.Document] = i
	}
	sites := make([]rules.Finding, len(changes))
	for i, change := range changes {
		sites[i].Document, sites[i].InDocument = indexes[change.Document]
		sites[i].Path = change.Path
		before, wasText := change.Before.(string)
		if after, isText := change.After.(string); wasText && isText {
			sites[i].TextLine = diff.FirstChangedLine(before, after)
		}
	}
	return sites
}
