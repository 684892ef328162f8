// Package testchart writes small charts for the tests of other packages.
package testchart

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const defaults = `text: hello
number: 3
big: 12345678
"no": false
unset: null
list: [a, 2, null, {k: v}]
map: {b: 2, a: 1, inner: {deep: x}}
script: |
  first {{ .Values.text }}
  second
`

// Write makes a folder with some files. Chart.yaml, values.yaml and files/a.txt are added unless they are among them.
func Write(t testing.TB, files map[string]string) string {
	t.Helper()
	folder := t.TempDir()
	all := map[string]string{"Chart.yaml": "{apiVersion: v2, name: c, version: 1.0.0}", "values.yaml": defaults, "files/a.txt": "one\ntwo\n"}
	maps.Copy(all, files)
	for name, text := range all {
		path := filepath.Join(folder, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

// UnderBothHelms runs a subtest for each major version.
func UnderBothHelms(t *testing.T, test func(t *testing.T, helm int)) {
	for _, helm := range []int{3, 4} {
		t.Run(fmt.Sprint("helm", helm), func(t *testing.T) { test(t, helm) })
	}
}

// Must panics at an error.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// WantError requires an error that holds some text or, for no text, no error.
func WantError(t *testing.T, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(filepath.ToSlash(err.Error()), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}
