package cli

import (
	"flag"
	"os"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/report"
)

var write = flag.Bool("write", false, "rewrite the rule reference in the docs, and add to the list of promises")

func TestReferenceIsCurrent(t *testing.T) {
	const path = "../../docs/rules.md"
	reference := report.Reference(builtInRules())
	if *write {
		if err := os.WriteFile(path, []byte(reference), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if stored, err := os.ReadFile(path); err != nil || string(stored) != reference {
		t.Errorf("docs/rules.md is out of date (%v); run `task generate`", err)
	}
}
