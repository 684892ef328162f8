package report

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/snapshot/diff"
)

// Without --verbose, these many objects are listed as added, as removed, and as having changes that are not shown.
const mostObjects = 15

// chartChanges is what a diff says of one chart, in two parts. A report that must be cut keeps the first.
type chartChanges struct {
	name         string
	images, rest string
}

func (c chartChanges) String() string { return c.images + c.rest }

func chartName(c result.Case) string {
	if c.Release != nil {
		return cmp.Or(c.Release.Chart, c.ID)
	}
	name, _, _ := strings.Cut(c.ID, "/")
	return name
}

// changesOf words the changes of one chart's cases since the base.
func changesOf(base string, cases []result.Case, options TextOptions) chartChanges {
	written := chartChanges{name: chartName(cases[0])}
	changed := slices.DeleteFunc(slices.Clone(cases), func(c result.Case) bool { return len(c.Diffs) == 0 })
	if len(changed) == 0 {
		return written
	}
	t := newText(&result.Result{Base: base, Cases: cases}, options)
	chart, sorted := cases[0].Chart, sortChanges(changed)
	t.line("%s: %d of %s changed since %s", written.name, len(changed), count(len(cases), "case"), base)
	if len(sorted.images) > 0 {
		t.images(chart, sorted.images)
		written.images = t.String()
		t.Reset()
	}
	t.objects(chart, "Objects removed", "-", withAction(sorted.objects, diff.Removed))
	t.objects(chart, "Objects added", "+", withAction(sorted.objects, diff.Added))
	t.fields(chart, sorted.fields)
	if t.Verbose {
		t.fields(chart, slices.Concat(sorted.versions, sorted.checksums, sorted.schemas))
	} else {
		t.foldVersions(sorted.versions)
		t.foldChecksums(sorted.checksums)
		t.foldSchemas(sorted.schemas)
	}
	t.line("")
	written.rest = t.String()
	return written
}

// distinct lists what some changes have, each once.
func distinct(changes []change, of func(change) string) []string {
	all := make([]string, len(changes))
	for i, c := range changes {
		all[i] = of(c)
	}
	return unique(all)
}

func objectsOf(changes []change) []string {
	return distinct(changes, func(c change) string { return objectName(c.Object) })
}

// onlyIn names the cases that have some changes, unless all have.
func (t *text) onlyIn(chart string, group []change) string {
	ids, when := distinct(group, func(c change) string { return c.id }), group[0].When
	if len(ids) == t.cases[chart] {
		return ""
	}
	if slices.ContainsFunc(group, func(c change) bool { return !slices.Equal(c.When, when) }) {
		when = nil
	}
	return "   (" + t.describeCases(chart, ids, when) + ")"
}

var podSpec = regexp.MustCompile(`^spec\.(?:jobTemplate\.spec\.)?template\.spec\.`)

// images never leaves one out, nor cuts one short.
func (t *text) images(chart string, changes []change) {
	for _, group := range groupBy(changes, func(c change) string { return c.Before + "\x00" + c.After }) {
		first := group[0]
		t.line("  Image in %s  %s%s", objectName(first.Object), podSpec.ReplaceAllString(first.Path, ""), t.onlyIn(chart, group))
		for line := range strings.Lines(first.Before) {
			t.whole("    - %s", strings.TrimSuffix(line, "\n"))
		}
		for line := range strings.Lines(first.After) {
			t.whole("    + %s", strings.TrimSuffix(line, "\n"))
		}
		t.origin(chart, first)
		t.alsoIn(group)
	}
}

// alsoIn says where else the first change of a group is made.
func (t *text) alsoIn(group []change) {
	if paths := distinct(group, func(c change) string { return c.Path })[1:]; len(paths) > 0 {
		for i, path := range paths {
			paths[i] = podSpec.ReplaceAllString(path, "")
		}
		t.line("    also at %s", t.firstFew(paths))
	}
	if others := objectsOf(group)[1:]; len(others) > 0 {
		t.line("    also in %s", t.firstFew(others))
	}
}

