// Package testcache keeps `go test` from caching a run that reads charts. That cache does not watch files
// outside the module, and knows the others only by size and time, so a changed chart could pass unseen.
package testcache

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
)

// logFlag is how the go command asks a test for the log of the files that it opens. With no such log, or
// with one that does not end in a newline, the run is not cached.
const logFlag = "test.testlogfile"

// arguments are those that the process started with, even if a test has since replaced os.Args.
var arguments = os.Args

// Disable makes sure that the running test is not cached. In any other program it does nothing.
func Disable() error { return disableOnce() }

var disableOnce = sync.OnceValue(func() error {
	for i, argument := range arguments {
		log, found := strings.CutPrefix(argument, "-"+logFlag+"=")
		if !found {
			continue
		}
		if err := invalidateLog(log, i); err != nil {
			return fmt.Errorf("go test could cache this result and hide a changed chart; run it with -count=1 (%w)", err)
		}
	}
	return nil
})

// invalidateLog extends the log with zeros, beyond anything that the test will write. Before the first test, as
// in TestMain, there is no log yet, and the request for one is withdrawn.
func invalidateLog(log string, argument int) error {
	const padding = 32 << 20
	if err := os.Truncate(log, padding); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	arguments[argument] = "-" + logFlag + "="
	if flag.Lookup(logFlag) == nil {
		return nil
	}
	return flag.Set(logFlag, "")
}
