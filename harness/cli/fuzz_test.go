package cli

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/result"
)

const (
	firstShard = `{"version":1,"status":"failed","summary":{"passed":0,"failed":1},"cases":[{"id":"app/a","status":"failed","chart":"app",
"snapshot":"s/a.yaml","snapshotState":"differs","diffs":[{"action":"changed","object":"Service/web","path":"spec.x","before":"1","after":"2",
"file":"t.yaml","line":3,"related":[],"when":[]}],"assertions":[{"type":"equal","clause":"c","message":"m","object":"Secret/s","related":[]}]}],
"snapshots":[{"path":"s/b.yaml","state":"orphaned","chart":"app","diffs":[]}],"notValidated":["a/v1/B"],"errors":["e"],
"findings":[{"rule":"indent","severity":"error","message":"m","hint":"h","chart":"app","cases":["app/a"],"when":[],"file":"t.yaml","line":3,
"column":2,"source":"a: b","related":[{"file":"v.yaml","line":1,"message":"r"}]}],
"shard":{"index":1,"count":2,"plan":"p","positions":[0],"facts":[["x=1"]],"unused":[],"failing":["error"]}}`
	secondShard = `{"version":1,"status":"passed","summary":{"passed":1,"failed":0},"cases":[{"id":"app/b","status":"passed","chart":"app",
"diffs":[],"assertions":[],"test":{"suite":"s","name":"n"}}],"snapshots":[],"notValidated":[],"findings":[],"errors":[],
"shard":{"index":2,"count":2,"plan":"p","positions":[1],"facts":[["x=2"]],"unused":[{"rule":"unused-ignore","severity":"warning"}],"failing":["error"]}}`
)

// FuzzReport merges a report that may be damaged. What is accepted gives well-formed reports, and a part
// that failed fails the whole.
func FuzzReport(f *testing.F) {
	formats := strings.Split(formatNames(), ", ")
	for i := range formats {
		f.Add(firstShard, true, uint8(i))
		f.Add(strings.Replace(firstShard, `"shard"`, `"other"`, 1), false, uint8(i))
	}
	f.Add(firstShard, false, uint8(0))
	folder := f.TempDir()
	write := func(name, text string) string {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o666); err != nil {
			panic(err)
		}
		return filepath.Join(folder, name)
	}
	second := write("second.json", secondShard)
	f.Fuzz(func(t *testing.T, text string, withSecond bool, choice uint8) {
		paths := []string{write("first.json", text)}
		if withSecond {
			paths = append(paths, second)
		}
		var part result.Result
		_ = json.Unmarshal([]byte(text), &part) // merge refuses what this cannot read
		format := formats[int(choice)%len(formats)]
		var out bytes.Buffer
		command := mergeCommand()
		command.SilenceErrors, command.SilenceUsage = true, true
		command.SetOut(&out)
		command.SetArgs(append([]string{"--format", format}, paths...))
		err := command.ExecuteContext(t.Context())
		switch {
		case err != nil && !errors.Is(err, errFailed):
			return
		case err == nil && (part.Status == result.Failed || part.Shard != nil && part.Shard.Count > len(paths)):
			t.Fatal("the merged report passes")
		case (format == "json" || format == "sarif") && !json.Valid(out.Bytes()), format == "junit" && !wellFormed(out.Bytes()):
			t.Fatalf("the %s report is malformed:\n%s", format, &out)
		case (format == "text" || format == "github") && bytes.ContainsRune(out.Bytes(), '\x1b'):
			t.Fatalf("the %s report can act on a terminal: %q", format, &out)
		}
	})
}

func wellFormed(text []byte) bool {
	for decoder := xml.NewDecoder(bytes.NewReader(text)); ; {
		if _, err := decoder.Token(); err != nil {
			return errors.Is(err, io.EOF)
		}
	}
}
