package sample

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/chartrig/chartrig/harness/internal/helm/symbolic"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

var (
	switchName = regexp.MustCompile(`(?i)^(?:enable|disable|create$)|(?:enabled|disabled)$`)
	countName  = regexp.MustCompile(`(?i)(?:replicas|count|shards|nodes)$`)
	boundName  = regexp.MustCompile(`^(?:min|max)(?:imum)?(?:[^a-z]|replicas$|count$|shards$|nodes$)`)
	// zeroName is for the numbers that people set to 0.
	zeroName = regexp.MustCompile(`(?i)(?:replicas|replicaCount|runAsUser|runAsGroup|fsGroup|maxSurge|backoffLimit|historyLimit|retries|gracePeriodSeconds)$`)
	// digitsName is for the strings that may consist of digits.
	digitsName  = regexp.MustCompile(`(?i:password|token|^value)$|(?:^(?:tag|version|id|build|revision)|[a-z](?:Tag|Id|ID))$|^(?:app|image)Version$`)
	versionLike = regexp.MustCompile(`^\d[\d.]*$`)
	// neverZeroName is for the numbers for which 0 means nothing.
	neverZeroName = regexp.MustCompile(`(?i)threshold|period(?:Seconds)?$|timeout|interval|size|percent|utilization|weight|cpu|memory|mode|^max|^min`)
	ownName       = regexp.MustCompile(`(?i)(?:name|user|database|key|prefix|suffix)$`)
	domainName    = regexp.MustCompile(`(?i)domain$`)
)

var serviceTypes = []any{"ClusterIP", "NodePort", "LoadBalancer"}

func (v *value) samples() []Sample {
	found := v.words()
	isEntry := slices.Contains(v.path, symbolic.Each)
	switch {
	case len(found) > 0 && !IsEmpty(v.standard), len(v.enum()) > 0:
	case IsEmpty(v.standard):
		found = append(found, v.fillings()...)
	default:
		found = append(found, v.changes()...)
	}
	if isEntry && shapeOf(v.standard) != noShape { // another entry may lack it
		found = append(found, Sample{Value: v.standard, Confidence: Typed})
	}
	// An Ingress with no host takes all requests, and one with no secretName uses the controller's certificate.
	if isEntry && v.destination.Kind == "Ingress" && v.fieldName == v.path.Last().Key && (v.fieldName == "host" || v.fieldName == "secretName") {
		found = append(found, Sample{Confidence: Typed})
	}
	found = append(found, v.otherKinds()...)
	if v.usage != nil && shapeOf(v.standard) <= text && v.askedShape() <= text && len(v.usage.Words)+len(v.enum()) == 0 {
		found = append(found, v.textProperties()...)
	}
	found = append(found, v.schemaKinds()...)
	// Only the receiver of a map knows which keys it takes, and only the user which entry a key should name.
	isStray := !v.isOffered() && (!isEntry && v.isHandedOn() || isEntry && v.field == nil && v.path.Last() != symbolic.Each && v.Generator.usage.Find(v.path.Parent()).Has(symbolic.Whole))
	for i := range found {
		if isStray || v.usage.Has(symbolic.AsKey) && found[i].Confidence < Declared {
			found[i].Confidence = Guessed
		}
	}
	return found
}

func (v *value) isOffered() bool {
	return v.isDeclared || v.isCommented || v.schema != nil || v.isInReadme
}

// isHandedOn reports whether a map above the value is handed on as a whole, or entry by entry.
func (v *value) isHandedOn() bool {
	for above := v.path.Parent(); len(above) > 0; above = above.Parent() {
		if usage := v.Generator.usage.Find(above); usage.Has(symbolic.Whole | symbolic.Ranged) {
			return true
		}
	}
	return false
}

