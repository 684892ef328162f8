package charttest

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// loaded lets the renders of a test binary share their charts.
var loaded chartCache

// mostCharts bounds the memory of a test package that renders many charts.
const mostCharts = 16

// A chartCache holds loaded charts for as long as their files stay the same. It compares contents, since a test can
// rewrite a file within one tick of the file system's clock.
type chartCache struct {
	mu     sync.Mutex
	charts map[string]*cachedChart
}

type cachedChart struct {
	// inputs follow from files that are among them, so they are still right if the digest is.
	inputs []suite.Input
	digest string
	loads  run.Loads
}

// loadsFor returns the loads of the case's chart as it is now.
func (cache *chartCache) loadsFor(c *suite.Case) *run.Loads {
	folder, err := os.Getwd() // paths start there, and a test may change it
	if err != nil {
		return &run.Loads{}
	}
	key := fmt.Sprintf("%q %q %q %q", folder, c.Chart, c.Dependencies, c.SchemaRefs)
	cache.mu.Lock()
	known := cache.charts[key]
	cache.mu.Unlock()
	if known != nil && known.digest == digestOf(known.inputs) {
		return &known.loads
	}

	fresh := &cachedChart{inputs: slices.DeleteFunc(new(suite.Lister).Inputs(c), func(in suite.Input) bool {
		return in.Role != suite.ChartRole && in.Role != suite.SourceRole && in.Role != suite.SchemaRole
	})}
	fresh.digest = digestOf(fresh.inputs)
	if fresh.digest == "" {
		return &fresh.loads
	}
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if other := cache.charts[key]; other != nil && other.digest == fresh.digest { // a parallel test was first
		return &other.loads
	}
	if cache.charts == nil || len(cache.charts) >= mostCharts {
		cache.charts = map[string]*cachedChart{}
	}
	cache.charts[key] = fresh
	return &fresh.loads
}

// digestOf is "" if there are too many links to see every file.
func digestOf(inputs []suite.Input) string {
	hash := sha256.New()
	buffer := make([]byte, 32<<10)
	for _, in := range inputs {
		resolved := in.Resolve()
		if resolved.Partial {
			return ""
		}
		fmt.Fprintf(hash, "%q %q\n", in.Path, resolved.Links)
		for _, file := range resolved.Files {
			if file.Unloaded && !file.IsLock() {
				continue
			}
			fmt.Fprintf(hash, "%q %q %d\n", file.Name, file.Path, file.Info.Size())
			opened, err := os.Open(file.Path)
			if err == nil {
				_, err = io.CopyBuffer(hash, io.LimitReader(opened, file.Info.Size()), buffer)
				opened.Close()
			}
			fmt.Fprintln(hash, err)
		}
	}
	return string(hash.Sum(nil))
}
