package assert

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/release"
)

// A Render is what assertions look at.
type Render struct {
	// Templates holds the files that were rendered, also those that gave no document.
	Templates []Template
	// Listed are a suite's templates, which its assertions are about unless they name others.
	Listed []string
	// Merged says that a post-renderer has made one file of all, which every name then stands for.
	Merged bool
	// Failure is set instead of Templates when the render failed.
	Failure *RenderFailure
	// Snapshot is given the text of each value that matchSnapshot compares, in order, and returns the stored text.
	Snapshot func(text string) (stored string, err error)
}

// A Template is the output of one file.
type Template struct {
	Name      string // within the chart, such as templates/service.yaml
	Documents []Document
}

// A Document is one document of a render. The ID is the caller's, and puts those of a config's case in order.
type Document struct {
	*Content
	ID int
}

// A RenderFailure says why there is no output.
type RenderFailure struct {
	// Template is the file that was running, if any was.
	Template string
	// Messages are the wordings that a test may quote. The first is the one to show.
	Messages []string
}

type checker struct {
	*Assertion
	*Render
	Verdict
	// stored is the snapshot that the last value was compared with.
	stored *any
}

// Check tests the claim on a render.
func (a *Assertion) Check(r *Render) Verdict {
	c := &checker{Assertion: a, Render: r}
	if r.Failure != nil {
		c.checkFailure()
		return c.Verdict
	}
	choose := c.acrossTemplates
	if a.inSuite {
		choose = c.byTemplate
	}
	groups, err := choose()
	if err != nil {
		c.failf("%v", err)
		return c.Verdict
	}
	c.CheckedNothing = a.claim.value != nil
	for _, g := range groups {
		switch {
		case a.claim.failure != nil:
			if !a.negated && len(c.Failures) == 0 {
				c.failf("expected the render to %s, but it succeeds", a.claim.wording)
			}
		case a.claim.group != nil:
			c.checkGroup(g)
		case len(g.chosen) == 0:
			c.checkNothing(g)
		default:
			for _, t := range g.chosen {
				c.checkTarget(t)
			}
		}
	}
	return c.Verdict
}

func (c *checker) failf(format string, args ...any) {
	c.Failures = append(c.Failures, c.Failf(format, args...))
}

func (c *checker) expectation() string {
	if c.negated {
		return "not to " + c.claim.wording
	}
	return "to " + c.claim.wording
}

func (c *checker) checkFailure() {
	message, failed := show(c.Failure.Messages[0]), c.Failure.Template
	elsewhere := func(name string) bool { return !release.Matches(name, failed) }
	targets := c.Assertion.Templates
	if targets == nil {
		targets = slices.DeleteFunc(slices.Clone(c.Listed), isPattern)
	}
	switch other := slices.IndexFunc(targets, elsewhere); {
	case !c.ExpectsFailure():
		c.failf("the render fails with %s", message)
	case c.claim.failure(c.Failure) == c.negated:
		c.failf("expected the render %s, but it fails with %s", c.expectation(), message)
	case !c.negated && failed != "" && other >= 0:
		c.failf("expected %s to fail, but it is %s that does, with %s; name that one under template", targets[other], failed, message)
	}
}

func (c *checker) checkGroup(g group) {
	if holds, found := c.claim.group(c, g); holds == c.negated {
		c.failf("expected %s %s, but %s", cmp.Or(g.name, "the selection"), c.expectation(), found)
	}
}

func (c *checker) checkNothing(g group) {
	switch {
	case c.optional, c.inSuite && c.negated != c.claim.stored:
	case g.name == "":
		c.failf("the assertion selects no document")
	default:
		c.failf("expected %s %s, but %s renders no document", c.claim.path, c.expectation(), g.name)
	}
}

