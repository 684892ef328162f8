package run

import (
	"context"
	"fmt"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/chart"
	"github.com/chartrig/chartrig/harness/internal/deadline"
	"github.com/chartrig/chartrig/harness/internal/diff"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/rules"
)

// A pending item waits for its template line. Of the items with one key, only the first is traced.
type pending[T any] struct {
	item T
	*locator
}

type locator struct {
	key     placeKey
	finding rules.Finding
	// placed is set once the source map has been asked. It is nil if that refuted the finding.
	placed *rules.Finding
}

type placeKey struct {
	template, what string
	// document is set where the line must be exact even if the cases differ in the rest of the document.
	document *manifest.Document
}

func (l *locator) place(traced rules.Input) *rules.Finding {
	if placed, stands := rules.Place(l.finding, traced); stands {
		return &placed
	}
	return nil
}

func newLocator(f rules.Finding, documents []chart.Document, what string, exact bool) *locator {
	l := &locator{finding: f}
	if !f.InDocument {
		l.placed = &l.finding
		return l
	}
	d := documents[f.Document]
	l.key = placeKey{template: d.Output.Template.Name, what: what}
	if exact {
		l.key.document = d.Document
	} else if o := f.Object; o != nil && o.Name != "" && f.Refine == nil {
		// Nearly every case has notes, and they must not keep its documents in memory.
		l.finding.Object = &manifest.Object{Path: o.Path, APIVersion: o.APIVersion, Kind: o.Kind, Namespace: o.Namespace, Name: o.Name}
	}
	return l
}

func pendingFinding(f rules.Finding, documents []chart.Document) *locator {
	return newLocator(f, documents, f.Rule.ID+" "+f.Message, f.Level() != result.Note && !f.Tentative)
}

func pendingChange(change diff.Change, documents []chart.Document) pending[diff.Change] {
	index := slices.IndexFunc(documents, func(d chart.Document) bool { return d.Document == change.Document })
	f := rules.Finding{Document: index, InDocument: index >= 0, Path: change.Path}
	if before, isText := change.Before.(string); isText {
		if after, isText := change.After.(string); isText {
			f.TextLine = diff.FirstChangedLine(before, after)
		}
	}
	return pending[diff.Change]{change, newLocator(f, documents, fmt.Sprint("change ", change.Object, change.Label, change.After), false)}
}

func (o *outcome) locators() []*locator {
	all := slices.Clone(o.findings)
	for _, f := range o.failures {
		all = append(all, f.locator)
	}
	for _, c := range o.changes {
		all = append(all, c.locator)
	}
	return all
}

// locate renders as few cases as it can with a source map, and places everything that is pending.
// The cases are chosen in order, so the result does not depend on the number of workers.
func (s *Session) locate(ctx context.Context, outcomes []*outcome) error {
	type chartKey struct {
		chart string
		placeKey
	}
	type trace struct {
		*outcome
		locators []*locator
	}
	var traces []trace
	first, followers := map[chartKey]*locator{}, map[*locator]*locator{}
	for _, o := range outcomes {
		if o.located {
			continue
		}
		o.located = true
		t := trace{outcome: o}
		for _, l := range o.locators() {
			key := chartKey{o.Chart, l.key}
			switch {
			case l.placed != nil:
			case first[key] == nil || o.Expect != nil && l.key.document != nil:
				first[key], t.locators = l, append(t.locators, l)
			default:
				followers[l] = first[key]
			}
		}
		if len(t.locators) > 0 {
			traces = append(traces, t)
		}
	}
	err := s.spread(ctx, len(traces), func(i int) {
		traced, err := traces[i].input(ctx)
		// A finding that is left without its line is still reported.
		placing, cancel := context.WithTimeout(ctx, deadline.Stage)
		defer cancel()
		for _, l := range traces[i].locators {
			if l.placed = &l.finding; err == nil && placing.Err() == nil {
				l.placed = l.place(traced)
			}
		}
	})
	for follower, leader := range followers {
		follower.placed = leader.placed
	}
	return err
}
