package suite

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
	"sigs.k8s.io/yaml"
)

// The names made here are the names of stored files, so none of this can change within a snapshot format.

const (
	longestSegment = 120
	hashLength     = 12
)

// escape percent-encodes all but the characters that every file system, shell and URL leaves alone. It
// composes accents first, since macOS may hand out a file's name with them apart.
func escape(text string) string {
	var escaped strings.Builder
	for _, b := range []byte(norm.NFC.String(text)) {
		if 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9' || strings.IndexByte("._-+", b) >= 0 {
			escaped.WriteByte(b)
		} else {
			fmt.Fprintf(&escaped, "%%%02X", b)
		}
	}
	return escaped.String()
}

// reservedStart matches what Windows forbids, hidden files, and the underscore of chartrig's own files.
var reservedStart = regexp.MustCompile(`(?i)^(?:[._]|(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))`)

// segment finishes one escaped file or folder name.
func segment(escaped string) string {
	if reservedStart.MatchString(escaped) {
		escaped = fmt.Sprintf("%%%02X%s", escaped[0], escaped[1:])
	}
	if rest, ok := strings.CutSuffix(escaped, "."); ok {
		escaped = rest + "%2E"
	}
	if len(escaped) > longestSegment {
		escaped = escaped[:longestSegment-hashLength-1] + "~" + hash(escaped)
	}
	return escaped
}

func hash(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))[:hashLength] }

// caseName escapes a name whose slashes separate folders.
func caseName(name string) string {
	parts := strings.FieldsFunc(name, func(r rune) bool { return r == '/' })
	for i, part := range parts {
		parts[i] = segment(escape(part))
	}
	return strings.Join(parts, "/")
}

// valueLabel spells an axis value for a name. A string that reads as another type ends in "~s", so
// that "80" and 80 stay apart, and a map or a list that is not empty is known by its hash.
func valueLabel(value any) string {
	asJSON, _ := json.Marshal(value) // it was decoded from JSON
	switch value := value.(type) {
	case string:
		var read any
		if _ = yaml.Unmarshal([]byte(value), &read); value != "" && escape(value) == value && read != any(value) {
			return value + "~s"
		}
		return escape(value)
	case map[string]any:
		return collectionLabel("map", len(value), asJSON)
	case []any:
		return collectionLabel("list", len(value), asJSON)
	}
	return string(asJSON)
}

func collectionLabel(kind string, length int, asJSON []byte) string {
	if length == 0 {
		return kind + "~empty"
	}
	return kind + "~" + hash(string(asJSON))
}

// apartInAnyCase ends in a hash each label that has a capital and differs from another only in letter case,
// as INFO does from info. The user cannot rename a value, and macOS and Windows would give both one file.
func apartInAnyCase(labels []string) []string {
	count := map[string]int{}
	for _, label := range labels {
		count[strings.ToLower(label)]++
	}
	names := slices.Clone(labels)
	for i, label := range labels {
		if lower := strings.ToLower(label); count[lower] > 1 && label != lower {
			names[i] += "~" + hash(label)
		}
	}
	return names
}
