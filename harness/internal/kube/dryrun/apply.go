package dryrun

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// Apply is Try with server-side apply, as Helm 4 installs and upgrades.
func (c *Client) Apply(ctx context.Context, o *manifest.Object, namespace string) (Answer, error) {
	if !isSegment(o.Name) {
		return answer(Invalid, fieldpath.Keys("metadata", "name"), "server-side apply needs a name that fits in a URL"), nil
	}
	return c.try(ctx, o, namespace, c.apply)
}

func (c *Client) apply(ctx context.Context, o *manifest.Object, path []string, body []byte) (reply, error) {
	applied, err := c.send(ctx, applying, append(slices.Clip(path), o.Name), body)
	// Helm deletes a hook before it applies it again, so the immutable fields of the live one do not matter.
	if err == nil && applied.code == http.StatusUnprocessableEntity && isHook(o) {
		return c.create(ctx, o, path, body)
	}
	return applied, err
}

var mergeFailure = regexp.MustCompile(`(?s)^failed to create typed patch object \(.*?\): (?:errors:\n)?(.*)`)

// mergeCauses reads the message with which server-side apply refuses an object that does not fit its schema. That
// reply has the status 500, as if the server had failed.
func mergeCauses(message string, o *manifest.Object) []Cause {
	match := mergeFailure.FindStringSubmatch(message)
	if match == nil {
		return nil
	}
	var causes []Cause
	for line := range strings.Lines(match[1]) {
		line = strings.TrimSpace(line)
		causes = append(causes, Cause{locateMerged(o.Data, line), strings.TrimPrefix(line, ".")})
	}
	slices.SortFunc(causes, func(a, b Cause) int { return strings.Compare(a.Message, b.Message) }) // they come in map order
	return causes
}

// locateMerged follows a path such as .spec.containers[name="app"].env, at the start of a text, as far as it leads.
func locateMerged(data any, text string) fieldpath.Path {
	var best fieldpath.Step
	length := 0
	switch data := data.(type) {
	case map[string]any:
		for key := range data {
			if rest, ok := strings.CutPrefix(text, "."+key); ok && len(key) >= length && strings.IndexAny(rest, ".[:") == 0 {
				best, length = fieldpath.Step{Key: key}, len(".")+len(key)
			}
		}
	case []any:
		if selector, _, closed := strings.Cut(text, "]"); closed && strings.HasPrefix(selector, "[") {
			for i, item := range slices.Backward(data) {
				if selector[1:] == strconv.Itoa(i) || hasKeys(item, selector[1:]) {
					best, length = fieldpath.Step{IsIndex: true, Index: i}, len(selector)+len("]")
				}
			}
		}
	}
	if length == 0 {
		return nil
	}
	below, _ := best.Into(data)
	return fieldpath.Path{best}.Join(locateMerged(below, text[length:])...)
}

// hasKeys reports whether a list item matches a selector such as port=80,protocol="TCP". A key that the item
// lacks matches, since the selector then holds its default.
func hasKeys(item any, selector string) bool {
	for pair := range strings.SplitSeq(selector, ",") {
		key, wanted, isPair := strings.Cut(pair, "=")
		if value := manifest.Get(item, key); !isPair || value != nil && fmt.Sprint(value) != strings.Trim(wanted, `"`) {
			return false
		}
	}
	return true
}
