package explore

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/explore/sample"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/symbolic"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// leastConfidence holds the rules that are about how a template treats a value, and not about what the value says.
// Such a finding is the chart's fault if the sample in it is at least this sure. For any other rule, a sample in the
// faulty field is itself the fault.
var leastConfidence = map[*lint.Rule]sample.Confidence{
	rules.YAMLSyntax:       sample.Shaped,
	rules.MissingSeparator: sample.Shaped,
	rules.FormatLeak:       sample.Shaped,
	rules.UnevenSetting:    sample.Shaped,
	rules.DiscardedValue:   sample.Shaped,
	rules.Indent:           sample.Shaped,
	rules.WrongType:        sample.Typed,
	rules.UnknownField:     sample.Typed,
	rules.StaleLiteral:     sample.Typed,
	rules.TemplateError:    sample.Typed,
}

// referenceRules are those for a name, a port or a selector that leads nowhere.
var referenceRules = []*lint.Rule{
	rules.MissingObject, rules.MissingKey, rules.MissingPort, rules.EmptySelector,
	rules.GoverningService, rules.ServiceURL, rules.NotesCommand, rules.StrayEndpoint,
}

// commonPorts may stand in a config file for another program than the one whose port is changed.
var commonPorts = []any{80.0, 443.0, 8080.0, 8443.0}

// parserError comes from a function that takes only text of a certain form.
var parserError = regexp.MustCompile(`^error calling (?:semver|urlParse|must(?:Regex|ToDate|FromJson|DateModify)|buildCustomCert)`)

// privilegeWords are in the name of a switch that is there to give a pod more than Pod Security allows.
var privilegeWords = regexp.MustCompile(`(?:\b[hH]|[a-z]H)ost(?:[A-Z]|\b)|(?i:privilege|capabilit)`)

// isRefused is also true of what a presumed CRD refuses, so that blame does not depend on where a CRD came from.
func (f finding) isRefused() bool {
	return f.Rejected || f.DependsOnCluster && (f.Rule.UsesSchema || f.Rule == rules.Indent)
}

func isGuessed(s Setting) bool { return s.Confidence == sample.Guessed }

// feeds reports whether a setting has gone into a finding's field. Where the source map has lost track of it, the
// words that only this sample has tell.
func (s Setting) feeds(f finding) bool {
	return s.Input == Value && slices.ContainsFunc(f.inputs, func(input fieldpath.Path) bool { return input.HasPrefix(s.Path) }) ||
		s.isMadeUp() && f.At.Object != nil && sample.ShareMark(s.spelt, f.At.Path.Last().Key+sample.JSON(f.data))
}

// sourcesOf keeps the settings that have gone into a finding's field, or all if none has.
func (t Trial) sourcesOf(f finding) Trial {
	if sources := t.without(func(s Setting) bool { return !s.feeds(f) }); len(sources.Settings) > 0 {
		return sources
	}
	return t
}

// withFirstItems cuts each list of maps that is made up down to one item.
func (t Trial) withFirstItems() Trial {
	for _, s := range t.Settings {
		if items, _ := s.Value.([]any); len(items) > 1 && !isScalar(items[0]) {
			s.Value = items[:1]
			t = t.with(valueSetting(s.Path, s.Sample))
		}
	}
	return t
}

func (t Trial) holdsSample(f finding) bool {
	return t.has(func(s Setting) bool { return s.isMadeUp() && s.feeds(f) })
}

// isWrittenWrongly is true of a fault that the template has whatever the values are, once they reach it.
func isWrittenWrongly(f finding) bool {
	switch f.Rule {
	case rules.StaleDependency, rules.IgnoredSwitch:
		return true
	case rules.APIUnavailable, rules.APIDeprecated:
		return len(f.inputs) == 0
	case rules.UnknownField:
		return f.Cause.TemplateText
	case rules.NullDrift:
		return f.Cause.TemplateText && strings.HasSuffix(strings.TrimSpace(f.At.Place.LineText()), ": null")
	case rules.Indent: // else it depends on the value's type
		return f.Cause.TemplateText && f.isRefused()
	case rules.DiscardedValue, rules.SwallowedError:
		return false
	}
	return f.Cause.TemplateLogic
}

// isSamplesFault goes by the finding alone, so the trial need not be shrunk.
func (s *chartUnderTest) isSamplesFault(t Trial, f finding) bool {
	switch {
	case len(t.Settings) == 0 || isWrittenWrongly(f):
		return false
	case f.Rule == rules.ValuesSchema:
		return !s.isForbiddenWrongly(t, f)
	case f.Rule == rules.TemplateRefusal:
		return false
	case f.Rule == rules.ValuesShape:
		return !t.has(func(own Setting) bool {
			return own.Path.Equal(f.At.Path) && own.Purpose == sample.OtherShape && own.Confidence >= sample.Shaped
		})
	case f.Rule == rules.UnexpandedTemplate:
		return t.has(func(own Setting) bool {
			return own.feeds(f) && own.Purpose != sample.TemplateText && own.Confidence != sample.Documented
		})
	}
	return t.has(func(own Setting) bool { return own.feeds(f) && !own.mustWorkIn(f) })
}

