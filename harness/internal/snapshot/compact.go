package snapshot

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/snapshot/delta"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/yamldata"
)

// A listing is what a compact file says below an object's id. It is empty for an object that is just its copy.
type listing struct {
	delta.Delta
	// Source is set where it is not that of the copy.
	Source string `json:"source"`
	// Whole is the object, where there is no copy to start from.
	Whole any `json:"whole"`
}

// A listingKey holds all that the listing of an object depends on.
type listingKey struct{ text, source, copyText, copySource string }

// compactText is a snapshot in the compact layout.
func (c *Codec) compactText(s *Snapshot, copies *Copies) string {
	parts := []string{Header{Compact, s.Owner}.line(), "# Each object is its copy in ", filepath.Base(copies.path), ", with the changes below its name.\n"}
	for _, e := range s.Entries {
		held := copies.byID[e.id]
		if e.text == held.text && e.Source == held.source {
			parts = append(parts, "- ", oneLine(e.id), "\n")
			continue
		}
		parts = append(parts, c.listings.Get(listingKey{e.text, e.Source, held.text, held.source}, func() string { return c.list(e, held) }))
	}
	if len(s.Entries) == 0 {
		parts = append(parts, "[]\n")
	}
	return strings.Join(parts, "")
}

// list writes one object as an item of a compact file. The copy may be empty.
func (c *Codec) list(e Entry, held objectCopy) string {
	document := e.Document
	if document == nil {
		document = c.parse(e.text)
	}
	listed, template := c.changesFrom(held, document.Data), onOneLine(e.Source)
	if listed == nil {
		listed, held = map[string]any{"whole": document.Data}, objectCopy{}
	}
	if template != held.source && template != "" {
		listed["source"] = template
	}
	if len(listed) == 0 {
		return "- " + oneLine(e.id) + "\n"
	}
	return Canonical([]any{map[string]any{e.id: listed}})
}

// changesFrom returns nil if a copy is missing or damaged.
func (c *Codec) changesFrom(held objectCopy, data any) map[string]any {
	base, err := c.parseCopy(held)
	if err != nil || base.Data == nil {
		return nil
	}
	changes := delta.Between(base.Data, data)
	// A file with this text passes unread, so a fault in the delta must not be able to hide a difference.
	if rebuilt, err := changes.Apply(base.Data); err != nil || !yamldata.Equal(rebuilt, data) {
		return nil
	}
	return changes.Data()
}

func (c *Codec) parseCompact(file *source.File, copies *Copies) (entries []Entry, err error) {
	list, offset, err := c.parseList(file)
	if err != nil {
		return nil, err
	}
	for i, item := range manifest.List(list.Data) {
		e, err := c.parseItem(item, copies)
		if _, isPlaced := errors.AsType[*source.Error](err); err != nil && !isPlaced && !errors.Is(err, copies.err) {
			offset += list.Offset(list.Find(fieldpath.Path{}.Index(i)).Start())
			err = damaged(source.Place{File: file, Offset: min(offset, len(file.Text))}, err.Error())
		}
		if err != nil {
			return nil, err
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// parseList returns the one document of a compact file that has more than comments, and where it starts.
func (c *Codec) parseList(file *source.File) (list *manifest.Document, offset int, err error) {
	notOneList := damaged(file.Whole(), "it is not one list of objects")
	for _, part := range manifest.Split(file.Text) {
		document, err := c.parsePart(file, part)
		if err != nil {
			return nil, 0, err
		}
		if document.Data == nil {
			continue
		}
		if _, isList := document.Data.([]any); !isList || list != nil {
			return nil, 0, notOneList
		}
		list, offset = document, part.Offset
	}
	if list == nil {
		return nil, 0, notOneList
	}
	return list, offset, nil
}

// A changeKey holds all that a changed copy depends on.
type changeKey struct{ copyText, listing string }

func (c *Codec) parseItem(item any, copies *Copies) (Entry, error) {
	id, text, err := splitItem(item)
	if err != nil {
		return Entry{}, err
	}
	var listed listing
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	decoder.DisallowUnknownFields()
	if decoder.Decode(&listed) != nil || listed.Whole != nil && len(listed.Data()) > 0 {
		return Entry{}, fmt.Errorf("the changes to %s cannot be read", id)
	}
	if listed.Whole != nil {
		return Entry{Source: listed.Source, Document: &manifest.Document{Data: listed.Whole}}, nil
	}
	held, exists := copies.byID[id]
	if copies.byID == nil {
		return Entry{}, cmp.Or(copies.err, fmt.Errorf("its chart's %s is missing", filepath.Base(copies.path)))
	}
	if !exists {
		return Entry{}, fmt.Errorf("%s has no copy of %s", filepath.ToSlash(copies.path), id)
	}
	base, err := c.parseCopy(held)
	if err != nil {
		return Entry{}, err
	}
	document, err := c.changed.Try(changeKey{held.text, string(text)}, func() (*manifest.Document, error) {
		data, err := listed.Apply(base.Data)
		if err != nil {
			return nil, fmt.Errorf("in the copy of %s, %w", id, err)
		}
		return &manifest.Document{Data: data}, nil
	})
	return Entry{Source: cmp.Or(listed.Source, held.source), Document: document}, err
}

// splitItem returns the id of an item, and its listing as JSON.
func splitItem(item any) (id string, listed []byte, err error) {
	if id, isBare := item.(string); isBare {
		return id, []byte("{}"), nil
	}
	if mapping := manifest.Map(item); len(mapping) == 1 {
		for id, data := range mapping {
			listed, err = json.Marshal(data)
			return id, listed, err
		}
	}
	return "", nil, errors.New("an item is not one object")
}
