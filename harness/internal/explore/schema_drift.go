package explore

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/explore/sample"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/symbolic"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// isForbiddenWrongly is true of a values schema that refuses a key which the chart's own templates use, or the type
// of the field that they print it in.
func (s *chartUnderTest) isForbiddenWrongly(t Trial, f finding) bool {
	usage := s.analysis.Values.Find(f.At.Path)
	// A key that has been dropped may still be tested, in order to tell the user so.
	isRefused := slices.ContainsFunc(s.analysis.Refusals, func(site symbolic.Site) bool { return slices.ContainsFunc(site.When.Values(), f.At.Path.Equal) })
	isOwn := func(site symbolic.Site) bool {
		return s.partOf[site.At.File.Path] == s.partOf[site.Template.Path] && !strings.HasSuffix(site.Template.Path, "NOTES.txt")
	}
	var isUsed func(*symbolic.Usage) bool
	isUsed = func(u *symbolic.Usage) bool {
		return slices.ContainsFunc(u.Sites, isOwn) || u == usage && !isRefused && slices.ContainsFunc(u.Tests, isOwn) ||
			slices.ContainsFunc(u.Fields(), func(key string) bool { return isUsed(u.Step(fieldpath.Step{Key: key})) })
	}
	if usage == nil || !isUsed(usage) || !s.generator.IsOwn(f.At.Path) {
		return false
	}
	return f.isUnknownKey || t.has(func(own Setting) bool {
		return own.Path.Equal(f.At.Path) && own.Confidence >= sample.Typed && s.generator.SchemaContradictsField(own.Path, own.Value)
	})
}

// explainSchemaDrift moves a finding about a sample to the template that reads its value.
func (s *chartUnderTest) explainSchemaDrift(f finding) finding {
	schemaFile := f.At.Place
	if len(f.Related) > 0 && f.Related[0].At.Line() == 0 {
		schemaFile = f.Related[0].At
	}
	usage := s.analysis.Values.Find(f.At.Path)
	if f.At.Place = usage.At; len(usage.Sites) > 0 {
		f.At.Place = usage.Sites[0].At
	}
	f.Related = []lint.Related{{At: schemaFile, Message: "the schema"}}
	if f.isUnknownKey {
		f.Message = fmt.Sprintf("the template reads %s, but the schema allows no such key", f.At.Path)
		f.Hint = "Nobody can set it. Add it to the schema, or remove it from the template."
	} else {
		f.Message = "the schema refuses the type that the template's field takes: " + f.Message
		f.Hint = "Let the schema allow that type too."
		f.Cause.Value = f.At.Path
	}
	return f
}

func isSchemaWord(s Setting) bool { return s.Purpose == sample.SchemaWord }

// refusedWord returns a word of the schema that a call of fail refuses, whatever the other values are. It is nil if there is none.
func (s *chartUnderTest) refusedWord(t Trial, at source.Place) *Setting {
	for _, own := range t.without(func(own Setting) bool { return !isSchemaWord(own) }).Settings {
		isAboutItAlone := func(site symbolic.Site) bool {
			return site.At == at && slices.EqualFunc(site.When.Values(), []fieldpath.Path{own.Path}, fieldpath.Path.Equal)
		}
		if slices.ContainsFunc(s.analysis.Refusals, isAboutItAlone) {
			return &own
		}
	}
	return nil
}

func (s *chartUnderTest) explainRefusedWord(t Trial, f finding) (verdict finding, stands bool) {
	word := s.refusedWord(t, f.At.Place)
	if word != nil {
		f.Message = fmt.Sprintf("the schema allows %s, but the chart refuses it: %s", word, f.Message)
		f.Hint = "Support the word, or remove it from the schema."
	}
	return f, word != nil
}
