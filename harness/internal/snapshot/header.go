package snapshot

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/source"
)

// A Header is a snapshot's first line. Its zero value stands for a file that is not ours.
type Header struct {
	Format Layout
	Owner  string
}

// headerPattern lets a licence, a "---" or the marker of a merge conflict come first. What follows the
// number belongs to the format.
var headerPattern = regexp.MustCompile(`^(?:(?:(?:#|<{7}|={7})[^\r\n]*|(?:---)?[ \t]*)[\r\n])*?(?:--- )?# chartrig snapshot, format (\d{1,9})(?:, owner ("(?:[^"\\]|\\.)*"))?`)

// ReadHeader reads the start of a file.
func ReadHeader(text string) Header {
	text = text[:min(len(text), headerBytes)]
	if strings.HasPrefix(text, "# chartrig snapshot, format ") { // the time of a search grows with the text
		text, _, _ = strings.Cut(text, "\n")
	}
	match := headerPattern.FindStringSubmatch(text)
	if match == nil {
		return Header{}
	}
	format, _ := strconv.Atoi(match[1])
	owner, _ := strconv.Unquote(match[2])
	return Header{Layout(format), owner}
}

const headerBytes = 8192

// Check says why a file with this header must be left alone.
func (h Header) Check(file *source.File) error {
	switch {
	case h.Format > newestFormat:
		return source.Errorf(file.At(1, 1), "the snapshot has format %d, and this chartrig reads up to format %d; install a newer one", h.Format, newestFormat)
	case h.Format == 0 && strings.TrimSpace(file.Text) != "":
		return source.Errorf(file.At(1, 1), "the file does not start with chartrig's header, so it is not treated as a snapshot; move it away")
	}
	return nil
}

func (h Header) isKnown() bool { return h.Format > 0 && h.Format <= newestFormat }

func (h Header) line() string {
	return fmt.Sprintf("# chartrig snapshot, format %d, owner %s\n", h.Format, strconv.Quote(h.Owner))
}
