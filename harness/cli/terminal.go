package cli

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/chartrig/chartrig/harness/internal/report"
)

// isTerminal reports whether a file shows colours and lets a line be drawn again.
func isTerminal(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" && takesEscapes(file)
}

// widthOf is the number of columns to wrap at: COLUMNS, or else the terminal's. It is 0 for a pipe or a file, where each
// message stays on one line for whatever reads it.
func widthOf(file *os.File) int {
	const narrowest = 60
	columns, err := strconv.Atoi(os.Getenv("COLUMNS"))
	if err != nil {
		columns, _, _ = term.GetSize(int(file.Fd())) // what is no terminal has none
	}
	if columns <= 0 {
		return 0
	}
	return max(columns, narrowest)
}

// A progressBar shows only to someone who is watching, and not at all in a short run.
type progressBar struct {
	watched, shown bool
	next           time.Time
}

func newProgressBar() *progressBar {
	return &progressBar{watched: isTerminal(os.Stderr), next: time.Now().Add(time.Second)}
}

func (b *progressBar) show(done, total int) { b.showNamed(done, total, "") }

func (b *progressBar) showNamed(done, total int, name string) {
	const width, pause, usualColumns = 30, 100 * time.Millisecond, 80
	if done >= total {
		b.wipe()
	} else if b.watched && time.Now().After(b.next) {
		line := []rune(fmt.Sprintf("[%-*s] %d/%d %s", width, strings.Repeat("#", width*done/total), done, total, report.Line(name)))
		// A line that wraps cannot be drawn over.
		columns, _, err := term.GetSize(int(os.Stderr.Fd()))
		if err != nil || columns < 1 {
			columns = usualColumns
		}
		fmt.Fprint(os.Stderr, "\r\x1b[K"+string(line[:min(len(line), columns-1)]))
		b.next, b.shown = time.Now().Add(pause), true
	}
}

func (b *progressBar) wipe() {
	if b.shown {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
		b.shown = false
	}
}
