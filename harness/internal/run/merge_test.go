package run

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chartrig/chartrig/harness/internal/result"
)

func TestMergeOfManyCharts(t *testing.T) {
	const charts = 1100
	var parts []*result.Result
	for index := 1; index <= 2; index++ {
		part := result.New()
		part.Shard = &result.Shard{Index: index, Count: 2}
		for i := range charts {
			chart := fmt.Sprint("chart", i)
			id := fmt.Sprintf("%s/size=%d", chart, index)
			part.Cases = append(part.Cases, result.Case{ID: id, Chart: chart, Status: result.Passed})
			part.Summary.Passed++
			part.Shard.Positions = append(part.Shard.Positions, 2*i+index-1)
			part.Shard.Facts = append(part.Shard.Facts, []string{fmt.Sprint("size=", index)})
			if index == 2 {
				part.Findings = append(part.Findings, result.Finding{Rule: "indent", Severity: result.Note, Chart: chart, Cases: []string{id}})
			}
		}
		parts = append(parts, part)
	}
	r, err := Merge(parts)
	if err != nil {
		t.Fatal(err)
	}
	if len(r.Cases) != 2*charts || len(r.Findings) != charts {
		t.Fatalf("%d cases and %d findings", len(r.Cases), len(r.Findings))
	}
	for _, f := range r.Findings {
		if !slices.Equal(f.When, []string{"size=2"}) {
			t.Fatalf("the finding of %s holds when %q", f.Chart, f.When)
		}
	}
}

func TestEveryOptionThatCanChangeAResultIsDigested(t *testing.T) {
	// These change no result, cannot be sharded, or count through the cases and files that they lead to.
	exempt := strings.Fields("Paths Workers NoCache Stdin WriteBaseline CRDs")
	// These need files or other options. The scripts cover them.
	exempt = append(exempt, "Values", "SetFile", "NoVerify")
	digests := func(options Options) map[string]string {
		flags, err := (&Session{options: options}).digestFlags("")
		if err != nil {
			t.Fatal(err)
		}
		return flags
	}
	for field := range reflect.TypeFor[Options]().Fields() {
		if slices.Contains(exempt, field.Name) {
			continue
		}
		var options Options
		switch value := reflect.ValueOf(&options).Elem().FieldByIndex(field.Index); value.Kind() {
		case reflect.Bool:
			value.SetBool(true)
		case reflect.Int:
			value.SetInt(4)
		case reflect.String:
			value.SetString("helm")
		case reflect.Slice:
			value.Set(reflect.MakeSlice(field.Type, 1, 1))
		default:
			value.Set(reflect.ValueOf(map[string]string{"name": "path"}))
		}
		if reflect.DeepEqual(digests(options), digests(Options{})) {
			t.Errorf("merge would join shards that differ in %s", field.Name)
		}
	}
}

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
