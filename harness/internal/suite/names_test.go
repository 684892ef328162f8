package suite

import (
	"strings"
	"testing"
)

// Names are part of the snapshot format, so no row here may ever change.
func TestNamesAreStableAndSafe(t *testing.T) {
	for _, row := range []struct{ got, want string }{
		{caseName("ci/tls"), "ci/tls"},
		{caseName("../up"), "%2E%2E/up"},
		{caseName(`a b\c:é@`), "a%20b%5Cc%3A%C3%A9%40"},
		{caseName("NUL"), "%4EUL"},
		{caseName("_crds"), "%5Fcrds"},
		{caseName(strings.Repeat("a", 200))[100:], "aaaaaaa~c2a908d98f5d"},
		{valueLabel(80.0), "80"},
		{valueLabel("80"), "80~s"},
		{valueLabel("on"), "on~s"},
		{valueLabel(true), "true"},
		{valueLabel(nil), "null"},
		{valueLabel(""), ""},
		{valueLabel("a,b=c/d"), "a%2Cb%3Dc%2Fd"},
		{valueLabel([]any{}), "list~empty"},
		{valueLabel(map[string]any{"a": 1.0}), "map~015abd7f5cc5"},
	} {
		if row.got != row.want {
			t.Errorf("got %q, want %q", row.got, row.want)
		}
	}
}