func (t *text) objects(chart, heading, sign string, changes []change) {
	groups := groupBy(changes, func(c change) string { return c.Object })
	if len(groups) > 0 {
		t.line("  %s", heading)
	}
	for i, group := range groups {
		if i == mostObjects && len(groups) > i+1 && !t.Verbose {
			t.line("    … and %d more (%s); --verbose shows them all", len(groups)-i, countKinds(groups[i:]))
			return
		}
		from := ""
		if group[0].File != "" {
			from = "   from " + formatPlace(chart, group[0].Place)
		}
		t.line("    %s %s%s%s", sign, objectName(group[0].Object), from, t.onlyIn(chart, group))
	}
}

// countKinds takes the changes of each object.
func countKinds(objects [][]change) string {
	kindOf := func(changes []change) string {
		kind, _, _ := strings.Cut(changes[0].Object, "/")
		return kind
	}
	var counts []string
	for _, same := range groupBy(objects, kindOf) {
		counts = append(counts, fmt.Sprintf("%s: %d", kindOf(same[0]), len(same)))
	}
	return strings.Join(counts, ", ")
}

func (t *text) fields(chart string, changes []change) {
	groups := groupEdits(describingLast(changes))
	for i, group := range groups {
		if i == mostChanges && !t.Verbose {
			t.cutFields(groups[i:])
			return
		}
		first := group[0]
		heading := objectName(first.Object) + "  " + first.Path
		if first.Action == string(diff.Reordered) {
			heading += " " + first.Action
		}
		t.line("  %s%s", heading, t.onlyIn(chart, group))
		t.valueLines(diff.Lines(first.Before, first.After))
		t.origin(chart, first)
		t.alsoIn(group)
	}
}

// cutFields says where the changes lie that are not shown.
func (t *text) cutFields(groups [][]change) {
	t.line("  … and %s, which --verbose shows:", count(len(groups), "more change"))
	objects := groupBy(groups, func(group []change) string { return group[0].Object })
	for i, own := range objects {
		if i == mostObjects {
			t.line("    and in %s", count(len(objects)-i, "more object"))
			return
		}
		var names []string
		for _, group := range own {
			names = append(names, fieldName.FindString(group[0].Path))
		}
		t.line("    %s  %s", objectName(own[0][0].Object), t.firstFew(unique(names)))
	}
}

// fieldName is the end of a path: its last key or, below an item of a list, all from that list on.
var fieldName = regexp.MustCompile(`[^.\[\]]*(?:\[[^\]]*\])+(?:\.[^.\[\]]*)?$|(?:[^.\[\]]*\.)?[^.\[\]]*$`)

func (t *text) foldVersions(changes []change) {
	if len(changes) == 0 {
		return
	}
	// The chart's own labels are on more objects than those of a subchart.
	groups := groupBy(changes, func(c change) string { return c.Before + "\x00" + c.After })
	slices.SortStableFunc(groups, func(a, b []change) int { return len(b) - len(a) })
	bumps := distinct(slices.Concat(groups...), func(c change) string { return strings.Trim(c.Before, `"`) + " → " + strings.Trim(c.After, `"`) })
	where := count(len(objectsOf(changes)), "object")
	if pods := slices.DeleteFunc(slices.Clone(changes), func(c change) bool { return !strings.Contains(c.Path, "template.metadata") }); len(pods) > 0 {
		where += " and " + count(len(objectsOf(pods)), "pod template")
	}
	t.line("  Version labels change in %s: %s", where, t.firstFew(bumps))
}

func (t *text) foldChecksums(changes []change) {
	if len(changes) > 0 {
		t.line("  Checksums change in %s", t.firstFew(objectsOf(changes)))
	}
}

func (t *text) foldSchemas(changes []change) {
	if len(changes) == 0 {
		return
	}
	var counts []string
	for _, action := range []diff.Action{diff.Removed, diff.Added, diff.Changed, diff.Reordered} {
		if places := distinct(withAction(changes, action), func(c change) string { return c.Object + c.Path }); len(places) > 0 {
			counts = append(counts, count(len(places), "key")+" "+string(action))
		}
	}
	names := distinct(changes, func(c change) string { return strings.TrimPrefix(c.Object, "CustomResourceDefinition/") })
	t.line("  CRD schemas change in %s: %s", t.firstFew(names), strings.Join(counts, ", "))
}
