package fetch

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/safefile"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A Cache is a folder of downloads, which processes can share. Each download lies in content/ under its digest,
// and a file in requests/ holds the digest that a request has led to. The zero Cache is empty.
type Cache struct{ Folder string }

// UserCache is $CHARTRIG_CACHE, or a folder in the user's cache folder.
func UserCache() Cache {
	if folder := os.Getenv("CHARTRIG_CACHE"); folder != "" {
		return Cache{source.Absolute(folder)}
	}
	if folder, err := os.UserCacheDir(); err == nil {
		return Cache{filepath.Join(folder, "chartrig")}
	}
	return Cache{}
}

// A File is one download in a cache.
type File struct {
	// Path differs between machines, so it must reach no report.
	Path   string
	Digest string
}

// Chart finds the archive that was downloaded for a chart.
func (c Cache) Chart(chart Chart) (File, bool) {
	from, err := findRepository(chart.Repository)
	if err != nil {
		return File{}, false // a download says what is wrong
	}
	return c.find(chartRequest(from.address, chart.Name, chart.Version))
}

// Schema finds the document that was downloaded from a URL.
func (c Cache) Schema(address string) (File, bool) { return c.find(schemaRequest(address)) }

// chartRequest leaves out the login, which can change while the chart stays.
func chartRequest(repository *url.URL, name, version string) string {
	address := *repository
	address.User = nil
	return fmt.Sprintf("chart %q %q %q", &address, name, version)
}

func schemaRequest(address string) string { return "schema " + address }

func digestOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func (c Cache) requestPath(request string) string {
	return filepath.Join(c.Folder, "requests", digestOf([]byte(request)))
}

func (c Cache) contentPath(digest string) string { return filepath.Join(c.Folder, "content", digest) }

// find takes a damaged file for an absent one, which the next download replaces.
func (c Cache) find(request string) (File, bool) {
	if c.Folder == "" {
		return File{}, false
	}
	record, err := os.ReadFile(c.requestPath(request))
	digest := strings.TrimSpace(string(record))
	if _, notHex := hex.DecodeString(digest); err != nil || notHex != nil {
		return File{}, false
	}
	data, err := os.ReadFile(c.contentPath(digest))
	if err != nil || digestOf(data) != digest {
		return File{}, false
	}
	return File{c.contentPath(digest), digest}, true
}

// store writes the content first, so that no reader finds a request without it.
func (c Cache) store(request string, data []byte) error {
	digest := digestOf(data)
	if err := c.write(c.contentPath(digest), string(data)); err != nil {
		return err
	}
	return c.remember(request, digest)
}

func (c Cache) remember(request, digest string) error {
	return c.write(c.requestPath(request), digest+"\n")
}

func (c Cache) write(path, text string) error {
	if c.Folder == "" {
		return errors.New("there is no folder for downloads; set CHARTRIG_CACHE")
	}
	if err := safefile.Write(path, text); err != nil {
		return fmt.Errorf("the cache cannot be written, so set CHARTRIG_CACHE to another folder: %w", err)
	}
	return nil
}
