package schema

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/xeipuuv/gojsonschema"

	"github.com/chartrig/chartrig/harness/internal/manifest"
)

func generateSchema(random *rand.Rand, depth int) string {
	keywords := []string{
		`type: object`, `type: array`, `type: string`, `type: integer`, `type: number`, `type: boolean`, `type: [string, "null"]`,
		`required: [a]`, `enum: [a, "1"]`, `enum: [1, null]`, `pattern: ^a`, `format: date-time`, `additionalProperties: false`,
		`minimum: 1`, `maximum: 1`, `minimum: 1.5`, `maximum: 1, exclusiveMaximum: true`, `minimum: 1, exclusiveMinimum: true`, `multipleOf: 2`,
		`minLength: 2`, `maxLength: 1`, `minItems: 1`, `maxItems: 1`, `minProperties: 2`, `maxProperties: 1`,
	}
	if depth > 0 {
		inner := generateSchema(random, depth-1)
		keywords = append(keywords, `allOf: [`+inner+`]`, `anyOf: [`+inner+`]`, `oneOf: [`+inner+`]`, `not: `+inner)
		for range 4 {
			keywords = append(keywords, `items: `+inner, `properties: {a: `+inner+`}`, `additionalProperties: `+inner)
		}
	}
	random.Shuffle(len(keywords), func(i, j int) { keywords[i], keywords[j] = keywords[j], keywords[i] })
	return "{" + strings.Join(keywords[:random.IntN(4)], ", ") + "}"
}

func TestWhatConformsIsValid(t *testing.T) {
	scalars := []string{`null`, `true`, `0`, `1`, `2`, `1.5`, `1e30`, `a`, `ab`, `é`, `"1"`, `[]`, `{}`}
	var samples []any
	for _, scalar := range scalars {
		for _, shape := range []string{`X`, `[X]`, `[a, X]`, `{a: X}`, `{a: a, b: X}`, `{a: [X]}`, `[{a: X}]`} {
			samples = append(samples, manifest.Parse(strings.Replace(shape, "X", scalar, 1)).Data)
		}
	}
	random, valid, conforming := rand.New(rand.NewPCG(1, 2)), 0, 0
	for range 1500 {
		text, s := generateSchema(random, 2), &Schema{}
		asJSON, _ := json.Marshal(manifest.Parse(text).Data)
		if err := json.Unmarshal(asJSON, s); err != nil {
			t.Fatal(text, err)
		}
		compiled, err := compile(s)
		if err != nil {
			continue // such as a minimum above the maximum
		}
		for _, sample := range samples {
			result, err := compiled.Validate(gojsonschema.NewRawLoader(sample))
			if err == nil && result.Valid() {
				valid++
			}
			if s.conforms(sample) {
				if conforming++; err != nil || !result.Valid() {
					t.Fatalf("%v conforms to %s, but is invalid", sample, text)
				}
			}
		}
	}
	if conforming < valid/2 {
		t.Errorf("only %d of %d valid samples conform", conforming, valid)
	}
}
