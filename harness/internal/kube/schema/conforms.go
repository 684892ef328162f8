package schema

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"unicode/utf8"
)

// conforms reports whether data is plainly valid. Nearly every object is, and then its schema need not be
// compiled, which costs more than rendering a chart. False says only that the validator must decide.
func (s *Schema) conforms(data any) bool {
	if s = s.resolved(); s == nil {
		return true
	}
	if len(s.AllOf)+len(s.AnyOf)+len(s.OneOf) > 0 || s.Not != nil || s.MultipleOf != "" || s.Format == "date-time" {
		return false
	}
	if text, isText := data.(string); len(s.Enum) > 0 && (!isText || !slices.Contains(s.Enum, any(text))) {
		return false
	}
	switch data := data.(type) {
	case nil:
		return s.allows("null")
	case bool:
		return s.allows("boolean")
	case json.Number:
		n, err := strconv.ParseInt(string(data), 10, 64)
		return err == nil && (s.allows("integer") || s.allows("number")) && !s.ExclusiveMinimum && !s.ExclusiveMaximum && between(n, s.Minimum, s.Maximum)
	case string:
		return s.allows("string") && s.matches(data) &&
			(s.MinLength == "" && s.MaxLength == "" || between(int64(utf8.RuneCountInString(data)), s.MinLength, s.MaxLength))
	case []any:
		return s.allows("array") && between(int64(len(data)), s.MinItems, s.MaxItems) &&
			!slices.ContainsFunc(data, func(item any) bool { return !s.Items.conforms(item) })
	case map[string]any:
		return s.allows("object") && between(int64(len(data)), s.MinProperties, s.MaxProperties) && s.fieldsConform(data)
	}
	return false
}

func (s *Schema) fieldsConform(mapping map[string]any) bool {
	for _, name := range s.Required {
		if _, present := mapping[name]; !present {
			return false
		}
	}
	for name, value := range mapping {
		field := s.Properties[name]
		if field == nil && s.IsMap() {
			field = s.Additional.values
		}
		if field == nil && s.Closed() || !field.conforms(value) {
			return false
		}
	}
	return true
}

func (s *Schema) allows(jsonType string) bool { return len(s.Type) == 0 || s.Is(jsonType) }

func between(n int64, least, most json.Number) bool {
	if least != "" {
		if limit, err := least.Int64(); err != nil || n < limit {
			return false
		}
	}
	if most != "" {
		if limit, err := most.Int64(); err != nil || n > limit {
			return false
		}
	}
	return true
}

// A pattern is compiled when it is first needed.
type pattern struct {
	once     sync.Once
	compiled *regexp.Regexp
}

func (s *Schema) matches(text string) bool {
	if s.Pattern == "" {
		return true
	}
	s.pattern.once.Do(func() { s.pattern.compiled, _ = regexp.Compile(s.Pattern) })
	return s.pattern.compiled != nil && s.pattern.compiled.MatchString(text)
}
