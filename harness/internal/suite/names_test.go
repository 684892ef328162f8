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
		{caseName("e\u0301"), "%C3%A9"},
		{caseName("com1.tls/aux/auxiliary"), "%63om1.tls/%61ux/auxiliary"},
		{caseName("/a./.git//b "), "a%2E/%2Egit/b%20"},
		{caseName(`<>"|?*~$`), "%3C%3E%22%7C%3F%2A%7E%24"},
		{strings.Join(apartInAnyCase([]string{"info", "INFO", "Debug"}), " "), "info INFO~cda14d0b2d95 Debug"},
		{valueLabel(1.5), "1.5"},
		{valueLabel(1e6), "1000000"},
		{valueLabel("1.30"), "1.30~s"},
		{valueLabel("1.2.3"), "1.2.3"},
		{valueLabel("null"), "null~s"},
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
