package lint

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/snapshot/diff"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A Finding is a fault in one case.
type Finding struct {
	// Rule is filled in by the pass that the finding is reported to.
	Rule *Rule
	// Severity replaces the rule's, if set.
	Severity      result.Severity
	Message, Hint string
	At            Target
	// Earlier is where a fault in two parts begins, such as the first of two equal keys. It is for the rule's
	// own Confirm and Explain.
	Earlier *Target
	Related []Related
	// Former holds the places in the chart's own templates by which a stored baseline or config may know a finding
	// that stands elsewhere.
	Former []source.Place
	// relatedFields become Related when the finding is placed.
	relatedFields []relatedField
	Cause         Cause
	// Fixes are what the rule's Repair proposes, if the input asks for that.
	Fixes []Fix
	// Rejected says that the API server or Helm's client refuses the object, and Fatal that Helm does not get that far.
	Rejected, Fatal bool
	// DependsOnCluster says that the object is refused in some clusters, and that only the cluster knows.
	DependsOnCluster bool
	// Doubted says that a value which is unknown offline may be the cause. That makes it a note, whatever its severity.
	Doubted bool
	// Tentative marks a mere candidate, which Confirm mostly withdraws. Certain marks one that needs no Confirm.
	Tentative, Certain bool
	// Identity tells a finding that has no path from others of its rule at its line. Baselines store its digest.
	Identity string
	// Stack is that of a panic.
	Stack string
}

// A Target says where a fault is. A rule names either a part of a document, or a Place in a source file.
type Target struct {
	// InDocument says that the fault is in the document with the index Document. Placing then fills in Place.
	InDocument bool
	Document   int
	Object     *manifest.Object
	// Path is the field of the object or, without one, the path in the values.
	Path fieldpath.Path
	// Offset is the byte of the document's text, where a path cannot say it.
	Offset *int
	// TextLine is a line of the string at the path, from 1.
	TextLine int
	Place    source.Place
	// Template names the file whose run has the fault, for one that lies in no document.
	Template string
}

// PathInDocument differs from the path where the object is an item of a List.
func (t Target) PathInDocument() fieldpath.Path {
	if t.Object == nil {
		return t.Path
	}
	return t.Object.Path.Join(t.Path...)
}

// A Cause says what a fault comes from, as far as that is known. Code that assigns blame reads this, and never a
// finding's wording.
type Cause struct {
	// TemplateText says that the faulty part is written in the template as it stands, and not printed by an action.
	TemplateText bool
	// TemplateLogic says that an action is wrong whatever the values are.
	TemplateLogic bool
	// Value is the path of the value that the faulty part came from.
	Value fieldpath.Path
	// Absent is the object that a reference names, and that the release does not have.
	Absent ObjectName
	// Printed is the faulty text, for a fault that lies in how something is printed.
	Printed string
}

// An ObjectName is the kind and the name of an object.
type ObjectName struct{ Kind, Name string }

// A Related is another place that has a part in a finding.
type Related struct {
	At      source.Place
	Message string
}

type relatedField struct {
	at      Target
	message string
}

// RelateField is Relate for a part of any document. Placing the finding looks its template line up.
func (f *Finding) RelateField(at Target, format string, args ...any) {
	f.relatedFields = append(slices.Clip(f.relatedFields), relatedField{at, fmt.Sprintf(format, args...)})
}

// Level is the finding's severity.
func (f *Finding) Level() result.Severity {
	if f.Doubted {
		return result.Note
	}
	return cmp.Or(f.Severity, f.Rule.Severity)
}

// IsFatal reports whether the finding fails its case whatever the settings.
func (f *Finding) IsFatal() bool { return f.Fatal || f.Rule.Fatal && f.Level() == result.Error }

// Relate adds a related place, unless it is nowhere or the finding already names its line.
func (f *Finding) Relate(at source.Place, format string, args ...any) {
	sameLine := func(other source.Place) bool { return other.File == at.File && other.Line() == at.Line() }
	if at.File != nil && !slices.ContainsFunc(f.Places(), sameLine) {
		f.Related = append(slices.Clip(f.Related), Related{at, fmt.Sprintf(format, args...)})
	}
}

// MoveTo puts a placed finding elsewhere, and keeps its place so far as a related one.
func (f *Finding) MoveTo(to source.Place, formerIs string) {
	former := f.At.Place
	f.At.Place = to
	f.Related = slices.DeleteFunc(slices.Clone(f.Related), func(r Related) bool { return r.At.File == to.File && r.At.Line() == to.Line() })
	f.Relate(former, "%s", formerIs)
}

// Places lists the finding's own place, and then the related ones.
func (f *Finding) Places() []source.Place {
	places := []source.Place{f.At.Place}
	for _, r := range f.Related {
		places = append(places, r.At)
	}
	return places
}

// covers is the relation behind Rule.Yields. In an object, a finding that the server rejects covers its field and
// all below it. In the values, a finding covers its own path.
func (f *Finding) covers(other *Finding) bool {
	if f.At.Object == nil {
		return other.At.Object == nil && len(f.At.Path) > 0 && f.At.Path.Equal(other.At.Path)
	}
	return f.Rejected && f.At.Object == other.At.Object && other.At.Path.HasPrefix(f.At.Path)
}

// TargetsOfChanges says where each difference lies in the documents of its new side. One that is only in the old
// side is in no document.
func TargetsOfChanges(changes []diff.Change, documents []release.Document) []Target {
	indexes := map[*manifest.Document]int{}
	for i, d := range slices.Backward(documents) {
		indexes[d.Document] = i
	}
	targets := make([]Target, len(changes))
	for i, change := range changes {
		targets[i].Document, targets[i].InDocument = indexes[change.Document]
		targets[i].Path = change.Path
		before, wasText := change.Before.(string)
		if after, isText := change.After.(string); wasText && isText {
			targets[i].TextLine = diff.FirstChangedLine(before, after)
		}
	}
	return targets
}