// mustWorkIn reports whether a setting is no excuse for a finding in whose field it stands.
func (s Setting) mustWorkIn(f finding) bool {
	least, isAboutTreatment := leastConfidence[f.Rule]
	switch {
	case s.Purpose == sample.SchemaWord:
		return true
	case f.Rule == rules.UnknownField && sample.ShareMark(s.spelt, f.At.Path.Last().Key):
		return false
	case f.Rule == rules.YAMLSyntax && !s.isMadeUp(): // such as "-", which has its meaning elsewhere
		return s.Text() == ""
	case f.Rule == rules.WrongType && s.Value == true && f.data == true:
		return s.isSwitchIn(f)
	case f.data == "<nil>":
		return s.Confidence >= sample.Typed
	case f.Rule == rules.WrongType && s.isMadeUp() && s.Confidence != sample.Documented && isScalar(f.data) && !f.field.Is("object") && !f.field.Is("array"):
		return s.Purpose == sample.NeedsQuotes // else it is the made-up word that does not fit
	case f.Rule == rules.WrongType && sample.JSON(f.data) == sample.JSON(s.Value): // only the type of the whole is in question
		least = sample.Shaped
	case f.Rule == rules.Indent && f.isRefused() && !f.Cause.TemplateText:
		least = sample.Typed // a key of ours that would fit elsewhere proves nothing
	case slices.Contains(referenceRules, f.Rule):
		return isNameOverride(s) || !s.isMadeUp()
	case !isAboutTreatment:
		return !s.isMadeUp() && (!f.isRefused() || f.Cause.TemplateText && f.Rule != rules.InvalidValue)
	}
	return s.Confidence >= least
}

// isSwitchIn is false where the default false only stands for "not set", as in sampleLimit: false for the field of that name.
func (s Setting) isSwitchIn(f finding) bool {
	path := f.At.Path
	isFreeKey := path[0].Key != "spec" || slices.Contains([]string{"labels", "annotations"}, path.Parent().Last().Key)
	return s.Confidence >= sample.Typed && (isFreeKey || path.Last().Key == "value" || path.Last().Key != s.Path.Last().Key)
}

// verdictOn judges a finding of a trial that needs each of its settings. It may turn the finding into a note.
func (p *prober) verdictOn(ctx context.Context, t Trial, of fault, f finding) (verdict finding, stands bool) {
	if f.Rule == rules.TemplateRefusal {
		return p.explainRefusedWord(t, f)
	}
	// A setting without which the chart does not render at all has no part in the fault, unless it may be of the wrong type.
	causes := t.without(func(s Setting) bool {
		seen := p.observe(ctx, t.without(s.equal))
		isNeeded := seen.refusal != nil && f.Rule != rules.ValuesSchema || !seen.isRendered && p.root.Model.hasSetting(s)
		return isNeeded && (!isGuessed(s) || !p.isUsedIn(s, f.template))
	})
	switch {
	case p.isSamplesFault(t, f):
		return f, false
	case len(causes.Settings) == 0:
		return f, true
	case f.Rule == rules.ValuesSchema:
		return p.explainSchemaDrift(f), true
	case p.isForeign(f.Finding.Finding):
		return f, false
	case causes.has(func(s Setting) bool { return p.mayHaveCaused(s, f) }):
		return f, false
	case f.Rule == rules.APIDeprecated && causes.has(func(s Setting) bool { return s.Input == KubeVersion }):
		return f, false // the chart has an eye on the version
	case f.Rule == rules.TemplateError && !isWrittenWrongly(f) && !p.observe(ctx, t.withFirstItems()).has(of.key):
		return f, false // only the first item has been given what the chart asks for
	case f.Rule == rules.UnevenSetting && causes.has(func(s Setting) bool { return s.Input == Value && !symbolic.IsTrue(s.Value) }):
		return f, false // the user has asked for the difference
	case !f.isRefused() && f.Rule != rules.DuplicateObject && causes.has(Setting.isLongName) &&
		slices.ContainsFunc(p.ownFaults(p.observe(ctx, t)), func(other fault) bool { return other.rule == rules.DuplicateObject }):
		return f, false // it has met the wrong one of two objects whose names are cut to the same
	case f.Rule == rules.ValuesShape:
		// The default's shape is wrong only if the other shape works.
		return f, !slices.ContainsFunc(p.ownFaults(p.observe(ctx, t)), func(other fault) bool { return other.level == result.Error })
	}
	for _, s := range causes.Settings {
		if s.Confidence == sample.Documented && s.feeds(f) {
			f.Relate(p.generator.Declaration(s.Path), "the value is the example that the comments give for %s", s.Path)
		}
	}
	return p.demote(ctx, t, causes, of, f)
}

