package helmunittest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/chartrig/chartrig/harness/internal/assert"
	"github.com/chartrig/chartrig/harness/internal/decode"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// Version is the release of helm-unittest whose format this package reads. A suite's minimumVersion is held against it.
const Version = "1.1.0"

// A Reader reads the suites of one chart. Its zero value is ready, and it is safe for concurrent use.
type Reader struct {
	// Route leads from the root chart to the subchart whose suites these are.
	Route []string
	// Values are the files of the -v flag, which come after a suite's files and before a test's.
	Values []string
	// Checkout is the tree that no symbolic link may lead a .snap file out of.
	Checkout string

	files memo.Cache[string, *values.Layer]
}

// ReadFile returns the tests of every suite in a file. A file that cannot be read gives one test, which fails.
func (r *Reader) ReadFile(path string) []*Test {
	file, err := source.Read(path)
	if err != nil {
		return unreadable(&source.File{Path: path}, err)
	}
	return r.read(file, false)
}

func unreadable(file *source.File, err error) []*Test {
	return []*Test{{Suite: filepath.Base(file.Path), At: file.Whole(), Err: err}}
}

// read takes the text of a file. In one that a chart has generated, each suite has its own snapshot file.
func (r *Reader) read(file *source.File, generated bool) []*Test {
	file, notes := withLiteralBackslashes(file)
	documents, err := decode.ParseLenient(file)
	if err == nil && len(documents) == 0 {
		err = source.Errorf(file.Whole(), "the file holds no suite")
	}
	if err != nil {
		return unreadable(file, err)
	}
	var tests []*Test
	for i, document := range documents {
		snapshotID := ""
		if generated {
			snapshotID = fmt.Sprint(i)
		}
		tests = append(tests, r.readSuite(document.Isolated(), snapshotID)...)
	}
	// The keys that a snapshot file may hold are only known if every test could be read.
	keys := map[string]map[string]bool{}
	whole := !slices.ContainsFunc(tests, func(t *Test) bool { return t.Err != nil })
	for _, t := range tests {
		if keys[t.stored.File] == nil {
			keys[t.stored.File] = map[string]bool{}
		}
		if slices.ContainsFunc(t.Asserts, (*assert.Assertion).UsesSnapshot) {
			keys[t.stored.File][t.stored.Key] = true
		}
		if t.Notes = slices.Concat(notes, t.Notes); whole {
			t.stored.keys = keys[t.stored.File]
		}
	}
	return tests
}

// withLiteralBackslashes does what helm-unittest does to a suite with an escape that YAML lacks, such as
// "a\.b": it doubles every backslash in that suite.
func withLiteralBackslashes(file *source.File) (*source.File, []*source.Error) {
	if !strings.Contains(file.Text, "\\") {
		return file, nil
	}
	var notes []*source.Error
	text := file.Text
	for _, part := range slices.Backward(manifest.Split(file.Text)) {
		_, err := decode.ParseLenient(&source.File{Text: part.Text})
		if fault, ok := errors.AsType[*source.Error](err); ok && strings.Contains(fault.Message, "unknown escape character") {
			end := min(part.Offset+len(part.Text), len(file.Text))
			text = text[:part.Offset] + strings.ReplaceAll(text[part.Offset:end], "\\", "\\\\") + text[end:]
			notes = append(notes, source.Errorf(source.Place{File: file, Offset: part.Offset + fault.At.Offset},
				"YAML has no such escape, so every backslash in this suite is doubled, even that of \\n; use single quotes here"))
		}
	}
	return &source.File{Path: file.Path, Text: text}, notes
}

// level holds the values that a suite or a test gives.
type level struct {
	files, set []*values.Layer
}

func (r *Reader) readSuite(node decode.Node, snapshotID string) []*Test {
	file := node.File()
	suite := Test{At: node.Place(), route: r.Route, stored: Entry{Checkout: r.Checkout}}
	var given level
	var items []decode.Node
	fields := r.sharedFields(&suite, &given)
	maps.Copy(fields, decode.Fields{
		"suite":            decode.Into(&suite.Suite, decode.Node.Text),
		"snapshotId":       func(n decode.Node) { snapshotID = cmp.Or(n.Text(), snapshotID) },
		"templates":        decode.Into(&suite.listed, templateNames),
		"excludeTemplates": decode.Into(&suite.excluded, templateNames),
		"includeCrds":      decode.Into(&suite.includeCRDs, decode.Node.Bool),
		"tests":            decode.Into(&items, decode.Node.Items),
		"skip":             func(n decode.Node) { suite.Skip = readSkip(n, true) },
	})
	if node.Fields(fields); len(items) == 0 {
		node.Failf("the suite has no tests")
	}
	for _, path := range r.Values {
		given.files = append(given.files, r.valuesFile(node, path)...)
	}
	suite.Suite, suite.Notes = cmp.Or(suite.Suite, filepath.Base(file.Path)), node.Notes()
	suite.stored.File, suite.Err = SnapshotPath(file.Path, snapshotID), node.Err()
	if len(items) == 0 {
		return []*Test{&suite}
	}
	tests := make([]*Test, len(items))
	for i, item := range items {
		tests[i] = r.readTest(item.Isolated(), suite, given)
	}
	return tests
}

