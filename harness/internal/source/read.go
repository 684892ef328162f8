package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// An Error is a fault at a place in a file.
type Error struct {
	At      Place
	Message string
	// Limit says that the text was refused for its size, so nothing else may parse it.
	Limit bool
}

// Errorf returns an error that reads "file:line: message".
func Errorf(at Place, format string, args ...any) *Error {
	return &Error{At: at, Message: fmt.Sprintf(format, args...)}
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

// maxFileBytes also ends the reading of a link to a device that has no end.
const maxFileBytes = 128 << 20

// Read reads a text file.
func Read(path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, PathError(path, err)
	}
	defer file.Close()
	var text strings.Builder
	size := 0
	if info, err := file.Stat(); err == nil {
		size = int(min(info.Size(), maxFileBytes))
	}
	text.Grow(size)
	buffer := make([]byte, min(size+bytes.MinRead, 32<<10))
	if _, err = io.CopyBuffer(&text, io.LimitReader(file, maxFileBytes+1), buffer); text.Len() > maxFileBytes {
		err = fmt.Errorf("the file is larger than %d MiB", maxFileBytes>>20)
	}
	if err != nil {
		return nil, PathError(path, err)
	}
	return decode(path, text.String())
}

// Decode makes a file from bytes: UTF-8, or what its byte order mark says.
func Decode(path string, data []byte) (*File, error) { return decode(path, string(data)) }

func decode(path, data string) (*File, error) {
	if data == "" || data[0] < utf8.RuneSelf { // so there is no mark
		return &File{Path: path, Text: data}, nil
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), []byte(data))
	if err != nil {
		return nil, PathError(path, err)
	}
	return &File{Path: path, Text: string(text), UTF16: len(data) > 1 && data[0] >= 0xFE && data[1] >= 0xFE}, nil
}

// PathError words a file system's error as "path: cause", without the name of the system call.
func PathError(path string, err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	} else if failed, ok := errors.AsType[*os.LinkError](err); ok {
		err = failed.Err
	}
	return fmt.Errorf("%s: %w", filepath.ToSlash(path), err)
}

var yamlMessage = regexp.MustCompile(`(?s)yaml: (?:unmarshal errors:\s*)?(?:line (\d+): )?(.*)`)

var conflictMarker = regexp.MustCompile(`(?m)^(?:<{7}|>{7})(?:\s|$)`)

// Conflict finds the first line that Git wrote to mark a merge conflict.
func (f *File) Conflict() (Place, bool) {
	if match := conflictMarker.FindStringIndex(f.Text); match != nil {
		return Place{f, match[0]}, true
	}
	return Place{}, false
}

// YAMLError turns a YAML library's complaint about the file into an error at its line.
func (f *File) YAMLError(err error) *Error {
	if refusal := f.refusal(err); refusal != nil {
		return refusal
	}
	match := yamlMessage.FindStringSubmatch(err.Error())
	if match == nil {
		return Errorf(f.Whole(), "%v", err)
	}
	line, _ := strconv.Atoi(match[1])
	at, cause := f.faultyLine(line, match[2]), ""
	if conflict, found := f.Conflict(); found {
		at, cause = conflict, " (the file holds an unresolved merge conflict)"
	} else if text := at.LineText(); strings.HasPrefix(strings.TrimLeft(text, " "), "\t") {
		cause = " (the line is indented with a tab)"
	} else if strings.Contains(text+f.At(at.Line()-1, 1).LineText(), "\u00a0") {
		cause = " (there is a no-break space on this line or the one before)"
	}
	return Errorf(at, "invalid YAML: %s%s", match[2], cause)
}
