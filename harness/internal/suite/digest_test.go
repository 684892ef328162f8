package suite

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"testing"
	"time"
)

func TestArchivesBuiltAtOtherTimesHaveOneDigest(t *testing.T) {
	digest := func(built time.Time, version string) string {
		lock := fmt.Sprintf("version: %s\ngenerated: %q\n", version, built)
		var archive bytes.Buffer
		zipped := gzip.NewWriter(&archive)
		entries := tar.NewWriter(zipped)
		headerErr := entries.WriteHeader(&tar.Header{Name: "lib/Chart.lock", Size: int64(len(lock)), ModTime: built})
		_, err := entries.Write([]byte(lock))
		if err := errors.Join(headerErr, err, entries.Close(), zipped.Close()); err != nil {
			t.Fatal(err)
		}
		return digestContent("lib-1.0.0.tgz", &archive, new(int64(mostDigestedBytes)), 0)
	}
	first := digest(time.Unix(1000, 0), "1")
	if first != digest(time.Unix(2000, 0), "1") || first == digest(time.Unix(1000, 0), "2") {
		t.Error("the digest must follow the content, and not the time")
	}
}
