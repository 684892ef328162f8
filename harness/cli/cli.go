// Package cli is the chartrig command.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/chartrig/chartrig/harness/internal/report"
	"github.com/chartrig/chartrig/harness/internal/testcache"
)

// The exit statuses.
const (
	exitPassed      = 0
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// gcPercent trades memory for time: renders leave much garbage and keep little.
const gcPercent = 300

// errFailed ends a command whose report has already said what failed.
var errFailed = errors.New("failed")

// Main runs the command that os.Args names, and returns the exit status. A test that calls it is never
// cached by `go test`, whose cache could hide a changed chart.
func Main() int {
	// The Helm SDK logs warnings without file or line. The rules report those that matter.
	log.SetOutput(io.Discard)
	if err := testcache.Disable(); err != nil {
		fmt.Fprintln(os.Stderr, "chartrig:", err)
		return exitUsage
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once

	root := &cobra.Command{
		Use:     "chartrig",
		Short:   "Test Helm charts without a cluster",
		Version: version(),
		Long: "chartrig renders Helm charts over a matrix of values, says what Kubernetes\n" +
			"would reject or mangle, points at the template line that wrote it, and holds\nthe rest still with snapshots.",
		SilenceErrors: true, SilenceUsage: true,
	}
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, command.CommandPath())
	})
	root.AddCommand(testCommand(), updateCommand(), checkCommand(), validateCommand(), renderCommand(), unittestCommand(), exploreCommand())
	root.AddCommand(initCommand(), fixCommand(), diffCommand(), listCommand(), showCommand(), mergeCommand(), fetchCommand())
	root.AddCommand(referenceCommands()...)
	describe(root)
	root.PersistentPreRunE = func(command *cobra.Command, _ []string) error {
		if err := checkFlags(command, os.Args[1:]); err != nil {
			return err
		}
		return takeHelmFlags(command)
	}

	err := removeOlderReports(root, os.Args[1:])
	if err == nil {
		err = execute(ctx, root)
	}
	switch {
	case err == nil:
		return exitPassed
	case errors.Is(err, errFailed):
		return exitFailed
	case errors.Is(err, context.Canceled):
		fmt.Fprintln(os.Stderr, "chartrig: interrupted")
		return exitInterrupted
	default:
		for line := range strings.Lines("chartrig: " + report.Plain(err.Error())) {
			fmt.Fprintln(os.Stderr, strings.Join(report.Wrap(strings.TrimSuffix(line, "\n"), widthOf(os.Stderr), 2), "\n"))
		}
		return exitUsage
	}
}

// execute gives an interrupted command a moment to clean up, and does not wait for one that cannot hear of
// it, such as one that reads the standard input. Whatever it has reported by then, it has not passed.
func execute(ctx context.Context, root *cobra.Command) error {
	done := make(chan error, 1)
	go func() { done <- root.ExecuteContext(ctx) }()
	select {
	case err := <-done:
		return cmp.Or(ctx.Err(), err)
	case <-ctx.Done():
	}
	select {
	case <-done:
	case <-time.After(time.Second):
	}
	return ctx.Err()
}

// releasedVersion is set by packaging/release.
var releasedVersion string

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return cmp.Or(releasedVersion, info.Main.Version)
	}
	return cmp.Or(releasedVersion, "(devel)")
}

// oneChart is the argument rule of the commands that take exactly one chart.
func oneChart(command *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("%s takes one chart, a folder or a .tgz file; a release's name goes in --release-name", command.Name())
	}
	return nil
}
