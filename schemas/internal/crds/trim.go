package main

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-tools/pkg/crd"
)

// The Gateway API has a standard and an experimental channel, and says in its comments where they differ. A cluster may
// have either, so a schema allows what one of them does: it has the experimental fields and enum values, and none of
// the limits that hold in only one channel.
const experimentalField = "<gateway:experimental>"

var experimentalEnum = regexp.MustCompile(`<gateway:experimental:validation:Enum=([^>]+)>`)

// A trimmer takes the descriptions out of a schema, once it has read what they say of channels.
type trimmer struct{}

func (t trimmer) Visit(s *apiextensionsv1.JSONSchemaProps) crd.SchemaVisitor {
	if s == nil {
		return t
	}
	if match := experimentalEnum.FindStringSubmatch(s.Description); match != nil && len(s.Enum) > 0 {
		for word := range strings.SplitSeq(match[1], ";") {
			quoted := strconv.Quote(word)
			if !slices.ContainsFunc(s.Enum, func(value apiextensionsv1.JSON) bool { return string(value.Raw) == quoted }) {
				s.Enum = append(s.Enum, apiextensionsv1.JSON{Raw: []byte(quoted)})
			}
		}
	}
	s.Required = slices.DeleteFunc(slices.Clone(s.Required), func(name string) bool {
		return strings.Contains(s.Properties[name].Description, experimentalField)
	})
	s.Description = ""
	return t
}
