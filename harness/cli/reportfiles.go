package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chartrig/chartrig/harness/internal/report"
	"github.com/chartrig/chartrig/harness/internal/reportfile"
	"github.com/chartrig/chartrig/harness/internal/safefile"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// writeReport replaces a file in one step. A device such as /dev/stdout cannot be replaced, only written to.
func writeReport(path, text string) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, []byte(text), 0o666)
	}
	return safefile.Write(path, text)
}

// A reportFile is a file that a flag asks for.
type reportFile struct{ flag, format, path string }

// isOlderReport reports whether the file holds what its flag writes.
func (file reportFile) isOlderReport() bool {
	return slices.ContainsFunc(reportfile.FormatsOf(file.path), func(held string) bool {
		return held == file.format || file.flag == "--output-file" && report.SuiteFormats[held] != nil
	})
}

// shortOutput matches unittest's -o, also after its other switches, with any value that is attached.
var shortOutput = regexp.MustCompile(`^-[uqsd]*o=?(.*)$`)

// reportFiles parts the files that flags ask for from the other words. It does not depend on the parsing of
// the words, which stops at the first error.
func reportFiles(command string, words []string) (files []reportFile, others []string) {
	for i := 0; i < len(words); i++ {
		if words[i] == "--" {
			return files, append(others, words[i+1:]...)
		}
		flag, value, attached := strings.Cut(words[i], "=")
		if match := shortOutput.FindStringSubmatch(words[i]); match != nil && command == "unittest" {
			flag, value, attached = "--output-file", match[1], match[1] != ""
		}
		if !attached && i+1 < len(words) {
			value = words[i+1]
		}
		file := reportFile{flag: flag, path: value}
		switch flag {
		case "--report":
			file.format, file.path, _ = strings.Cut(value, "=")
		case "--coverage-file":
			file.format = filepath.Ext(value)
		case "--output-file":
		default:
			others = append(others, words[i])
			continue
		}
		if file.path != "" {
			files = append(files, file)
		}
		if !attached && !strings.HasPrefix(value, "-") {
			i++
		}
	}
	return files, others
}

// removeOlderReports runs before all else, so that a run which stops early, or is killed, leaves no report of
// another run in place. It refuses two reports in one file, and a report in the place of a named input.
func removeOlderReports(root *cobra.Command, words []string) error {
	if slices.Contains(words, "--help") || slices.Contains(words, "-h") || len(words) > 0 && strings.HasPrefix(words[0], cobra.ShellCompRequestCmd) {
		return nil
	}
	command, rest, _ := root.Find(words) // an unknown command gives the root, and is reported later
	files, others := reportFiles(command.Name(), rest)
	var first error
	for i, file := range files {
		if isStream(file.path) {
			continue
		}
		isNamed := slices.ContainsFunc(others, func(other string) bool {
			_, value, _ := strings.Cut(other, "=")
			return source.SameFile(other, file.path) || source.SameFile(value, file.path)
		})
		switch {
		case isNamed && command.Name() == "merge":
		case file.isOlderReport():
			first = cmp.Or(first, file.remove())
		case isNamed:
			first = cmp.Or(first, fmt.Errorf("%s would overwrite %s, which the command also reads", file.flag, file.path))
		}
		for _, earlier := range files[:i] {
			if earlier != file && source.Absolute(earlier.path) == source.Absolute(file.path) {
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

func (file reportFile) remove() error {
	remove := os.Remove
	if link, err := os.Lstat(file.path); err == nil && link.Mode()&fs.ModeSymlink != 0 {
		remove = func(path string) error { return os.Truncate(path, 0) } // the report is written through the link
	}
	if err := remove(file.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: %w", file.flag, source.PathError(file.path, err))
	}
	return nil
}

func isOpenAs(stream *os.File, info fs.FileInfo) bool {
	open, err := stream.Stat()
	return err == nil && os.SameFile(open, info)
}
