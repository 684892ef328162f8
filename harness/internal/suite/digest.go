package suite

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/reportfile"
)

// DigestOf is the SHA-256 of some texts, each after its length.
func DigestOf(texts ...string) string {
	hash := sha256.New()
	for _, text := range texts {
		fmt.Fprintf(hash, "%d:", len(text))
		_, _ = io.WriteString(hash, text) // a hash does not fail
	}
	return hex.EncodeToString(hash.Sum(nil))
}

var lockFile = regexp.MustCompile(`(?:^|/)(?:Chart|requirements)\.lock$`)

// IsLock is true of a chart's lock file, at any depth.
func (f File) IsLock() bool { return lockFile.MatchString(f.Name) }

// IsReport tells the files that runs write into a folder of inputs, as they do where the chart is the
// repository's root. It goes by content, since a shard does not know where the others write.
func (f File) IsReport() bool {
	return f.Name != "" && !strings.Contains("/"+f.Name, "/templates/") && len(reportfile.FormatsOf(f.Path)) > 0
}

// mostDigestedBytes bounds what is read of one file, also unpacked. Nothing larger can be used.
const mostDigestedBytes = 128 << 20

// Digest is the same for the file in every checkout and every build of one source.
func (f File) Digest() string {
	opened, err := os.Open(f.Path)
	if err != nil {
		return "unreadable"
	}
	defer opened.Close()
	left := int64(2 * mostDigestedBytes)
	return digestContent(cmp.Or(f.Name, filepath.Base(f.Path)), opened, &left, 0)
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
	return DigestOf(UnixText(string(data)))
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
			return DigestOf(digests...), nil
		} else if err != nil {
			return "", err
		}
		*left -= 512 // the header
		digests = append(digests, DigestOf(header.Name, digestContent(header.Name, entries, left, depth+1)))
	}
}

// UnixText reads CRLF as LF, except in a binary file.
func UnixText(text string) string {
	if strings.ContainsRune(text, 0) {
		return text
	}
	return strings.ReplaceAll(text, "\r\n", "\n")
}
