package lint

import (
	"context"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A Fix is an edit that may repair a finding. It is only a proposal, until package repair has proved it.
type Fix struct {
	// Message says what to do, as in "Start from $".
	Message string
	Edits   []source.Edit
	// KeepsData says that even the cases which have the finding must render the same data afterwards.
	KeepsData bool
	// Unread is the spelling of a key that the edit gives up. Made-up values that set it are no objection.
	Unread fieldpath.Path
}

// Propose gives a finding that needs no placing its fixes, as Place does for the others.
func (l *Linter) Propose(ctx context.Context, in *Input, f *Finding) {
	(&TracedPass{Pass: l.newPass(ctx, in)}).propose(f)
}

func (p *TracedPass) propose(f *Finding) {
	if p.WantsFixes && f.Rule.Repair != nil && f.At.Place.Line() > 0 {
		f.Fixes = f.Rule.Repair(p, f)
	}
}
