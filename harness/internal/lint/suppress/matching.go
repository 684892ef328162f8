package suppress

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/lint"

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

// An Occurrence is one finding of one case, as a baseline sees it.
type Occurrence struct {
	// Known is its key, and Format1 the key that it had in that format.
	Known, Format1 Known
	// Former holds the same finding at each of its former places.
	Former []Occurrence

	finding result.Finding
}

var listIndex = regexp.MustCompile(`\[\d+\]`)

// Format1Key gives the key of format 1 for a finding in the chart of a folder name.
func Format1Key(folder string, f result.Finding) Known {
	key := Known{Chart: folder, Rule: f.Rule, File: f.File, Object: f.Object, Path: listIndex.ReplaceAllString(f.Path, "[]"), Format1: true}
	if f.Path == "" || key.Path != f.Path {
		key.Source = Digest(strings.TrimSpace(f.Source))
	}
	return key
}

// NewOccurrence describes a finding, as published and as its rule gave it, in the chart of a folder name, which is
// installed in a namespace.
func NewOccurrence(folder, namespace string, f result.Finding, placed *lint.Finding) Occurrence {
	s := Occurrence{finding: f, Format1: Format1Key(folder, f)}
	s.Known = Known{Chart: folder, Rule: f.Rule, File: f.File, Object: f.Object}
	if f.Namespace != namespace {
		s.Known.Namespace = f.Namespace
	}
	var data any
	if placed.At.Object != nil {
		data = placed.At.Object.Data
	}
	path, identity := placed.At.Path, placed.Identity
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
			identity += identityOf(data, path[i+1:])
		}
	}
	if len(path) == 0 || identity != "" {
		s.Known.Source = Digest(strings.TrimSpace(f.Source))
	}
	s.Known.Detail = Digest(identity)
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

// identifyingFields tell nameless items apart, in order of preference.
var identifyingFields = []string{"mountPath", "containerPort", "port", "key", "host", "path", "topologyKey", "alert", "record", "ip", "type"}

// identityOf takes a nameless item, and the path of the fault within it.
func identityOf(item any, fault fieldpath.Path) string {
	for _, field := range identifyingFields {
		if value := scalarAt(item, field); value != "" {
			return fmt.Sprintf("%s=%q\n", field, value)
		}
	}
	// The item's other values are left out, since one such as a version changes all the time.
	fields, _ := item.(map[string]any)
	faulty, _ := fault.Get(item)
	return fmt.Sprintf("%q %q\n", slices.Sorted(maps.Keys(fields)), scalarAt(faulty))
}

// A Tally counts the findings of one case against a baseline. Its zero value is ready.
type Tally struct {
	verdicts map[findingID]Verdict
	// found counts the findings of each key, and covered those that an entry took.
	found, covered map[Known]int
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
func (t *Tally) Add(b Baseline, s Occurrence) Verdict {
	if t.verdicts == nil {
		*t = Tally{map[findingID]Verdict{}, map[Known]int{}, map[Known]int{}}
	}
	if earlier, repeated := t.verdicts[s.id()]; repeated {
		return earlier
	}
	t.found[s.Known]++
	v := t.match(b, s)
	if v.Covered {
		t.covered[v.Key]++
	}
	for i := 0; i < len(s.Former) && !v.Covered; i++ {
		if former := t.addFormer(b, s.Former[i]); former.Covered {
			v = former
		}
	}
	v.Needs = Entry{Count: t.found[s.Known]}
	t.verdicts[s.id()] = v
	return v
}

// addFormer counts once the findings that are equal at a former place, since they are one to its entry.
func (t *Tally) addFormer(b Baseline, s Occurrence) Verdict {
	if earlier, repeated := t.verdicts[s.id()]; repeated {
		return earlier
	}
	v := t.match(b, s)
	if v.Covered {
		t.covered[v.Key]++
		t.verdicts[s.id()] = v
	}
	return v
}

func (s Occurrence) id() findingID {
	return findingID{s.Known, s.finding.Place, s.finding.Path, s.finding.Message}
}

// match looks for the entry that would cover a finding.
func (t *Tally) match(b Baseline, s Occurrence) Verdict {
	v := Verdict{Key: s.Known}
	// A release may be moved into the namespace that an object has always named.
	inNamespace := s.Known
	inNamespace.Namespace = s.finding.Namespace
	if _, listed := b[inNamespace]; listed {
		v.Key = inNamespace
	}
	v.Covered = t.covered[v.Key] < b[v.Key].Count
	if _, listed := b[s.Format1]; listed && !v.Covered {
		v.Key, v.Covered, v.Shared = s.Format1, true, t.covered[s.Format1] > 0
	}
	return v
}