func (c *checker) checkTarget(t target) {
	matches, err := c.claim.path.find(t.Content)
	fail := func(f Failure) {
		f.Assertion, f.Document, f.Message = c.Assertion, t.ID, t.label+f.Message
		c.Failures = append(c.Failures, f)
	}
	if c.claim.raw && len(matches) == 0 && c.claim.stored && c.inSuite {
		matches = []match{{value: noText{}}} // helm-unittest numbers its entries, and counts this one too
	}
	c.CheckedNothing = c.CheckedNothing && c.claim.raw && (len(matches) == 0 || matches[0].value == noText{})
	switch fault, isInString := errors.AsType[*decodeError](err); {
	case isInString:
		fail(Failure{Message: fault.message, Path: t.prefix.Join(fault.field...), TextLine: fault.line})
	case err != nil:
		fail(Failure{Message: err.Error()})
	case len(matches) > 0:
	case c.claim.raw:
		if !c.negated || !c.inSuite {
			fail(Failure{Message: c.Type + " is for a text file such as NOTES.txt, and this is a YAML document"})
		}
	case !c.negated || !c.inSuite && !c.claim.presence:
		// In a config a claim about a value needs the value, even when it is negated: a mistyped path must not pass.
		nearest, there := c.claim.path.nearest(t.Content)
		fail(Failure{
			Message: fmt.Sprintf("expected %s %s, but it does not exist: %s", c.claim.path, c.expectation(), there),
			Path:    t.prefix.Join(c.claim.path.plain(nearest)...),
		})
	case strings.HasPrefix(c.Type, "isNot") && strings.HasSuffix(c.Type, "Empty"):
		_, there := c.claim.path.nearest(t.Content)
		c.Warning = fmt.Sprintf("%s passes although %s does not exist: %s", c.Type, c.claim.path, there)
	}
	for _, m := range matches {
		if f, failed := c.checkValue(m); failed {
			f.Path, f.TextLine = m.place(f.Path, f.TextLine)
			f.Path = t.prefix.Join(f.Path...)
			fail(f)
		}
	}
}

func (c *checker) checkValue(m match) (f Failure, failed bool) {
	c.stored = nil
	holds, err := c.claim.value(c, m.value)
	name, want := c.claim.path.String(), cmp.Or(c.stored, c.claim.want)
	if c.claim.raw {
		name, m.path = "the text", nil
	} else {
		name = cmp.Or(m.name(m.path), name)
	}
	switch {
	case err != nil:
		return Failure{Message: fmt.Sprintf("%s: %v", name, err), Path: m.path}, true
	case holds != c.negated:
		return f, false
	case c.inSuite && c.negated && c.claim.negationPasses:
		c.Warning = fmt.Sprintf("%s is %s, so the claim is false; it passes only because helm-unittest never fails a negated greaterOrEqual", name, show(m.value))
		return f, false
	case want == nil || c.negated:
		return Failure{Message: fmt.Sprintf("expected %s %s, but found %s", name, c.expectation(), show(m.value)), Path: m.path}, true
	}
	d := firstDifference(m.value, *want, m.path)
	if _, isText := m.value.(string); isText && d.line > 0 || !isText && c.inSuite && c.stored == nil {
		d = trimmedDifference(m, *want)
	}
	if len(d.path) > 0 {
		name = m.name(d.path)
	}
	if d.line > 0 {
		name = fmt.Sprintf("line %d of %s", d.line, name)
	}
	if c.stored != nil {
		d.want += " as in the snapshot"
	}
	return Failure{Message: fmt.Sprintf("expected %s to be %s, but found %s", name, d.want, d.found), Path: d.path, TextLine: d.line}, true
}

// trimmedDifference is firstDifference without the white space that equal ignores. Its line still counts the
// ignored lines.
func trimmedDifference(m match, want any) difference {
	d := firstDifference(trimTexts(m.value), want, m.path)
	found, _ := d.path[len(m.path):].Get(m.value)
	if text, isText := found.(string); isText && d.line > 0 {
		d.line += strings.Count(text, "\n") - strings.Count(trimLines(text), "\n")
	}
	return d
}
