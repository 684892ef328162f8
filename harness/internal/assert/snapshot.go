package assert

import (
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/chartrig/chartrig/harness/internal/decode"
)

// noText is what a YAML document gives to matchSnapshotRaw.
type noText struct{}

// snapshotText writes a value as helm-unittest stores it, since that program compares the texts.
func snapshotText(value any) (string, error) {
	if value == (noText{}) {
		value = "<nil>"
	}
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := encoder.Encode(mapScalars(value, func(scalar any) any {
		if text, isText := scalar.(string); isText {
			return strings.TrimLeft(text, "\n")
		}
		return scalar
	}))
	return text.String(), err
}

// sameAsStored compares data and not text, so that a file from another version of the YAML library stays valid.
func (c *checker) sameAsStored(found any) (bool, error) {
	text, err := snapshotText(found)
	if err != nil {
		return false, err
	}
	stored, err := c.Snapshot(text)
	if err != nil || stored == text {
		return err == nil, err
	}
	var data any
	if err := yaml.Unmarshal([]byte(stored), &data); err != nil {
		return false, fmt.Errorf("the stored snapshot is damaged: %w", err)
	}
	c.stored = new(mapScalars(data, asInSuites))
	again, err := snapshotText(*c.stored)
	return again == text || c.inSuite && listVersion.ReplaceAllString(again, `$1""`) == text, err
}

// listVersion matches the metadata of a list from lookup, where helm-unittest's fake cluster counts its objects.
var listVersion = regexp.MustCompile(`(continue: ""\n +resourceVersion: )"\d+"`)

func matchSnapshot(node decode.Node) claim {
	c := claim{wording: "match its snapshot", stored: true}
	var required, forbidden *regexp.Regexp
	pattern := func(into **regexp.Regexp) func(decode.Node) {
		return func(n decode.Node) {
			parameters(n, decode.Fields{"pattern": decode.Into(into, readPattern)}, "pattern")
		}
	}
	parameters(node, decode.Fields{"path": c.pathField(), "matchRegex": pattern(&required), "notMatchRegex": pattern(&forbidden)})
	var demands []string
	if required != nil {
		demands = append(demands, "match /"+required.String()+"/")
	}
	if forbidden != nil {
		demands = append(demands, "be free of /"+forbidden.String()+"/")
	}
	c.value = (*checker).sameAsStored
	if demands != nil {
		// The patterns take the place of the comparison, so they suit values that change on every render.
		c.wording = strings.Join(demands, " and ")
		c.value = func(c *checker, found any) (bool, error) {
			text, err := snapshotText(found)
			_, _ = c.Snapshot(text) // entries are numbered, so this one must be counted
			return (required == nil || required.MatchString(text)) && (forbidden == nil || !forbidden.MatchString(text)), err
		}
	}
	return c
}

func matchSnapshotRaw(node decode.Node) claim {
	parameters(node, decode.Fields{})
	return claim{path: keyQuery(rawKey), wording: "match its snapshot", raw: true, stored: true, value: func(c *checker, found any) (bool, error) {
		if text, isText := found.(string); isText {
			found = trimLines(text)
		}
		return c.sameAsStored(found)
	}}
}
