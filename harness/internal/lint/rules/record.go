package rules

import (
	"cmp"
	"compress/flate"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/helm/sdk"
	"github.com/chartrig/chartrig/harness/internal/lint"
)

// This file measures a release's record. Every size is that in the Secret: compressed, and then in base64.

type byteCounter int

func (n *byteCounter) Write(data []byte) (int, error) {
	*n += byteCounter(len(data))
	return len(data), nil
}

// spareCompressors are by their level. Making one costs more than compressing most parts does.
var spareCompressors [flate.BestCompression + 1]sync.Pool

func storedSize(data []byte, level int) int {
	var size byteCounter
	compressor, isSpare := spareCompressors[level].Get().(*flate.Writer)
	if isSpare {
		compressor.Reset(&size)
	} else {
		compressor, _ = flate.NewWriter(&size, level) // the level is valid, and counting does not fail
	}
	defer spareCompressors[level].Put(compressor)
	_, _ = compressor.Write(data)
	_ = compressor.Close()
	return inBase64(int(size))
}

func inBase64(length int) int { return base64.StdEncoding.EncodedLen(length) }

func asJSON(data any) []byte {
	text, _ := json.Marshal(data) // it is text, or was decoded from JSON
	return text
}

// A recordPart is a piece of a record. Each of its three sizes is closer to the truth than the one before, and costs more.
type recordPart struct {
	// most is what the piece takes if compression gains nothing.
	most int
	// quick is its size after the fastest compression, and best after that which Helm uses.
	quick, best func() int
}

// newRecordPart takes a bound on the length of the JSON, which is made only if it has to be compressed.
func newRecordPart(longest int, text func() []byte) recordPart {
	return recordPart{
		most:  inBase64(longest),
		quick: sync.OnceValue(func() int { return storedSize(text(), flate.BestSpeed) }),
		best:  sync.OnceValue(func() int { return storedSize(text(), flate.BestCompression) }),
	}
}

func partOfData(data any) recordPart {
	text := asJSON(data)
	return newRecordPart(len(text), func() []byte { return text })
}

// longestInJSON bounds the length of a text once it is escaped.
func longestInJSON(text string) int {
	length := len(text)
	for i := range len(text) {
		switch c := text[i]; {
		case c == '\n' || c == '"' || c == '\\':
			length++
		case c < ' ' || c > '~' || c == '<' || c == '>' || c == '&':
			length += len(`\u003c`) - 1
		}
	}
	return length
}

var (
	sizeOfFiles = lint.NewSharedFact(func(c *chart.Chart) int { return storedSize(release.FilesInRecord(c), flate.BestCompression) })
	// partsOfFiles cuts a chart's files into runs, of which a few are often enough to compress.
	partsOfFiles = lint.NewSharedFact(func(c *chart.Chart) (parts []recordPart) {
		const aroundFile, longRun = 80, 256 << 10 // the first is for a file's keys, and Helm 4's time
		files := slices.Concat(c.Tree.Templates, c.Tree.Files, []*sdk.File{{Data: c.Schema()}})
		start, longest := 0, 0
		for i, file := range files {
			longest += aroundFile + longestInJSON(file.Name) + inBase64(len(file.Data))
			if longest >= longRun || i == len(files)-1 {
				run := files[start : i+1]
				parts = append(parts, newRecordPart(longest, func() []byte { return asJSON(run) }))
				start, longest = i+1, 0
			}
		}
		return parts
	})
	partOfDefaults = lint.NewSharedFact(func(tree *sdk.Tree) recordPart {
		return partOfData(sdk.Tree{Metadata: tree.Metadata, Lock: tree.Lock, Values: tree.Values})
	})
	partOfText = lint.NewSharedFact(func(text string) recordPart {
		return newRecordPart(longestInJSON(text), func() []byte { return asJSON(text) })
	})
)

// partsOfRecord cuts a record up, so that what many cases have is compressed once. Those parts come first, the
// largest at the front, and then the case's own.
func partsOfRecord(p *lint.Pass) []recordPart {
	const long = 8 << 10
	parts := append([]recordPart{partOfDefaults.Of(p, p.Release.ChartInRecord())}, partsOfFiles.Of(p, p.Release.Chart)...)
	var short []string
	most := 0
	for _, output := range p.Rendered.OutputsInRecord() {
		if part := partOfText.Of(p, output.Text); len(output.Text) >= long {
			parts = append(parts, part)
		} else {
			short = append(short, output.Text)
			most += part.most
		}
	}
	slices.SortStableFunc(parts, func(a, b recordPart) int { return cmp.Compare(b.most, a.most) })
	joined := newRecordPart(0, func() []byte { return asJSON(strings.Join(short, "")) })
	joined.most = most
	return append(parts, joined, partOfData(p.Release.Supplied))
}

// aroundParts bounds what a record has beside its parts: its own keys, and what names each document and hook.
func aroundParts(p *lint.Pass) int {
	const aroundRecord, aroundDocument, aroundHook = 1000, 20, 700
	length := aroundRecord
	for _, d := range p.Rendered.Documents {
		length += aroundDocument + len(d.Output.Template.Name)
		if d.Hooks != nil {
			length += aroundHook
		}
	}
	return inBase64(length)
}

// mayExceed reports whether a case's record can be over some size. It compresses no more than it takes to see that
// it is not, which for most charts is nothing.
func mayExceed(p *lint.Pass, size int) bool {
	parts := partsOfRecord(p)
	bound := aroundParts(p)
	for _, part := range parts {
		bound += part.most
	}
	for i := 0; i < len(parts) && bound > size; i++ {
		bound += parts[i].quick() - parts[i].most
	}
	for i := 0; i < len(parts) && bound > size; i++ {
		bound += parts[i].best() - parts[i].quick()
	}
	return bound > size
}

// recordSize compresses a case's record as Helm does, but for the chart's files, which are done once and by themselves.
func recordSize(p *lint.Pass) int {
	return sizeOfFiles.Of(p, p.Release.Chart) + storedSize(p.Rendered.RestOfRecord(), flate.BestCompression)
}
