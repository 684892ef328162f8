package suite

import (
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/lint/suppress"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// FuzzSmallSyntaxes gives one text to each of the short parsers.
func FuzzSmallSyntaxes(f *testing.F) {
	for _, seed := range []string{
		`a.b[0]["c.d"].e\.f`, "v1.30.2-gke.1", " 1.30\n", "2/3", "../con.d/e\u0301.", strings.Repeat("é", 30),
		"{{- /* chartrig:ignore null-drift, null-reset why */}}\na: b # chartrig:ignore indent: because\n",
		"version: 1\nfindings:\n  - &a {chart: app, rule: indent, source: 'a: b'}\n  - {<<: *a, path: on}\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, check := range []func(*testing.T, string){checkFieldPath, checkVersion, checkShard, checkCaseName, checkComments, checkBaseline} {
			check(t, text)
		}
	})
}

func checkFieldPath(t *testing.T, text string) {
	paths := []fieldpath.Path{fieldpath.Keys(text, text).Index(1)}
	if parsed, err := fieldpath.Parse(text); err == nil {
		paths = append(paths, parsed)
	}
	for _, path := range paths {
		if back, err := fieldpath.Parse(path.String()); !slices.Equal(back, path) {
			t.Errorf("the path %#v reads back as %#v (%v)", path, back, err)
		}
	}
}

func checkVersion(t *testing.T, text string) {
	version, err := schema.ParseVersion(text)
	if err != nil {
		return
	}
	back, err := schema.ParseVersion(version.Full)
	if err != nil || back.Full != version.Full || back.Minor != version.Minor || !strings.Contains(text, strconv.Itoa(version.Minor)) {
		t.Errorf("%q is read as %+v, and that as %+v (%v)", text, version, back, err)
	}
}

func checkShard(t *testing.T, text string) {
	shard, err := ParseShard(text)
	if err != nil {
		return
	}
	if back, _ := ParseShard(shard.String()); back != shard || shard.Index < 1 || shard.Index > shard.Count || shard.Count > MostShards {
		t.Errorf("%q is read as %v, and that as %v", text, shard, back)
	}
}

var (
	portable = regexp.MustCompile(`^[A-Za-z0-9%+-][\w.%+~=,@-]{0,254}$`)
	device   = regexp.MustCompile(`(?i)^(con|prn|aux|nul|com[0-9]|lpt[0-9])$`)
)

// checkPortable holds a name to what Linux, macOS and Windows all take for a file below a folder.
func checkPortable(t *testing.T, name string) {
	for part := range strings.SplitSeq(name, "/") {
		stem, _, _ := strings.Cut(part, ".")
		if !fs.ValidPath(name) || !portable.MatchString(part) || device.MatchString(stem) || strings.HasSuffix(part, ".") {
			t.Errorf("%q is not safe on every file system", name)
		}
	}
}

func checkCaseName(t *testing.T, text string) {
	name := caseName(text)
	if name == "" {
		return
	}
	checkPortable(t, name)
	want := strings.Join(strings.FieldsFunc(norm.NFC.String(text), func(r rune) bool { return r == '/' }), "/")
	if back, _ := url.PathUnescape(name); back != want && !strings.Contains(name, "~") {
		t.Errorf("%q is named %q, which stands for %q", text, name, back)
	}
}

func checkComments(t *testing.T, text string) {
	read := func(text string) (found []string) {
		for _, c := range suppress.Comments(&source.File{Text: text}) {
			if below := c.Line - c.At.Line(); below < 0 || below > 1 || c.Problem == "" && (len(c.Rules) == 0 || c.Reason == "") {
				t.Errorf("%q has the ignore %+v", text, c)
			}
			found = append(found, fmt.Sprint(c.Line, c.Rules, c.Reason, c.Problem))
		}
		return found
	}
	if clean := read(text); !strings.Contains(text, "\r") && !slices.Equal(clean, read(strings.ReplaceAll(text, "\n", "\r\n"))) {
		t.Errorf("the ignores of %q change with its line endings", text)
	}
}

func checkBaseline(t *testing.T, text string) {
	var baselines []suppress.Baseline
	if utf8.ValidString(text) {
		baselines = append(baselines, suppress.Baseline{{Rule: "indent", Source: text, Detail: text}: {Count: 2}})
	}
	if parsed, err := suppress.ParseBaseline(&source.File{Text: text}); err == nil {
		baselines = append(baselines, parsed)
	}
	for _, baseline := range baselines {
		back, err := suppress.ParseBaseline(&source.File{Text: baseline.Text()})
		if err != nil || !maps.EqualFunc(back, baseline, func(a, b suppress.Entry) bool {
			return a.Count == b.Count && a.Flags == b.Flags
		}) {
			t.Errorf("%q reads back as %q (%v)", baseline.Text(), back.Text(), err)
		}
	}
}
