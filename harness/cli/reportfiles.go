package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chartrig/chartrig/harness/internal/chart"
	"github.com/chartrig/chartrig/harness/internal/report"
	"github.com/chartrig/chartrig/harness/internal/snapshot"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// writeReport replaces a file in one step. A device such as /dev/stdout cannot be replaced, only written to.
func writeReport(path, text string) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, []byte(text), 0o666)
	}
	return snapshot.Store{Folder: filepath.Dir(path)}.Write(filepath.Base(path), text)
}

// A reportFile is a file that a flag asks for.
type reportFile struct{ flag, format, path string }

// A commandLine is what words say about files. It does not depend on their parsing, which stops at the first error.
type commandLine struct {
	command string
	reports []reportFile
	// inputs are all else that could be a path, and jsonFolders those whose JSON files would be read.
	inputs, jsonFolders []string
}

// shortOutput matches unittest's -o, also after its other switches, with any value that is attached.
var shortOutput = regexp.MustCompile(`^-[uqsd]*o=?(.*)$`)

func readCommandLine(command string, words []string) commandLine {
	line := commandLine{command: command}
	for i := 0; i < len(words); i++ {
		if words[i] == "--" {
			line.inputs = append(line.inputs, words[i+1:]...)
			break
		}
		flag, value, attached := strings.Cut(words[i], "=")
		if match := shortOutput.FindStringSubmatch(words[i]); match != nil && command == "unittest" {
			flag, value, attached = "--output-file", match[1], match[1] != ""
		}
		if !attached && i+1 < len(words) {
			value = words[i+1]
		}
		if slices.Contains([]string{"--crds", "--schema-location", "--schema-ref"}, flag) {
			line.jsonFolders = append(line.jsonFolders, pathsIn(value)...)
		}
		if !slices.Contains([]string{"--report", "--coverage-file", "--output-file"}, flag) {
			line.inputs = append(line.inputs, pathsIn(words[i])...)
			continue
		}
		line.addReport(flag, value)
		if !attached && !strings.HasPrefix(value, "-") {
			i++
		}
	}
	if command == "validate" {
		line.jsonFolders = line.inputs
	}
	return line
}

func (line *commandLine) addReport(flag, value string) {
	file := reportFile{flag: flag, path: value}
	if flag == "--report" {
		file.format, file.path, _ = strings.Cut(value, "=")
	}
	// A file with any other name has never held coverage.
	if file.path != "" && (flag != "--coverage-file" || report.CoverageFormats[filepath.Ext(value)] != nil) {
		line.reports = append(line.reports, file)
	}
}

// pathsIn lists the paths that a word may hold, as --values=a,b, -fa, key=a and a/{{.Group}}.json do.
func pathsIn(word string) []string {
	fixed, _, _ := strings.Cut(word, "{{")
	paths := append(strings.FieldsFunc(word, func(r rune) bool { return r == '=' || r == ',' }), word, fixed)
	if len(word) > 2 && word[0] == '-' && word[1] != '-' {
		paths = append(paths, word[2:])
	}
	return paths
}

// removeOlderReports runs before all else, so that a run which stops early, or is killed, leaves no report of
// another run in place. It refuses a report that would replace an input or another report.
func removeOlderReports(root *cobra.Command, words []string) error {
	if slices.Contains(words, "--help") || slices.Contains(words, "-h") || len(words) > 0 && strings.HasPrefix(words[0], cobra.ShellCompRequestCmd) {
		return nil
	}
	command, rest, _ := root.Find(words) // an unknown command gives the root, and is reported later
	line := readCommandLine(command.Name(), rest)
	var first error
	for i, file := range line.reports {
		first = cmp.Or(first, line.removeOlder(file))
		for _, earlier := range line.reports[:i] {
			if earlier != file && source.Absolute(earlier.path) == source.Absolute(file.path) && !isStream(file.path) {
				first = cmp.Or(first, fmt.Errorf("two reports cannot share the file %s", file.path))
			}
		}
	}
	return first
}

// isStream reports whether a path is a device or a pipe, or leads to where this process already writes.
func isStream(path string) bool {
	info, err := os.Stat(path)
	return err == nil && (!info.Mode().IsRegular() || isOpenAs(os.Stdout, info) || isOpenAs(os.Stderr, info))
}

func (line *commandLine) removeOlder(file reportFile) error {
	info, err := os.Stat(file.path)
	if err != nil || isStream(file.path) {
		return nil // writing says what is wrong with the path
	}
	named := slices.ContainsFunc(line.inputs, func(input string) bool { return sameFile(input, file.path) })
	if named && line.command == "merge" {
		return nil // it has read all its reports by the time that it writes one
	}
	if named || isOpenAs(os.Stdin, info) || line.isSource(file.path) {
		return fmt.Errorf("%s would replace %s, which is an input and no report", file.flag, file.path)
	}
	remove := os.Remove
	if link, err := os.Lstat(file.path); err == nil && link.Mode()&fs.ModeSymlink != 0 {
		remove = func(path string) error { return os.Truncate(path, 0) } // the report is written through the link
	}
	if err := remove(file.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: %w", file.flag, source.PathError(file.path, err))
	}
	return nil
}

// isSource reports whether a file is one that a run may find by itself, such as a config, a template or a snapshot.
func (line *commandLine) isSource(path string) bool {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return false
	}
	data, _ := os.ReadFile(path) // what cannot be read is judged by its name
	var fields struct{ Kind, Status, Runs json.RawMessage }
	isJSON := json.Unmarshal(data, &fields) == nil
	if isJSON && fields.Kind == nil && (fields.Status != nil || fields.Runs != nil) {
		return false // an older report, as JSON or SARIF
	}
	if slices.Contains(strings.Fields(".yaml .yml .tpl .snap .tgz .lock .helmignore"), strings.ToLower(filepath.Ext(path))) {
		return true
	}
	holds := func(folder string) bool {
		folder, err := filepath.EvalSymlinks(folder)
		_, inside := source.Within(folder, path)
		return err == nil && inside
	}
	chartFolder, inChart := source.FindAbove(filepath.Dir(path), chart.IsChart)
	if inChart && (isJSON || holds(filepath.Join(chartFolder, "templates"))) {
		return true
	}
	return isJSON && slices.ContainsFunc(line.jsonFolders, holds)
}

func isOpenAs(stream *os.File, info fs.FileInfo) bool {
	open, err := stream.Stat()
	return err == nil && os.SameFile(open, info)
}

func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil {
		return false
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}
