package rules

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/symbolic"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// A narrowing is one way in which a schema refuses what an earlier one accepted.
type narrowing struct {
	kind narrowingKind
	// at is the keyword in the new schema. Field is the path in the data, with symbolic.Each for any item or entry.
	at, field fieldpath.Path
	statement string
	// before is what the old schema says of the field, and after what the new one does.
	before, after schemaNode
}

type narrowingKind int

const (
	lostType narrowingKind = iota
	lostNull
	lostValues
	lostKey
	lostUnknownKeys
	newlyRequired
	tighterLimit
	// unproven is for a change whose effect is not worked out.
	unproven
)

// A schemaComparison finds the narrowings between two JSON schemas, or between two schemas of a CRD.
type schemaComparison struct {
	// prunes says that a map loses the keys which its schema does not name, as in a custom resource.
	prunes bool
	steps  int
	// underWay holds the pairs of nodes above the present one, since a schema may refer to itself.
	underWay map[string]bool
}

// mostSchemaSteps bounds a comparison, whose work references and alternatives can multiply.
const mostSchemaSteps = 200_000

func narrowings(before, after any, prunes bool) []narrowing {
	if before == nil || after == nil || reflect.DeepEqual(before, after) {
		return nil
	}
	c := &schemaComparison{prunes: prunes, underWay: map[string]bool{}}
	found := c.compare(nil, subschema{root: before, data: before}.below(nil), subschema{root: after, data: after}.below(nil))
	if c.steps > mostSchemaSteps {
		found = append(found, narrowing{kind: unproven, statement: "has a schema that is too large to compare in full"})
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(found, func(n narrowing) bool {
		id := fmt.Sprint(n.at, n.field, n.statement)
		isRepeated := seen[id]
		seen[id] = true
		return isRepeated
	})
}

func (c *schemaComparison) compare(field fieldpath.Path, before, after schemaNode) (found []narrowing) {
	if c.steps++; c.steps > mostSchemaSteps || len(after) == 0 || before.refusesAll() {
		return nil
	}
	var id strings.Builder
	for _, s := range slices.Concat(before, schemaNode{{}}, after) {
		fmt.Fprintln(&id, s.at, s.isChosen, s.data == nil)
	}
	if c.underWay[id.String()] {
		return nil
	}
	c.underWay[id.String()] = true
	defer delete(c.underWay, id.String())
	if alternatives := before.split(); alternatives != nil {
		for _, alternative := range alternatives {
			found = append(found, c.compare(field, alternative, after)...)
		}
		return found
	}
	for _, s := range after {
		step := &schemaStep{schemaComparison: c, field: field, before: before, after: after, subschema: s}
		step.compareKeywords()
		found = append(found, step.found...)
	}
	return found
}

// A schemaStep holds one subschema of the new schema against all that the old one says of a field.
type schemaStep struct {
	*schemaComparison
	subschema
	field         fieldpath.Path
	before, after schemaNode
	found         []narrowing
}

func (s *schemaStep) add(kind narrowingKind, keyword, format string, args ...any) *narrowing {
	at := s.at
	if s.get(keyword) != nil {
		at = at.Key(keyword)
	}
	s.found = append(s.found, narrowing{kind, at, s.field, fmt.Sprintf(format, args...), s.before, s.after})
	return &s.found[len(s.found)-1]
}

func (s *schemaStep) descend(step fieldpath.Step, before, after schemaNode) {
	if !s.prunes || len(before) > 0 { // a resource has no field that its schema did not name
		s.found = append(s.found, s.compare(s.field.Join(step), before, after)...)
	}
}

func (s *schemaStep) compareKeywords() {
	if s.data == false {
		s.add(lostKey, "", "is no longer allowed")
		return
	}
	for _, keyword := range alternativeKeywords {
		s.compareAlternatives(s.alternatives(keyword))
	}
	s.noteUnproven()
	if allowed, isListed := s.before.enum(); isListed {
		for _, data := range allowed {
			if keyword := s.refusal(data); keyword != "" {
				s.add(lostValues, keyword, "loses the enum value %s", strings.Trim(show(data), `"`))
			}
		}
		return
	}
	kept := s.compareTypes()
	if len(kept) == 0 {
		return
	}
	s.compareEnum(kept)
	s.compareBounds(kept)
	if slices.Contains(kept, "string") {
		s.comparePattern()
	}
	if slices.Contains(kept, "array") && manifest.Map(s.data, "items") != nil {
		s.descend(symbolic.Each, s.before.below("items"), s.below(fieldpath.Keys("items")))
	}
	if slices.Contains(kept, "object") {
		s.compareRequired()
		s.compareProperties()
	}
}

// compareAlternatives holds each type or listed value of the old schema against the alternative that suits it best.
func (s *schemaStep) compareAlternatives(alternatives []schemaNode) {
	if len(alternatives) == 0 {
		return
	}
	var kinds []schemaNode
	allowed, isListed := s.before.enum()
	for _, data := range allowed {
		kinds = append(kinds, slices.Concat(schemaNode{}.limitedTo("const", data), s.before))
	}
	for _, name := range s.before.types() {
		if !isListed && s.allowsType(name) {
			kinds = append(kinds, s.before.limitedTo("type", name))
		}
	}
	cost := func(found []narrowing) (sum int) {
		for _, n := range found {
			sum += 1 + penalty(n.kind <= lostNull && len(n.field) == len(s.field), 1000)
		}
		return sum
	}
	for _, kind := range kinds {
		var outcomes [][]narrowing
		for _, alternative := range alternatives {
			outcomes = append(outcomes, s.compare(s.field, kind, alternative))
		}
		for _, n := range slices.MinFunc(outcomes, func(a, b []narrowing) int { return cost(a) - cost(b) }) {
			if len(n.field) == len(s.field) {
				n.before, n.after = s.before, s.after
			}
			s.found = append(s.found, n)
		}
	}
}

// compareTypes returns the types that both sides allow.
func (s *schemaStep) compareTypes() (kept []string) {
	var lost []string
	for _, name := range s.before.types() {
		if s.allowsType(name) {
			kept = append(kept, name)
		} else {
			lost = append(lost, name)
		}
	}
	if slices.Contains(lost, "number") {
		lost = slices.DeleteFunc(lost, func(name string) bool { return name == "integer" })
	}
	switch {
	case len(lost) == 0:
	case slices.Equal(lost, []string{"null"}):
		s.add(lostNull, "type", "may no longer be null")
	case !s.before.states("type") || len(kept) == 0 && !s.isAlternative():
		s.add(lostType, "type", "changes its type to %s", strings.ReplaceAll(strings.Trim(fmt.Sprint(s.get("type")), "[]"), " ", " or "))
	default:
		s.add(lostType, "type", "loses the type %s", strings.Join(lost, " and "))
	}
	return kept
}

// isAlternative is true of a subschema that lies directly in an anyOf, a oneOf or an allOf.
func (s subschema) isAlternative() bool { return s.at.Last().IsIndex }

func (s *schemaStep) compareEnum(types []string) {
	allowed, keyword := s.enum()
	isCovered := func(name string) bool {
		return name == "null" && slices.Contains(allowed, nil) || name == "boolean" && slices.Contains(allowed, true) && slices.Contains(allowed, false)
	}
	if len(allowed) > 0 && slices.ContainsFunc(types, func(name string) bool { return !isCovered(name) }) {
		s.add(lostValues, keyword, "is now limited to an enum")
	}
}

func (s *schemaStep) compareBounds(types []string) {
	for _, b := range schemaBounds {
		if least, keyword := s.limit(b); slices.Contains(types, b.ofType) && least > s.before.limit(b) {
			s.add(tighterLimit, keyword, "now has a %s of %v", keyword, s.get(keyword))
		}
	}
	if s.get("uniqueItems") == true && slices.Contains(types, "array") && !s.isRepeated("uniqueItems") {
		s.add(tighterLimit, "uniqueItems", "may no longer repeat an item")
	}
}

// comparePattern looks for a string that only the old schema accepts.
func (s *schemaStep) comparePattern() {
	if s.get("pattern") == nil || s.isRepeated("pattern") {
		return
	}
	var samples []string
	for _, old := range s.before {
		if pattern := manifest.Text(old.data, "pattern"); pattern != "" {
			samples = append(samples, samplesOfPattern(pattern)...)
		}
	}
	for _, text := range append(samples, samplesOfPattern(".*")...) {
		if s.refusal(text) == "pattern" && s.before.accepts(text) {
			s.add(tighterLimit, "pattern", "now has a pattern that refuses %s", show(text))
			return
		}
	}
}

// isRepeated reports whether the old schema has a keyword with the same content.
func (s *schemaStep) isRepeated(keyword string) bool {
	return slices.ContainsFunc(s.before, func(old subschema) bool { return reflect.DeepEqual(old.get(keyword), s.get(keyword)) })
}

var unprovenKeywords = strings.Fields(`not if then else dependencies dependentRequired dependentSchemas propertyNames contains prefixItems
	additionalItems unevaluatedItems unevaluatedProperties multipleOf format $ref`)

func (s *schemaStep) noteUnproven() {
	_, isFollowed := s.reference()
	for _, keyword := range unprovenKeywords {
		if s.get(keyword) != nil && (keyword != "$ref" || !isFollowed) && !s.isRepeated(keyword) {
			s.add(unproven, keyword, "has a new or changed %q, which may refuse more", keyword)
			return
		}
	}
}

func (s *schemaStep) compareRequired() {
	for _, item := range manifest.List(s.data, "required") {
		if key := manifest.Text(item); !s.before.requires(key) {
			n := s.add(newlyRequired, "required", "is now required")
			n.field, n.before, n.after = s.field.Key(key), s.before.property(key), s.after.property(key)
		}
	}
}

// dropsUnknownKeys reports whether a subschema refuses, or prunes, the keys that it does not name.
func (c *schemaComparison) dropsUnknownKeys(s subschema) bool {
	if !c.prunes {
		return s.get("additionalProperties") == false
	}
	isStructural := s.root != nil && !slices.ContainsFunc(s.at, isIndex)
	return isStructural && s.get("x-kubernetes-preserve-unknown-fields") != true && s.get("additionalProperties") == nil
}

func (s *schemaStep) compareProperties() {
	isClosed, wasClosed := s.dropsUnknownKeys(s.subschema), slices.ContainsFunc(s.before, s.dropsUnknownKeys)
	if isClosed && !wasClosed && len(s.before) > 0 && s.prunes {
		s.add(lostUnknownKeys, "", "no longer keeps unknown fields")
	} else if isClosed && !wasClosed && !s.prunes {
		s.add(lostUnknownKeys, "additionalProperties", "no longer takes unknown keys")
	}
	keys := slices.AppendSeq(s.before.keysOf("properties"), maps.Keys(manifest.Map(s.data, "properties")))
	for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
		before := s.before.property(key)
		if isClosed && len(s.named(key)) == 0 && !before.refusesAll() {
			n := s.add(lostKey, "properties", "is gone")
			n.field, n.before, n.after = s.field.Key(key), before, nil
		} else {
			s.descend(fieldpath.Step{Key: key}, before, schemaNode{s.subschema}.property(key))
		}
	}
	for _, pattern := range s.before.keysOf("patternProperties") {
		s.comparePatternProperty(pattern, isClosed)
	}
	for _, pattern := range (schemaNode{s.subschema}).keysOf("patternProperties") {
		if !slices.Contains(s.before.keysOf("patternProperties"), pattern) && !s.before.states("patternProperties") {
			s.descend(symbolic.Each, s.before.below("additionalProperties"), s.below(fieldpath.Keys("patternProperties", pattern)))
		}
	}
	if manifest.Map(s.data, "additionalProperties") != nil {
		s.descend(symbolic.Each, s.before.below("additionalProperties"), s.below(fieldpath.Keys("additionalProperties")))
	}
}

// comparePatternProperty tries keys that fit one of the old schema's patterns.
func (s *schemaStep) comparePatternProperty(pattern string, isClosed bool) {
	samples := slices.DeleteFunc(samplesOfPattern(pattern), func(key string) bool {
		return !slices.ContainsFunc(s.before, func(old subschema) bool { return len(old.named(key)) > 0 })
	})
	if i := slices.IndexFunc(samples, func(key string) bool { return isClosed && len(s.named(key)) == 0 }); i >= 0 {
		s.add(lostKey, "additionalProperties", "may no longer have a key such as %s", show(samples[i]))
	} else if len(samples) > 0 {
		s.descend(symbolic.Each, s.before.property(samples[0]), schemaNode{s.subschema}.property(samples[0]))
	}
}

// fieldName writes a narrowing's field as hosts[].name.
func fieldName(field fieldpath.Path) string { return strings.ReplaceAll(field.String(), "[-1]", "[]") }