func (r *Reader) readTest(node decode.Node, t Test, suite level) *Test {
	t.At = node.Place()
	var own level
	fields := r.sharedFields(&t, &own)
	maps.Copy(fields, t.scope.Fields())
	maps.Copy(fields, decode.Fields{
		"it":        decode.Into(&t.Name, decode.Node.Text),
		"templates": func(n decode.Node) { t.scope.Templates = append(t.scope.Templates, templateNames(n)...) },
		"skip":      func(n decode.Node) { t.Skip = cmp.Or(t.Skip, readSkip(n, false)) },
		"asserts": func(n decode.Node) {
			for _, item := range n.Items() {
				t.Asserts = append(t.Asserts, assert.Parse(item, nil))
			}
		},
	})
	if node.Fields(fields); len(t.Asserts) == 0 {
		node.Failf("the test has no asserts")
	}
	for _, a := range t.Asserts {
		a.Inherit(t.scope)
		a.Templates = t.resolve(a.Templates)
	}
	t.listed, t.excluded, t.scope.Templates = t.resolve(t.listed), t.resolve(t.excluded), t.resolve(t.scope.Templates)
	t.Overrides.Layers = slices.Concat(suite.files, own.files, suite.set, own.set)
	t.stored.Key, t.Err, t.Notes = t.Name, cmp.Or(t.Err, node.Err()), slices.Concat(t.Notes, node.Notes())
	return &t
}

// resolve takes crds/ for a folder of templates unless the suite includes the CRDs, as suites from before
// includeCrds mean it.
func (t *Test) resolve(names []string) []string {
	names = slices.Clone(names)
	for i, name := range names {
		if strings.HasPrefix(name, "crds/") && !t.includeCRDs {
			names[i] = "templates/" + name
		}
	}
	return names
}

func templateNames(node decode.Node) (names []string) {
	for _, name := range node.Texts() {
		names = append(names, assert.TemplateName(name))
	}
	return names
}

func readSkip(node decode.Node, ofSuite bool) string {
	var reason, tooOld string
	node.Fields(decode.Fields{"reason": decode.Into(&reason, decode.Node.Text), "minimumVersion": func(n decode.Node) {
		switch wanted, err := semver.NewVersion(n.Text()); {
		case !ofSuite:
			n.Notef("minimumVersion counts only for a whole suite")
		case err != nil:
			n.Notef("%q is no version", n.Text())
		case wanted.GreaterThan(semver.MustParse(Version)):
			tooOld = fmt.Sprintf("the suite needs helm-unittest %s, and chartrig follows %s", wanted, Version)
		}
	}})
	return cmp.Or(reason, tooOld)
}

// sharedFields are the keys of both a suite and a test. A test's empty value leaves the suite's in place.
func (r *Reader) sharedFields(t *Test, given *level) decode.Fields {
	text := func(into *string) func(decode.Node) {
		return func(n decode.Node) { *into = cmp.Or(n.Text(), *into) }
	}
	nested := func(fields decode.Fields) func(decode.Node) { return func(n decode.Node) { n.Fields(fields) } }
	return decode.Fields{
		"values": func(n decode.Node) {
			for _, item := range n.OneOrMore() {
				path := filepath.FromSlash(item.Text())
				if !filepath.IsAbs(path) {
					path = filepath.Join(filepath.Dir(n.File().Path), path)
				}
				given.files = append(given.files, r.valuesFile(item, path)...)
			}
		},
		"set": func(n decode.Node) { given.set = []*values.Layer{r.readSet(n)} },
		"release": nested(decode.Fields{
			"name": func(n decode.Node) {
				if text(&t.ReleaseName)(n); n.Text() != "" && n.Text() != "RELEASE-NAME" && release.CheckReleaseName(n.Text()) != nil {
					n.Failf("%v", release.CheckReleaseName(n.Text()))
				}
			},
			"namespace": text(&t.Namespace),
			"revision":  func(n decode.Node) { t.revision = cmp.Or(n.Int(), t.revision) },
			"upgrade":   func(n decode.Node) { t.Upgrade = n.Bool() || t.Upgrade },
		}),
		"chart": nested(decode.Fields{"version": text(&t.version), "appVersion": text(&t.appVersion)}),
		"capabilities": nested(decode.Fields{
			"majorVersion": text(&t.KubeMajor), "minorVersion": text(&t.KubeMinor),
			"apiVersions": func(n decode.Node) {
				if t.APIVersions = slices.Concat(t.APIVersions, n.Texts()); n.IsNull() {
					t.APIVersions = nil
				}
			},
		}),
		"kubernetesProvider": t.readProvider,
		"postRenderer": func(n decode.Node) {
			var command string
			var arguments []string
			n.Fields(decode.Fields{"cmd": decode.Into(&command, decode.Node.Text), "args": decode.Into(&arguments, decode.Node.Texts)})
			if command != "" {
				t.PostRenderer = append([]string{command}, arguments...)
			}
		},
	}
}

func (s *Settings) readProvider(node decode.Node) {
	var objects []decode.Node
	node.Fields(decode.Fields{"objects": decode.Into(&objects, decode.Node.Items), "scheme": func(n decode.Node) {
		inherited := s.namespaced
		s.namespaced = map[string]bool{}
		maps.Copy(s.namespaced, inherited)
		for _, entry := range n.Entries() {
			var namespaced bool
			entry.Fields(decode.Fields{"gvr": func(decode.Node) {}, "namespaced": decode.Into(&namespaced, decode.Node.Bool)})
			s.namespaced[entry.Name()] = namespaced
		}
	}})
	for _, item := range objects {
		object, isMap := item.Data().(map[string]any)
		if !isMap {
			item.Failf("an object must be a map")
		}
		s.objects = append(slices.Clip(s.objects), object)
	}
}
