package gitops

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// sopsMark starts each value that SOPS has encrypted.
const sopsMark = "ENC["

// encryptedFile matches a text of which SOPS has left nothing, by itself or in the JSON that it writes for a binary file.
var encryptedFile = regexp.MustCompile(`^(?:\{\s*"data":\s*")?ENC\[`)

// isEncrypted is true of an object with a value that only its cluster can read.
func (o *object) isEncrypted() bool {
	for _, entry := range o.entries() {
		if strings.Contains(entry.text, sopsMark) {
			return true
		}
	}
	return false
}

// An entry is one key of a ConfigMap or a Secret.
type entry struct {
	text string
	path fieldpath.Path
}

func (o *object) entries() map[string]entry {
	entries := map[string]entry{}
	for _, field := range []string{"data", "stringData"} {
		for key, value := range manifest.Map(o.data, field) {
			text := fmt.Sprint(value)
			if value == nil {
				text = ""
			} else if o.kind == "Secret" && field == "data" {
				text = fromBase64(text)
			}
			entries[key] = entry{text, fieldpath.Keys(field, key)}
		}
	}
	return entries
}

// fromBase64 leaves as it is what is encrypted, or holds a variable.
func fromBase64(text string) string {
	if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
		return string(decoded)
	}
	return text
}

// whyUnknown says why a text of the object is not the one that the cluster will have, or returns "".
func (o *object) whyUnknown(text string) string {
	if strings.HasPrefix(text, sopsMark) {
		return fmt.Sprintf("it is encrypted in %s", o.identity)
	}
	for _, use := range variableUse.FindAllStringSubmatch(text, -1) {
		if use[1] == "" || o.refusesVariables() {
			continue
		}
		if o.isNamed && o.group != argoGroup {
			return fmt.Sprintf("${%s} may be a variable, and no Kustomization leads here", use[1])
		}
		for _, v := range o.allVariables() {
			if reason := v.unknown[use[1]]; reason != "" {
				return fmt.Sprintf("${%s} has no value here, since %s", use[1], reason)
			}
		}
	}
	return ""
}

const standInHint = `Give a stand-in for the Secret or ConfigMap under "lookup".`

// unknownIn lists the unknown strings and keys of some data that comes from the object. Each gap has its path as Value.
func (o *object) unknownIn(data any, locate locator) (gaps []Gap) {
	fieldpath.Walk(data, func(path fieldpath.Path, value any) bool {
		text, _ := value.(string)
		if reason := o.whyUnknown(path.Last().Key) + o.whyUnknown(text); reason != "" {
			gaps = append(gaps, Gap{At: locate(path, 0), Message: reason, Hint: standInHint, Value: slices.Clone(path)})
			if o.isNamed && !strings.HasPrefix(text, sopsMark) {
				gaps[len(gaps)-1].Hint = `Name the cluster's own folder under "releases", so that its Kustomizations are followed.`
			}
			return false
		}
		return true
	})
	slices.SortFunc(gaps, func(a, b Gap) int { return strings.Compare(a.Value.String(), b.Value.String()) })
	return gaps
}

// gapsBelow lists what is unknown in a part of the object that holds no values.
func (o *object) gapsBelow(path fieldpath.Path) []Gap {
	data, _ := path.Get(o.data)
	gaps := o.unknownIn(data, o.locatorBelow(path))
	for i, gap := range gaps {
		gaps[i].Message, gaps[i].Value = fmt.Sprintf("%s of %s is unknown: %s", path.Join(gap.Value...), o.identity, gap.Message), nil
	}
	return gaps
}

// requireKnown returns the first of those gaps.
func (o *object) requireKnown(keys ...string) error {
	if gaps := o.gapsBelow(fieldpath.Keys(keys...)); len(gaps) > 0 {
		return &gaps[0]
	}
	return nil
}
