package policy

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// Everything here that shapes a key or a digest belongs to the format of a baseline.

// Digest stands for a text that may hold a secret. Its 16 bits tell neighbours apart, and are too few to
// recover the text from. Where two texts share one, an entry's count still holds.
func Digest(text string) string {
	if text == "" {
		return ""
	}
	return fmt.Sprintf("%.2x", sha256.Sum256([]byte(text)))
}

// A Sighting is one finding of one case, as a baseline sees it.
type Sighting struct {
	// Known is its key, and Format1 the key that it had in that format.
	Known, Format1 Known

	finding result.Finding
	path    fieldpath.Path
	data    any
	// item is the digest of the nameless list items on the path, or "".
	item string
}

var listIndex = regexp.MustCompile(`\[\d+\]`)

// Sight describes a finding in the chart of a folder name, which is installed in a namespace. Data is what
// the path leads through, and may be nil.
func Sight(folder, namespace string, f result.Finding, path fieldpath.Path, data any) Sighting {
	s := Sighting{finding: f, path: path, data: data}
	line := Digest(strings.TrimSpace(f.Source))
	s.Format1 = Known{Chart: folder, Rule: f.Rule, File: f.File, Object: f.Object, Path: listIndex.ReplaceAllString(f.Path, "[]"), Format1: true}
	if f.Path == "" || s.Format1.Path != f.Path {
		s.Format1.Source = line
	}
	s.Known = Known{Chart: folder, Rule: f.Rule, File: f.File, Object: f.Object}
	if f.Namespace != namespace {
		s.Known.Namespace = f.Namespace
	}
	var identity string
	for i, step := range path {
		data, _ = step.Into(data)
		switch name := nameOf(data); {
		case !step.IsIndex && i == 0:
			s.Known.Path = path[:1].String()
		case !step.IsIndex:
			s.Known.Path += strings.TrimPrefix(fieldpath.Keys("_", step.Key).String(), "_")
		case name != "":
			s.Known.Path += "[" + name + "]"
		default:
			s.Known.Path += "[]"
			identity += identityOf(data)
		}
	}
	if len(path) == 0 || identity != "" {
		s.Known.Source = line
	}
	if s.data != nil {
		s.item = Digest(identity)
	}
	return s
}

func scalarAt(item any, keys ...string) string {
	switch value := manifest.Get(item, keys...).(type) {
	case nil, map[string]any, []any:
		return ""
	default:
		return fmt.Sprint(value)
	}
}

func nameOf(item any) string {
	return cmp.Or(scalarAt(item, "name"), scalarAt(item, "metadata", "name"))
}

// identifyingFields tell nameless items apart, in order of preference. Unlike a name, they are also edited.
var identifyingFields = []string{"mountPath", "containerPort", "port", "key", "host", "path", "topologyKey", "alert", "record", "ip", "type"}

func identityOf(item any) string {
	for _, field := range identifyingFields {
		if value := scalarAt(item, field); value != "" {
			return fmt.Sprintf("%s=%q\n", field, value)
		}
	}
	text, _ := json.Marshal(item) // it was decoded from JSON
	return string(text) + "\n"
}

// neighbours gives the digest of every item that a finding with the sighting's key could lie in.
func (s Sighting) neighbours() map[string]bool {
	found := map[string]bool{}
	var visit func(path fieldpath.Path, own, other any, identity string)
	visit = func(path fieldpath.Path, own, other any, identity string) {
		if len(path) == 0 {
			found[Digest(identity)] = true
			return
		}
		own, _ = path[0].Into(own)
		if !path[0].IsIndex {
			other, _ = path[0].Into(other)
			visit(path[1:], own, other, identity)
			return
		}
		items, _ := other.([]any)
		for _, item := range items {
			switch name := nameOf(own); {
			case nameOf(item) != name:
			case name != "":
				visit(path[1:], own, item, identity)
			default:
				visit(path[1:], own, item, identity+identityOf(item))
			}
		}
	}
	visit(s.path, s.data, s.data, "")
	return found
}

// A Tally counts the findings of one case against a baseline. Its zero value is ready.
type Tally struct {
	verdicts map[findingID]Verdict
	// found counts the findings of each key, covered those that an entry took, and edited those of them that
	// lie in an item which the entry does not list.
	found, covered, edited map[Known]int
}

type findingID struct {
	known         Known
	place         result.Place
	path, message string
}

// A Verdict is what a baseline says of one finding.
type Verdict struct {
	// Key is that of the entry which the finding belongs to, whether the baseline has it or not.
	Key     Known
	Covered bool
	// Shared says that an entry of format 1 has already covered another finding of the case.
	Shared bool
	// Needs is the entry that would cover this finding, and the case's earlier ones with its key.
	Needs Entry
}

// Add counts a finding. One that is added again gets the same verdict.
func (t *Tally) Add(b Baseline, s Sighting) Verdict {
	if t.verdicts == nil {
		*t = Tally{map[findingID]Verdict{}, map[Known]int{}, map[Known]int{}, map[Known]int{}}
	}
	id := findingID{s.Known, s.finding.Place, s.finding.Path, s.finding.Message}
	if earlier, repeated := t.verdicts[id]; repeated {
		return earlier
	}
	t.found[s.Known]++
	v := Verdict{Key: s.Known, Needs: Entry{Count: t.found[s.Known]}}
	if s.item != "" {
		v.Needs.Items = []string{s.item}
	}
	// A release may be moved into the namespace that an object has always named.
	inNamespace := s.Known
	inNamespace.Namespace = s.finding.Namespace
	if _, listed := b[inNamespace]; listed {
		v.Key = inNamespace
	}
	if entry, listed := b[v.Key]; listed {
		v.Covered = t.take(v.Key, entry, s)
	}
	if _, listed := b[s.Format1]; listed && !v.Covered {
		v.Key, v.Covered, v.Shared = s.Format1, true, t.covered[s.Format1] > 0
		t.covered[s.Format1]++
	}
	t.verdicts[id] = v
	return v
}

// take uses up one of an entry's count. An item that the entry does not list counts as an edit of a listed one,
// but only for as many as are missing, so that of two neighbours the new one is reported.
func (t *Tally) take(key Known, entry Entry, s Sighting) bool {
	if t.covered[key] >= entry.Count {
		return false
	}
	if s.item != "" && len(entry.Items) > 0 && !slices.Contains(entry.Items, s.item) {
		present := s.neighbours()
		missing := slices.DeleteFunc(slices.Clone(entry.Items), func(item string) bool { return present[item] })
		if kept := len(entry.Items) - len(missing); len(missing) == 0 || t.edited[key] >= entry.Count-kept {
			return false
		}
		t.edited[key]++
	}
	t.covered[key]++
	return true
}