// words are the values that the chart itself names for this one.
func (v *value) words() (found []Sample) {
	for _, word := range v.enum() {
		found = append(found, Sample{word, Declared, SchemaWord})
	}
	var words []any
	if v.usage != nil && len(found) == 0 {
		words = slices.Clone(v.usage.Words)
	}
	isServiceType := v.destination.Kind == "Service" && v.fieldName == "type" || shapeOf(v.standard) == text && slices.Contains(serviceTypes, v.standard)
	switch {
	case shapeOf(v.standard) == boolean:
		words = []any{v.standard != true, v.standard}
	case isServiceType && len(found) == 0:
		words = append(words, serviceTypes...)
	case shapeOf(v.standard) == number && countName.MatchString(v.name()) && !boundName.MatchString(v.name()):
		words = []any{3.0, 1.0}
		if zeroName.MatchString(v.name()) {
			found = append(found, Sample{Value: 0.0, Confidence: Typed})
		}
	case shapeOf(v.standard) == number, shapeOf(v.standard).isCollection():
		words = nil // a number that it is compared with is a bound
	}
	declared := make([]Sample, len(words))
	for i, word := range words {
		declared[i] = Sample{Value: word, Confidence: Declared}
	}
	return append(declared, found...)
}

// changes are for a scalar that has a default. Other parts of the release may have to follow it.
func (v *value) changes() []Sample {
	typed := func(values ...any) (found []Sample) {
		for _, each := range values {
			found = append(found, Sample{Value: each, Confidence: Typed})
		}
		return found
	}
	standard, _ := v.standard.(string)
	count, isNumber := v.standard.(float64)
	switch {
	case v.name() == "targetPort": // which follows the program, and not the other way round
		return nil
	case isNumber && v.isPort():
		return typed(v.port(0))
	case isNumber && count != 0 && (slices.ContainsFunc(v.names()[:2], zeroName.MatchString) || v.usage.Has(symbolic.Defaulted) && !neverZeroName.MatchString(v.name())):
		return typed(0.0)
	case isNumber && count == 0:
		made, _ := v.build(number, 0)
		return typed(made)
	case strings.ContainsAny(standard, "\n{ "), standard == "":
		return nil
	case strings.HasPrefix(standard, "/"):
		return typed("/" + mark(v.path))
	case domainName.MatchString(v.name()):
		return typed("sample.example")
	case ownName.MatchString(v.name()) && !strings.Contains(standard, "/") && (v.field == nil || len(v.field.Enum) == 0):
		return typed(mark(v.path))
	case v.usage.Has(symbolic.AsScalar) && !v.hasDestination, v.fieldName == "value":
		return []Sample{{Value: standard + "1"}}
	}
	return nil
}

// fillings are for a value that is empty or not declared. There are two if the default has another shape than the
// chart asks for, and then at most one of them is sure.
func (v *value) fillings() (found []Sample) {
	asked, standard := v.askedShape(), shapeOf(v.standard)
	if standard == text && !asked.isCollection() { // "" also stands for a number or a boolean that is not set
		standard = cmp.Or(asked, text)
		if asked <= text && !v.usage.Has(symbolic.AsText) && v.field == nil {
			standard = cmp.Or(ifScalar(v.guessedShape()), text)
		}
	}
	switch {
	case asked == noShape && standard == noShape:
		guess := v.guessedShape()
		if (guess == boolean || v.usage != nil) && !v.usage.Has(^(symbolic.Tested | symbolic.Defaulted)) { // any value would do the same
			return v.ofShape(boolean, Declared, Plain)
		}
		return v.ofShape(guess, Guessed, Plain)
	case asked == noShape || standard == noShape || asked == standard || !asked.isCollection() && !standard.isCollection():
		return v.ofShape(cmp.Or(standard, asked), Declared, Plain)
	case standard == text && v.destination.IsBlock && !v.destination.IsEncoded: // YAML in a string
		return v.ofShape(text, Declared, Plain)
	case asked == text && v.usage.Has(symbolic.AsText): // the default says one thing and the templates another
		return append(v.ofShape(standard, Declared, Plain), v.ofShape(asked, Declared, Plain)...)
	case standard == text && v.usage.Has(symbolic.AsScalar) && !v.usage.Has(symbolic.KindTested): // a list only in some other mode
		return append(v.ofShape(cmp.Or(ifScalar(v.shapeOfField()), text), Declared, Plain), v.ofShape(asked, Guessed, Plain)...)
	case !asked.isCollection() && v.usage.Has(symbolic.Whole), asked.isCollection() && v.usage.Fields() != nil && standard == shapeOf(byName(v.name())):
		return append(v.ofShape(standard, Declared, Plain), v.ofShape(asked, Guessed, Plain)...)
	}
	return append(v.ofShape(asked, Declared, OtherShape), v.ofShape(standard, Guessed, Plain)...)
}

