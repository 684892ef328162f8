package suppress

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/decode"
	"github.com/chartrig/chartrig/harness/internal/snapshot"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// BaselineVersion is the newest format of a baseline file.
const BaselineVersion = 2

// A Known finding is the key of a baseline's entry. It holds no line number and no wording, so it outlasts
// edits nearby and new releases of chartrig.
type Known struct {
	Chart, Rule, File, Object string
	// Namespace is empty for the release's own.
	Namespace string
	// Path has the name of each list item in place of its index, as in env[PORT].value, or [] where there is none.
	Path string
	// Source is the Digest of the line, for a finding that its path does not tell from others.
	Source string
	// Detail is the Digest of the nameless list items on the path, or of what else the finding is about.
	Detail string
	// Format1 marks an entry of that format. It has no namespace and no names of items, and covers any number of findings.
	Format1 bool
}

func (k *Known) fields() map[string]*string {
	return map[string]*string{
		"chart": &k.Chart, "rule": &k.Rule, "file": &k.File, "object": &k.Object, "namespace": &k.Namespace, "path": &k.Path,
		"source": &k.Source, "detail": &k.Detail,
	}
}

// An Entry says how much a baseline accepts of the findings with one key.
type Entry struct {
	// Count is the most of them that one case may have.
	Count int
	// Flags is the Digest of the flags that the finding took, or "" if a plain run has it.
	Flags string
	At    source.Place
}

// With returns an entry that accepts what either does.
func (e Entry) With(other Entry) Entry {
	if e.Count == 0 || other.Flags == "" {
		e.Flags = other.Flags
	}
	e.Count = max(e.Count, other.Count)
	return e
}

// A Baseline holds the findings that a repository has accepted for now.
type Baseline map[Known]Entry

// ParseBaseline reads a baseline file.
func ParseBaseline(file *source.File) (Baseline, error) {
	root, err := decode.Parse(file)
	if err != nil {
		return nil, err
	}
	var version int
	for _, entry := range root.Entries() {
		if entry.Name() == "version" {
			version = entry.Int()
		}
	}
	if version > BaselineVersion {
		root.Failf("the baseline has format %d, and this chartrig reads up to format %d; install a newer one", version, BaselineVersion)
	}
	baseline := Baseline{}
	root.Fields(decode.Fields{"version": func(decode.Node) {}, "findings": func(n decode.Node) {
		for _, item := range n.Items() {
			known, entry := readEntry(item, version)
			if earlier, repeated := baseline[known]; repeated {
				entry = entry.With(earlier)
			}
			baseline[known] = entry
		}
	}})
	return baseline, root.Err()
}

func readEntry(node decode.Node, version int) (Known, Entry) {
	known, entry := Known{Format1: version < 2}, Entry{Count: 1, At: node.Place()}
	fields := decode.Fields{}
	for name, field := range known.fields() {
		fields[name] = decode.Into(field, decode.Node.Text)
	}
	if known.Format1 {
		delete(fields, "namespace")
		delete(fields, "detail")
		node.Fields(fields)
		known.Source = Digest(known.Source) // format 1 holds the line itself
		return known, entry
	}
	maps.Copy(fields, decode.Fields{
		"format1": decode.Into(&known.Format1, decode.Node.Bool),
		"flags":   decode.Into(&entry.Flags, decode.Node.Text),
		"count": func(n decode.Node) {
			if entry.Count = n.Int(); entry.Count < 1 {
				n.Failf("count must be at least 1")
			}
		},
	})
	node.Fields(fields)
	return known, entry
}

// Sorted lists the keys in the order of the file.
func (b Baseline) Sorted() []Known {
	return slices.SortedFunc(maps.Keys(b), func(x, y Known) int {
		if order := cmp.Or(strings.Compare(x.Chart, y.Chart), strings.Compare(x.File, y.File)); order != 0 {
			return order
		}
		return strings.Compare(fmt.Sprintf("%#v", x), fmt.Sprintf("%#v", y))
	})
}

// Text is the content of the baseline's file.
func (b Baseline) Text() string {
	findings := []any{}
	for _, known := range b.Sorted() {
		findings = append(findings, entryData(known, b[known]))
	}
	return fmt.Sprintf("# Findings that chartrig knows of and does not count. `chartrig update --write-baseline` rewrites this.\nversion: %d\n%s",
		BaselineVersion, snapshot.Canonical(map[string]any{"findings": findings}))
}

func entryData(known Known, entry Entry) map[string]any {
	data, texts := map[string]any{}, known.fields()
	texts["flags"] = &entry.Flags
	for name, text := range texts {
		if *text != "" {
			data[name] = *text
		}
	}
	if known.Format1 {
		data["format1"] = true
	}
	if entry.Count > 1 {
		data["count"] = json.Number(strconv.Itoa(entry.Count))
	}
	return data
}
