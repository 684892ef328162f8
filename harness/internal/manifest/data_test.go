package manifest

import (
	"reflect"
	"strings"
	"testing"
)

func TestDataIsAsAfterJSON(t *testing.T) {
	for _, value := range []string{
		"", "~", "on", "'on'", "010", "0x1F", "1_000", "-0", "-0.0", "1.0", "1e6", "1e21", "1e-7", ".5", ".inf", ".nan",
		"9223372036854775808", "18446744073709551616", "2001-12-14", "2001-12-14t21:59:43.10-05:00", "!!timestamp 2001-12-14",
		"!!binary aGk=", "!!binary /w==", `"\u2028<&>\0"`, "{}", "[]", "[[], {}, ~]", "{1: a, true: b, 1.5: c}", "{~: a}",
		"{!!binary /w==: a}", "{[a]: b}", "[&a [1, {b: 2}], *a]", "{a: &a {b: [1]}, c: {<<: *a, d: 1}}", "{a: 1, a: 2}", "[", "*a",
	} {
		for _, text := range []string{value, "key: " + value} {
			d := Parse(text)
			got, err := d.Data, d.Err
			want, wantErr := throughJSON([]byte(text))
			if !reflect.DeepEqual(got, want) || (err == nil) != (wantErr == nil) {
				t.Errorf("%q gives %#v, %v; want %#v, %v", text, got, err, want, wantErr)
			}
		}
	}
}

func TestJSONMayHoldSurrogatePairs(t *testing.T) {
	const text = `{"a": "\ud83d\ude00 \"\\ud83d", "b": 1}`
	d := ParseWhole(text)
	if d.Err != nil || Text(d.Data, "a") != `😀 "\ud83d` || strings.Index(d.File.Text, `"b"`) != strings.Index(text, `"b"`) {
		t.Errorf("got %v and %q from %s", d.Err, d.Data, d.File.Text)
	}
}

func TestIntReadsOnlyWholeNumbers(t *testing.T) {
	data := Parse(`{whole: 8080, fraction: 0.5, text: "1"}`).Data
	for key, want := range map[string]int64{"whole": 8080, "fraction": 0, "text": 0, "absent": 0} {
		if got, isWhole := Int(data, key); got != want || isWhole != (want != 0) {
			t.Errorf("%s gives %d, %t; want %d", key, got, isWhole, want)
		}
	}
}
