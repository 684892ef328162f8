// Package harness runs chartrig from Go. For `go test`, see package charttest.
//
// The types here are defined in internal packages, where `go doc` shows their fields; docs/go.md lists
// them too. Later releases add fields and never remove one, so write struct literals with field names.
package harness

import (
	"context"

	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/testcache"
)

// Options mirror the flags of `chartrig test`. The zero value tests the current folder.
type Options = run.Options

// A Result is the report of a run. It marshals to what `--format json` prints.
type Result = result.Result

// A Case is the outcome of one render.
type Case = result.Case

// A Finding is one fault, with every case that has it.
type Finding = result.Finding

// A Rule is a team's own check, for Options.Rules. Its findings get their template line, and can be
// ignored, expected and baselined, as those of the built-in rules can.
type Rule = rules.Custom

// A Pass is what a Rule sees of one case.
type Pass = rules.Pass

// An Object is a rendered object, as a Rule sees it.
type Object = rules.Object

// The values of Result.Status and Case.Status.
const (
	Passed  = result.Passed
	Failed  = result.Failed
	Skipped = result.Skipped
)

// The values of Finding.Severity.
const (
	Error   = result.Error
	Warning = result.Warning
	Note    = result.Note
)

// Run does what `chartrig test` does, or with Options.Update what `chartrig update` does.
//
// A failing chart is no error: it gives a Result whose Status is Failed. The error is for an option, a
// path or a config that cannot be used, and for the end of the context.
//
// A test that calls Run is never cached by `go test`, whose cache could hide a changed chart.
func Run(ctx context.Context, options Options) (*Result, error) {
	if err := testcache.Disable(); err != nil {
		return nil, err
	}
	session, err := run.Open(options)
	if err != nil {
		return nil, err
	}
	if err := session.CheckOptions(); err != nil {
		return nil, err
	}
	return session.Complete(ctx, session.Cases())
}
