package chart

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/sdk"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// The limits of a chart together with its subcharts, unpacked. Helm 4 bounds only each archive by itself,
// and neither version bounds what links and aliases multiply.
const (
	maxChartBytes = 100 << 20
	maxChartFiles = 50_000
	maxNesting    = 30
	maxSubcharts  = 2000
)

// The files that the SDK parses or unpacks while it loads a chart.
var (
	parsedOnLoad   = regexp.MustCompile(`^(?:charts/[^/]+/)*(?:values\.yaml|(?:Chart|requirements)\.(?:yaml|lock))$`)
	unpackedOnLoad = regexp.MustCompile(`^(?:charts/[^/]+/)*charts/[^/]+\.tgz$`)
)

// An inspection goes through what the SDK is about to load, without keeping any of it. It refuses only what
// is beyond a limit, and leaves every other fault to the SDK's own words.
type inspection struct {
	root         string
	helm4        bool
	overlay      overlay
	rules        *sdk.IgnoreRules
	bytes, files int64
	// headers bounds the bytes of archives that belong to no file.
	headers int64
	// names lists the files of a folder that .helmignore leaves in, in the order in which the SDK reads them.
	names []string
}

func inspect(chartPath string, helm4 bool) error {
	_, err := inspectWith(nil, chartPath, helm4)
	return err
}

// inspectWith sees an overlay, and also lists the files of a chart folder.
func inspectWith(edits overlay, chartPath string, helm4 bool) (names []string, err error) {
	in := &inspection{root: chartPath, helm4: helm4, overlay: edits}
	err = in.chart(chartPath)
	return in.names, err
}

func (in *inspection) chart(chartPath string) error {
	info, err := os.Stat(chartPath)
	if err != nil {
		return &source.Error{Message: source.PathError(chartPath, err).Error()}
	}
	if !info.IsDir() {
		return in.open(chartPath, func(content io.Reader) error { return in.archive(chartPath, content, 0) })
	}
	if err := checkLinks(chartPath, sdk.IgnoreFile); err != nil {
		return err
	}
	in.rules, _ = ignoreRules(in.overlay, chartPath) // the SDK says what is wrong
	in.rules.AddDefaults()
	return in.folder("", []fs.FileInfo{info})
}

func refuse(path, format string, args ...any) error {
	return source.Errorf((&source.File{Path: path}).Whole(), format, args...)
}

func (in *inspection) open(path string, read func(io.Reader) error) error {
	file, err := in.overlay.open(path)
	if err != nil {
		return refuse(path, "%v", errors.Unwrap(err))
	}
	defer file.Close()
	return read(file)
}

// folder follows symbolic links, as Helm does. Above holds the folders that lead here, this one included.
func (in *inspection) folder(folder string, above []fs.FileInfo) error {
	entries, _ := os.ReadDir(filepath.Join(in.root, folder))
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		at := filepath.Join(in.root, name)
		info, err := os.Stat(at)
		if err != nil {
			return refuse(at, "Helm cannot follow the link or read the file: %v", errors.Unwrap(err))
		}
		if in.rules.Ignore(name, info) {
			continue
		}
		if entry.Type()&fs.ModeSymlink != 0 {
			if err := checkLinks(in.root, name); err != nil {
				return err
			}
		}
		if !info.IsDir() {
			in.names = append(in.names, name)
		}
		switch {
		case info.Mode().IsRegular():
			err = in.count(at, in.overlay.size(at, info))
			if err == nil && (parsedOnLoad.MatchString(name) || unpackedOnLoad.MatchString(name)) {
				err = in.open(at, func(content io.Reader) error { return in.content(at, name, content, 0) })
			}
		case !info.IsDir():
		case slices.ContainsFunc(above, func(other fs.FileInfo) bool { return os.SameFile(info, other) }):
			err = refuse(at, "the symbolic link leads to a folder that holds it, so the chart has no end")
		default:
			if err = in.count(at, 0); err == nil {
				err = in.folder(name, append(above, info))
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (in *inspection) count(at string, size int64) error {
	if in.files++; in.files > maxChartFiles {
		return refuse(at, "the chart has more than %d files with its subcharts", maxChartFiles)
	}
	if size > maxChartBytes-in.bytes {
		return tooLarge(at)
	}
	in.bytes += size
	return nil
}

func tooLarge(at string) error {
	return refuse(at, "the chart is larger than %d MiB, unpacked and with its subcharts", maxChartBytes>>20)
}

// content looks into a file by its name in the chart or archive, which lies below a number of other charts.
func (in *inspection) content(at, name string, content io.Reader, depth int) error {
	isArchive := unpackedOnLoad.MatchString(name)
	if !isArchive && !parsedOnLoad.MatchString(name) {
		return nil
	}
	if depth += (strings.Count(name, "/") + 1) / 2; depth > maxNesting {
		return refuse(at, "subcharts are nested more than %d deep", maxNesting)
	}
	if isArchive {
		return in.archive(at, content, depth)
	}
	text, _ := io.ReadAll(content)
	file, err := source.Decode(at, text)
	if err != nil {
		return err
	}
	return values.CheckAliases(file, in.helm4 && path.Base(name) == "values.yaml")
}

func (in *inspection) archive(at string, content io.Reader, depth int) error {
	unzipped, err := gzip.NewReader(content)
	if err != nil {
		return nil //nolint:nilerr // the SDK says what is wrong
	}
	limited := &io.LimitedReader{R: unzipped}
	for entries := tar.NewReader(limited); ; {
		limited.N = maxChartBytes - in.headers
		header, err := entries.Next()
		if in.headers = maxChartBytes - limited.N; limited.N == 0 {
			return tooLarge(at)
		} else if err != nil {
			return nil //nolint:nilerr // it is the end, or the SDK says what is wrong
		}
		if err := in.count(at, header.Size); err != nil {
			return err
		}
		limited.N = maxChartBytes
		name := nameInArchive(header.Name)
		if err := in.content(filepath.Join(at, name), name, entries, depth); err != nil {
			return err
		}
		_, _ = io.Copy(io.Discard, entries) // an error shows at the next entry
	}
}

// nameInArchive takes off the top folder, as Helm does. A name with a backslash has only those as separators.
func nameInArchive(name string) string {
	separator := "/"
	if strings.Contains(name, `\`) {
		separator = `\`
	}
	_, below, _ := strings.Cut(name, separator)
	return path.Clean(strings.ReplaceAll(below, `\`, "/"))
}

// instances counts a chart and its subcharts, each as often as aliases repeat it, until that is beyond the limit.
func instances(tree *sdk.Tree) int {
	repeats := map[string]int{}
	for _, dependency := range tree.Metadata.Dependencies {
		repeats[dependency.Name]++
	}
	count := 1
	for _, sub := range tree.Dependencies() {
		count = min(count+max(repeats[sub.Name()], 1)*instances(sub), maxSubcharts+2)
	}
	return count
}