// isForeign is true of a finding that lies wholly in a subchart which others maintain.
func (s *chartUnderTest) isForeign(f lint.Finding) bool {
	return !s.isOwn(f.At.Place.File) && !slices.ContainsFunc(f.Related, func(r lint.Related) bool { return r.At.File.IsTemplate && s.isOwn(r.At.File) })
}

// mayHaveCaused is for a setting that a finding needs, although it may not stand in the faulty field.
func (s *chartUnderTest) mayHaveCaused(own Setting, f finding) bool {
	switch {
	case own.Purpose == sample.TemplateText:
		return f.Rule != rules.UnexpandedTemplate
	case f.Rule == rules.NonRootConflict && own.Input == Value:
		return own.feeds(f) || strings.Contains(own.Path.String()+own.spelt, "runAs") // the user has asked for one half of it
	case f.Rule == rules.PodSecurity && own.Input == Value:
		return own.asksForPrivilege(f)
	case own.Purpose == sample.SchemaType && !isWrittenWrongly(f):
		return f.Rule != rules.TemplateError || strings.HasPrefix(f.Message, "error calling") && own.Value != nil
	case own.Input == Upgrade && f.Rule == rules.TemplateError && !isWrittenWrongly(f): // whose lookup would find what the installation has made
		return slices.ContainsFunc(f.Places(), func(at source.Place) bool { return at.File != nil && strings.Contains(at.File.Text, "lookup") })
	case isWrittenWrongly(f):
		standard, _ := own.Path.Get(s.generator.Defaults)
		return f.Cause.TemplateText && f.isRefused() && f.Rule != rules.APIUnavailable && isGuessed(own) && (sample.IsEmpty(own.Value) || !sample.HasShapeOf(standard, own.Value))
	case f.Rule == rules.TemplateError && own.isMadeUp() && strings.HasPrefix(f.Message, "error calling"):
		// A function may refuse what a text says or how long a list is, and not only the type.
		usage := s.analysis.Values.Find(own.Path)
		return own.Confidence < sample.Typed || usage.Has(symbolic.Indexed) || own.Confidence < sample.Documented && (s.isParsed(usage) || parserError.MatchString(f.Message))
	case f.Rule == rules.SwallowedError:
		return own.isMadeUp() && own.Confidence != sample.Documented
	case f.Rule == rules.StaleLiteral && own.feeds(f) && strings.HasSuffix(strings.ToLower(f.At.Path[0].Key), "data"):
		standard, _ := own.Path.Get(s.generator.Defaults)
		return slices.Contains(commonPorts, standard)
	case f.Rule == rules.TemplateError:
		return own.Confidence < sample.Typed && !s.isOnlyHandedOn(own)
	case own.Input == Value && slices.Contains(referenceRules, f.Rule) && !s.generator.IsOffered(own.Path) && !isNameOverride(own):
		return true
	case own.feeds(f) || !own.isMadeUp():
		return isGuessed(own)
	case f.Cause.Value != nil && !s.generator.IsOffered(own.Path):
		return true // a key that the chart does not offer need not go with the others
	case !isScalar(own.Value):
		// The entry that a reference looks for may be one that the user should give. And the source map may have lost track.
		return isGuessed(own) || slices.Contains(referenceRules, f.Rule) || f.Rule == rules.MissingField && own.Confidence < sample.Typed ||
			f.isRefused() && !f.Cause.TemplateText && own.Confidence != sample.Documented
	}
	return isGuessed(own)
}

// asksForPrivilege is false of a switch that only turns a part of the chart on, which must then keep to the level too.
func (s Setting) asksForPrivilege(f finding) bool {
	return s.Value != true || s.feeds(f) || privilegeWords.MatchString(s.Path.String())
}

func isScalar(data any) bool {
	switch data.(type) {
	case []any, map[string]any:
		return false
	}
	return true
}

// isUsedIn reports whether a template may do more with a setting's value than test it.
func (s *chartUnderTest) isUsedIn(own Setting, template *source.File) bool {
	usage := s.analysis.Values.Find(own.Path)
	return usage == nil || usage.Fields() != nil ||
		slices.ContainsFunc(usage.Sites, func(site symbolic.Site) bool { return isSameFile(site.Template, template) })
}

// isParsed reports whether a function takes a value, or one inside it, as text.
func (s *chartUnderTest) isParsed(usage *symbolic.Usage) (found bool) {
	found = usage.Has(symbolic.AsText)
	usage.Walk(nil, func(_ fieldpath.Path, inner *symbolic.Usage) { found = found || inner.Has(symbolic.AsText) })
	return found
}

// isOnlyHandedOn is true of a sample of the right shape whose entries no template looks at.
func (s *chartUnderTest) isOnlyHandedOn(own Setting) bool {
	usage := s.analysis.Values.Find(own.Path)
	return own.Confidence == sample.Shaped && usage != nil && usage.Step(symbolic.Each) == nil && len(usage.Fields()) == 0
}
