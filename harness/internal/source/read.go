package source

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// An Error is a fault at a place in a file.
type Error struct {
	At      Place
	Message string
}

// Errorf returns an error that reads "file:line: message".
func Errorf(at Place, format string, args ...any) *Error {
	return &Error{at, fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string {
	switch {
	case e.At.File == nil:
		return e.Message
	case e.At.Line() == 0:
		return filepath.ToSlash(e.At.File.Path) + ": " + e.Message
	}
	return fmt.Sprintf("%s:%d: %s", filepath.ToSlash(e.At.File.Path), e.At.Line(), e.Message)
}

// Read reads a text file.
func Read(path string) (*File, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, PathError(path, err)
	}
	return Decode(path, data)
}

// Decode makes a file from bytes: UTF-8, or what its byte order mark says.
func Decode(path string, data []byte) (*File, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, PathError(path, err)
	}
	return &File{Path: path, Text: string(text)}, nil
}

// PathError words a file system's error as "path: cause", without the name of the system call.
func PathError(path string, err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	return fmt.Errorf("%s: %w", filepath.ToSlash(path), err)
}

var yamlMessage = regexp.MustCompile(`(?s)yaml: (?:unmarshal errors:\s*)?(?:line (\d+): )?(.*)`)

// YAMLError turns a YAML library's complaint about the file into an error at its line.
func (f *File) YAMLError(err error) *Error {
	match := yamlMessage.FindStringSubmatch(err.Error())
	if match == nil {
		return Errorf(f.Whole(), "%v", err)
	}
	line, _ := strconv.Atoi(match[1])
	at, cause := f.faultyLine(line, match[2]), ""
	if text := at.LineText(); strings.HasPrefix(strings.TrimLeft(text, " "), "\t") {
		cause = " (the line is indented with a tab)"
	} else if strings.Contains(text+f.At(at.Line()-1, 1).LineText(), "\u00a0") {
		cause = " (there is a no-break space on this line or the one before)"
	}
	return Errorf(at, "invalid YAML: %s%s", match[2], cause)
}
