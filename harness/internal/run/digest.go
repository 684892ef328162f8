package run

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// digestOf is the SHA-256 of some texts, each after its length.
func digestOf(texts ...string) string {
	hash := sha256.New()
	for _, text := range texts {
		fmt.Fprintf(hash, "%d:", len(text))
		_, _ = io.WriteString(hash, text) // a hash does not fail
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// slowDigestOf is for what may be a password, and makes each guess at it cost as much as at a stored one.
func slowDigestOf(salt string, texts ...string) (string, error) {
	const rounds = 600_000
	key, err := pbkdf2.Key(sha256.New, digestOf(texts...), []byte(salt), rounds, sha256.Size)
	return hex.EncodeToString(key), err
}

// digestFlags has an entry for each flag that is given and can change a result. Paths differ between
// machines, so what they lead to counts in their place.
func (s *Session) digestFlags(salt string) (map[string]string, error) {
	o, digests := s.options, map[string]string{}
	given := func(is bool) []string {
		if is {
			return []string{"true"}
		}
		return nil
	}
	var layouts, rules []string
	for _, location := range o.SchemaLocations {
		_, layout, _ := strings.Cut(location, "{{")
		layouts = append(layouts, layout)
	}
	for _, rule := range o.Rules {
		rules = append(rules, rule.ID)
	}
	for name, texts := range map[string][]string{
		"--allow-post-renderer": given(s.steering.AllowPostRenderer),
		"--api-versions":        o.APIVersions,
		"--baseline":            given(o.Baseline != ""),
		"--capabilities":        given(o.Capabilities == "helm"),
		"--dependency":          slices.Sorted(maps.Keys(o.Dependencies)),
		"--dry-run":             given(s.steering.DryRun),
		"--fail-on":             {cmp.Or(o.FailOn, "warning")},
		"--helm":                {strconv.Itoa(o.Helm)},
		"--is-upgrade":          given(o.Upgrade),
		"--kube-context":        {o.KubeContext},
		"--kube-version":        {o.KubeVersion},
		"--namespace":           {o.Namespace},
		"--release-name":        {o.ReleaseName},
		"--run":                 {o.Run},
		"--schema-location":     layouts,
		"--schema-ref":          slices.Sorted(maps.Keys(o.SchemaRefs)),
		"--server":              given(o.Server != ""),
		"--show-secrets":        given(o.ShowSecrets),
		"--snapshots":           given(o.Snapshots != ""),
		"--update":              given(o.Update),
		"--verify":              given(s.verifies()),
		"the custom rules":      rules,
	} {
		if len(texts) > 0 {
			digests[name] = digestOf(texts...)
		}
	}
	var valueFiles, setFiles []string
	for _, layer := range s.flags.Overrides.Layers {
		valueFiles = append(valueFiles, unixText(layer.File.Text))
	}
	for _, text := range o.SetFile {
		set, err := values.Overrides{Flags: values.Flags{File: []string{text}}}.Merge()
		if err != nil {
			return nil, err
		}
		setFiles = append(setFiles, strings.ReplaceAll(spell(set), `\r\n`, `\n`))
	}
	for name, texts := range map[string][]string{
		"--values": valueFiles, "--set": o.Set, "--set-string": o.SetString, "--set-json": o.SetJSON, "--set-file": setFiles, "--set-literal": o.SetLiteral,
	} {
		if len(texts) == 0 {
			continue
		}
		digest, err := slowDigestOf(salt+name, texts...)
		if err != nil {
			return nil, err
		}
		digests[name] = digest
	}
	return digests, nil
}

// A digester reads the inputs of a run.
type digester struct {
	*Session
	// stores holds the real paths of the snapshots folders, whose files are no part of a chart around them.
	stores map[string]bool
	// known holds the digest of each input, which is empty if it has no file.
	known   map[suite.Input]string
	labels  map[string]bool
	fetched map[string]string
}

// digestInputs has an entry for each role of input of each chart, and apart from those one for each thing
// that `helm dependency build` may have written.
func (s *Session) digestInputs(cases []*suite.Case, withSnapshots bool) (inputs, fetched map[string]string) {
	d := &digester{s, s.realStores(), map[suite.Input]string{}, map[string]bool{}, map[string]string{}}
	type use struct {
		name string
		suite.Input
	}
	lister, used, parts := s.newLister(), map[use]bool{}, map[string][]string{}
	for _, c := range cases {
		for _, in := range lister.Inputs(c) {
			if in.Role == suite.SourceRole { // only some shards may have built the archive that stands in for it
				in.Role = suite.ChartRole
			}
			name := fmt.Sprintf("the %s of %s", in.Role, c.Folder)
			if used[use{name, in}] || s.isValuesFlag(in) || in.Role == suite.SnapshotRole && !withSnapshots {
				continue
			}
			used[use{name, in}] = true
			if _, known := d.known[in]; !known {
				d.known[in] = d.input(c, in)
			}
			// A built archive also changes how often, and in which order, a subchart is reached.
			switch place, listed := slices.BinarySearch(parts[name], d.known[in]); {
			case d.known[in] == "":
			case in.Role != suite.ChartRole:
				parts[name] = append(parts[name], d.known[in])
			case !listed:
				parts[name] = slices.Insert(parts[name], place, d.known[in])
			}
		}
	}
	inputs = map[string]string{}
	for name, digests := range parts {
		inputs[name] = digestOf(digests...)
	}
	return inputs, d.fetched
}

func (s *Session) isValuesFlag(in suite.Input) bool {
	return in.Role == suite.SetFileRole || in.Role == suite.ValuesRole &&
		slices.ContainsFunc(s.flags.Overrides.Layers, func(layer *values.Layer) bool { return layer.File.Path == in.Path })
}

func (d *digester) input(c *suite.Case, in suite.Input) string {
	var texts []string
	if in.Role == suite.CRDRole { // they may have come through a pipe
		documents, _ := d.namedCRDs([]string{in.Path}) // Open has reported it
		for _, object := range release.Objects(documents) {
			if object.Kind == "CustomResourceDefinition" {
				texts = append(texts, spell(object.Data))
			}
		}
		return digestOf(texts...)
	}
	isChart := in.Role == suite.ChartRole
	fetched := map[string][]string{}
	for _, file := range in.Resolve().Files {
		// An empty file may be the report that a shell has just opened.
		if file.Unloaded || file.Name != "" && file.Info.Size() == 0 || isChart && d.isSnapshot(file) || isOutput(file) {
			continue
		}
		digest := digestFile(file)
		if name, is := fetchedAs(in.Path, file.Name); isChart && is {
			fetched[name] = append(fetched[name], digest)
		} else {
			texts = append(texts, file.Name, digest)
		}
	}
	if label := path.Join(c.Folder, source.Relative(c.Chart, in.Path)); isChart && !d.labels[label] {
		d.labels[label] = true
		for name, digests := range fetched {
			d.fetched[name+" of "+label] = digestOf(digests...)
		}
	}
	if len(texts) == 0 {
		return ""
	}
	return digestOf(texts...)
}

// isSnapshot looks for a folder of snapshots between a file and its chart.
func (d *digester) isSnapshot(file suite.File) bool {
	folder := file.Path
	for range strings.Count(file.Name, "/") {
		folder = filepath.Dir(folder)
		if d.stores[folder] || filepath.Base(folder) == "__snapshot__" {
			return true
		}
	}
	return false
}

var lockFile = regexp.MustCompile(`(?:^|/)(?:Chart|requirements)\.lock$`)

// fetchedAs names a file of a chart folder that `helm dependency build` writes: a lock file, or the archive of
// a declared dependency.
func fetchedAs(chartPath, name string) (string, bool) {
	if lockFile.MatchString(name) {
		return "the file " + name, true
	}
	folder := path.Dir(name)
	if path.Base(folder) != "charts" || path.Ext(name) != ".tgz" {
		return "", false
	}
	longest := ""
	for _, d := range chart.Declared(filepath.Join(chartPath, path.Dir(folder))) {
		if strings.HasPrefix(path.Base(name), d.Name+"-") && len(d.Name) > len(longest) {
			longest = d.Name
		}
	}
	return "the subchart " + path.Join(folder, longest), longest != ""
}

// mostDigestedBytes bounds what is read of one file, also unpacked. Nothing larger can be used.
const mostDigestedBytes = 128 << 20

func digestFile(file suite.File) string {
	opened, err := os.Open(file.Path)
	if err != nil {
		return "unreadable"
	}
	defer opened.Close()
	left := int64(2 * mostDigestedBytes)
	return digestContent(cmp.Or(file.Name, filepath.Base(file.Path)), opened, &left, 0)
}

var generatedLine = regexp.MustCompile(`(?m)^generated: .*$`)

// digestContent leaves out what differs between two checkouts or builds of the same source: line endings,
// and the times in archives and lock files. It reads no more bytes than are left.
func digestContent(name string, content io.Reader, left *int64, depth int) string {
	const deepest = 30
	data, err := io.ReadAll(io.LimitReader(content, min(*left, mostDigestedBytes)))
	*left -= int64(len(data))
	switch {
	case err != nil:
		return "unreadable"
	case lockFile.MatchString(name):
		data = generatedLine.ReplaceAll(data, nil)
	case path.Ext(name) == ".tgz" && depth < deepest:
		if digest, err := digestArchive(data, left, depth); err == nil {
			return digest
		}
	}
	return digestOf(unixText(string(data)))
}

func digestArchive(data []byte, left *int64, depth int) (string, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return "", err
	}
	var digests []string
	for entries := tar.NewReader(io.LimitReader(unzipped, *left)); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			slices.Sort(digests)
			return digestOf(digests...), nil
		} else if err != nil {
			return "", err
		}
		*left -= 512 // the header
		digests = append(digests, digestOf(header.Name, digestContent(header.Name, entries, left, depth+1)))
	}
}

func unixText(text string) string {
	if strings.ContainsRune(text, 0) {
		return text
	}
	return strings.ReplaceAll(text, "\r\n", "\n")
}