// ofShape makes the samples of one shape, which are no surer than that is.
func (v *value) ofShape(s shape, most Confidence, purpose Purpose) (found []Sample) {
	// Mostly false is the same as not set, and only a fallback, a field or the example can tell otherwise.
	if s == boolean && (v.usage.Has(symbolic.Defaulted|symbolic.KindTested|symbolic.Inspected) || v.field != nil || v.example == true) {
		return []Sample{{true, most, purpose}, {false, most, purpose}}
	} else if s == boolean {
		return []Sample{{true, most, purpose}}
	}
	made, confidence := v.build(s, 0)
	if hasNumbersAsKeys(v.example) { // such as ports, where ours are words
		confidence = Guessed
	}
	if s == number && v.schemaShape() == text { // a schema that is made from the default "" takes only this
		found = append(found, Sample{JSON(made), min(confidence, most), purpose})
	}
	found = append(found, Sample{made, min(confidence, most), purpose})
	if shapeOf(v.example) == s && s.isCollection() && !hasGaps(v.example) {
		example := Sample{withSecondEntry(v.example), Documented, purpose}
		if most == Guessed {
			example.Confidence = Shaped
		}
		if confidence >= Typed {
			return append(found, example)
		}
		return append([]Sample{example}, found...)
	}
	return found
}

// otherKinds are for a value that the templates take in several shapes.
func (v *value) otherKinds() (found []Sample) {
	if v.usage == nil {
		return nil
	}
	own := cmp.Or(shapeOf(v.standard), v.askedShape())
	for _, kind := range v.usage.Kinds {
		s := shapesByName[kind]
		if s == text && own == text { // the other arm of the test takes the data itself
			s = ifCollection(v.shapeOfField())
		}
		if s != noShape && s != own && s != boolean {
			made, confidence := v.build(s, 0)
			if s == text && own.isCollection() && !v.destination.IsBlock && !IsEmpty(v.standard) { // the same data, written as YAML
				written, _ := yaml.Marshal(v.standard)
				made, confidence = string(written), min(confidence, Shaped)
			}
			if !s.isCollection() && !own.isCollection() { // such as a port's name, which only some of its uses take
				confidence = Guessed
			}
			found = append(found, Sample{Value: made, Confidence: confidence})
		}
	}
	return found
}

// schemaKinds are for a value that the schema allows in several shapes, or to be null.
func (v *value) schemaKinds() (found []Sample) {
	own := cmp.Or(shapeOf(v.standard), v.askedShape())
	for _, name := range manifest.List(v.schema, "type") {
		word, _ := name.(string)
		switch s := shapesByName[word]; {
		case word == "null" && v.standard != nil:
			found = append(found, Sample{nil, Typed, SchemaType})
		case s != own && (s.isCollection() || s == text && own.isCollection()):
			made, _ := v.build(s, 0)
			found = append(found, Sample{made, Shaped, SchemaType})
		}
	}
	return found
}

// textProperties tests that YAML reads a string as one, and that it is a template everywhere if it is one anywhere.
func (v *value) textProperties() (found []Sample) {
	isFreeEntry := v.path.Last() == symbolic.Each && v.usage != nil && (v.fieldName == symbolic.AnyKey || v.fieldName == "value")
	standard, _ := v.standard.(string)
	if v.field.Is("string") && !v.destination.IsBlock && !v.destination.IsEncoded {
		if isFreeEntry || digitsName.MatchString(v.name()) || versionLike.MatchString(standard) {
			found = append(found, Sample{"12345", Typed, NeedsQuotes})
		} else if v.destination.Kind == "Ingress" && strings.HasPrefix(v.destination.Keys[len(v.destination.Keys)-1], "host") {
			found = append(found, Sample{"*.example.com", Typed, NeedsQuotes})
		}
	}
	if v.usage.Has(symbolic.AsTemplate) && len(v.usage.Sites) > 1 && !v.destination.IsBlock && (!v.usage.Has(symbolic.KindTested) || len(v.usage.Kinds) > 0) {
		found = append(found, Sample{"sample-{{ .Release.Name }}", Guessed, TemplateText})
	}
	return found
}
