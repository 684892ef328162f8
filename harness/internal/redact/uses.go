package redact

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
)

// A Use is a field of the output into which a credential went.
type Use struct {
	Path fieldpath.Path
	// Field is the field's whole text, and Forms what stands for credentials in it.
	Field string
	Forms []string
}

// Uses are the uses of credentials at and below one path of a document.
type Uses []Use

// DocumentUses holds the Uses of a document by their path.
type DocumentUses map[string]Uses

// Below returns the uses at and below a path.
func (uses DocumentUses) Below(path fieldpath.Path) Uses { return uses[path.String()] }

// AddTraced learns which values went into a traced Secret as credentials, however they were encoded on the way.
func (m *Mask) AddTraced(d release.Document, rel *release.Release) {
	for _, field := range d.Fields() {
		parts := dataPath.FindStringSubmatch(field.Path.String())
		if parts == nil && d.Err == nil {
			continue
		}
		// A file of settings has many inputs, and its name says nothing about each.
		sole := !slices.ContainsFunc(field.Inputs, func(input engine.Input) bool { return !slices.Equal(input.Value, field.Inputs[0].Value) })
		for _, input := range field.Inputs {
			text, _ := rel.Value(input.Value).(string)
			if text != "" && (looksLikeCredential(text) || sole && parts != nil && credentialKey.MatchString(parts[2]) && !strings.Contains(text, "\n")) {
				m.add(text, true, false)
				m.addPath(input.Value)
			}
		}
	}
}

// UsesIn finds where a traced document holds credentials.
func (m *Mask) UsesIn(d release.Document) DocumentUses {
	if len(m.paths) == 0 {
		return nil
	}
	uses := DocumentUses{}
	for _, field := range d.Fields() {
		use := Use{Path: field.Path}
		for _, input := range field.Inputs {
			if input.Call == nil && m.paths[valueID(input.Value)] {
				use.Forms = append(use.Forms, input.Text)
			}
		}
		if len(use.Forms) > 0 {
			if data, _ := field.Path.Get(d.Data); isScalar(data) {
				use.Field = fmt.Sprint(data)
			}
			// YAML has changed a text that is not found, as it does 0123.
			if use.Field != "" && len(use.spans(nil, use.Field)) == 0 {
				use.Forms = append(use.Forms, use.Field)
			}
			for depth := range len(use.Path) + 1 {
				above := use.Path[:depth].String()
				uses[above] = append(uses[above], use)
			}
		}
	}
	return uses
}

func (uses Uses) spans(spans []span, text string) []span {
	for _, use := range uses {
		spans = use.spans(spans, text)
	}
	return spans
}

func (use Use) spans(spans []span, text string) []span {
	for _, form := range use.Forms {
		for _, escaped := range formsOf(form) {
			spans = find(spans, text, escaped)
		}
	}
	return spans
}
