package policy

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/decode"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/snapshot"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// BaselineVersion is the newest format of a baseline file.
const BaselineVersion = 1

// A Known finding is one entry of a baseline. It holds no line number and no wording, so it outlasts
// edits nearby and new releases of chartrig.
type Known struct {
	Chart, Rule, File, Object, Path string
	// Source is the line's text, for a finding that has no path to tell it from others.
	Source string
}

// Inserting an item must not make the findings in the items after it new.
var listIndex = regexp.MustCompile(`\[\d+\]`)

// KnownAs returns the entry that would stand for a finding in the chart of a folder name.
func KnownAs(folder string, f result.Finding) Known {
	known := Known{Chart: folder, Rule: f.Rule, File: f.File, Object: f.Object, Path: listIndex.ReplaceAllString(f.Path, "[]")}
	if f.Path == "" || known.Path != f.Path {
		known.Source = strings.TrimSpace(f.Source)
	}
	return known
}

func (k *Known) fields() map[string]*string {
	return map[string]*string{"chart": &k.Chart, "rule": &k.Rule, "file": &k.File, "object": &k.Object, "path": &k.Path, "source": &k.Source}
}

// A Baseline holds the findings that a repository has accepted for now, and where each is listed.
type Baseline map[Known]source.Place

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
			var known Known
			fields := decode.Fields{}
			for name, field := range known.fields() {
				fields[name] = decode.Into(field, decode.Node.Text)
			}
			item.Fields(fields)
			baseline[known] = item.Place()
		}
	}})
	return baseline, root.Err()
}

// Sorted lists the entries in the order of the file.
func (b Baseline) Sorted() []Known {
	return slices.SortedFunc(maps.Keys(b), func(x, y Known) int {
		return cmp.Or(strings.Compare(x.Chart, y.Chart), strings.Compare(x.File, y.File), strings.Compare(fmt.Sprint(x), fmt.Sprint(y)))
	})
}

// Text is the content of the baseline's file.
func (b Baseline) Text() string {
	findings := []any{}
	for _, known := range b.Sorted() {
		entry := map[string]any{}
		for name, field := range known.fields() {
			if *field != "" {
				entry[name] = *field
			}
		}
		findings = append(findings, entry)
	}
	return fmt.Sprintf("# Findings that chartrig knows of and does not count. `chartrig update --write-baseline` rewrites this.\nversion: %d\n%s",
		BaselineVersion, snapshot.Canonical(map[string]any{"findings": findings}))
}
