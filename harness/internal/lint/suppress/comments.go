package suppress

import (
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A Comment is an ignore that is written beside the line that it is about:
//
//	{{- /* chartrig:ignore null-drift the port is patched in later */}}
//	replicas: null # chartrig:ignore null-reset,null-field kept for old clusters
//
// Alone on its line it covers the next line, and otherwise its own.
type Comment struct {
	At     source.Place
	Line   int // that it covers
	Rules  []string
	Reason string
	// Problem says why the comment has no effect.
	Problem string
}

const commentMarker = "chartrig:ignore"

var comment = regexp.MustCompile(`(?m)(?:#|\{\{-? */\*)[ \t]*` + commentMarker + `\b[ \t]*((?:[\w./-]+(?:, *)?)*)(.*?)(?:\*/ *-?\}\}|\r?$)`)

// Comments finds the ignores in a file.
func Comments(file *source.File) []*Comment {
	if !strings.Contains(file.Text, commentMarker) {
		return nil
	}
	var comments []*Comment
	for _, match := range comment.FindAllStringSubmatchIndex(file.Text, -1) {
		c := &Comment{
			At:     source.Place{File: file, Offset: match[0]},
			Rules:  strings.FieldsFunc(file.Text[match[2]:match[3]], func(r rune) bool { return r == ',' || r == ' ' }),
			Reason: strings.Trim(file.Text[match[4]:match[5]], " \t:-"),
		}
		if c.Line = c.At.Line(); strings.TrimSpace(c.At.LineText()) == strings.TrimSpace(file.Text[match[0]:match[1]]) {
			c.Line++
		}
		if len(c.Rules) == 0 || c.Reason == "" {
			c.Problem = "it needs a rule and then a reason"
		}
		for _, id := range c.Rules {
			if err := rules.CheckAdjustable(id); err != nil {
				c.Problem = err.Error()
			}
		}
		comments = append(comments, c)
	}
	return comments
}

// Covers reports whether the comment sets aside a rule's finding at a place of its file.
func (c *Comment) Covers(rule string, at source.Place) bool {
	return c.Problem == "" && c.Line == at.Line() && slices.Contains(c.Rules, rule)
}

// A commentKey is the same for a comment and for its copy in a vendored subchart.
type commentKey struct {
	text string // of the whole file
	line int
}

func (c *Comment) key() commentKey {
	return commentKey{strings.ReplaceAll(c.At.File.Text, "\r\n", "\n"), c.At.Line()}
}

// Same is true of a comment and of its copy in a vendored subchart.
func (c *Comment) Same(other *Comment) bool { return c.key() == other.key() }
