package report

import (
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/result"
)

// formatPlace joins a chart and a place, so that editors can open it.
func formatPlace(chart string, at result.Place) string {
	location := at.File
	if !path.IsAbs(location) && !filepath.IsAbs(location) {
		location = path.Join(chart, at.File)
	}
	if at.Line > 0 {
		location += fmt.Sprintf(":%d", at.Line)
	}
	return location
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// firstFew lists the first few names, and counts the rest.
func (t *text) firstFew(names []string) string {
	const widest = 110
	most := 3
	if len(names) > most && len(strings.Join(names[:most], ", ")) > widest {
		most = 1
	}
	if len(names) > most && !t.Verbose {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// describeCases says which of a chart's cases are meant, or "" if it has only one.
func (t *text) describeCases(chart string, ids, when []string) string {
	switch total := t.cases[chart]; {
	case len(ids) > 0 && t.named[ids[0]]:
		return t.firstFew(ids)
	case total <= 1 || chart == "" || len(ids) == 0:
		return ""
	case len(ids) == total:
		return "all " + count(total, "case")
	case len(when) > 0 && len(ids) > 1 && !t.Verbose:
		return clip(strings.Join(when, ", ")) + ", " + count(len(ids), "case")
	}
	return t.firstFew(ids)
}

func objectName(id string) string { return strings.Replace(id, "/", " ", 1) }

// clip shortens a line that would wrap many times.
func clip(line string) string {
	const longest = 110
	if runes := []rune(line); len(runes) > longest {
		return string(runes[:longest-1]) + "…"
	}
	return line
}
