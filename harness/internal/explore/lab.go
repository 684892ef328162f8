package explore

import (
	"context"
	"errors"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A lab renders the trials that it takes to judge some faults, within its own part of the budget. It only reads the
// search, so several can work side by side.
type lab struct {
	*search
	allowance, spent int
	// isShort says that a render was left out for want of budget, so that no conclusion holds.
	isShort bool
	own     map[string]*observation
	// last is the render that was last placed, since one setting often has several faults.
	last    rendering
	lastKey string
}

func (s *search) newLab(allowance int) *lab {
	return &lab{search: s, allowance: allowance, own: map[string]*observation{}}
}

func (l *lab) charge(cost int) bool {
	if l.spent+cost > l.allowance {
		l.isShort = true
		return false
	}
	l.spent += cost
	return true
}

// lookUp returns nil for a trial that has not been rendered.
func (l *lab) lookUp(t Trial) *observation {
	key := t.key()
	for _, known := range []map[string]*observation{l.seen, l.probed, l.own} {
		if known[key] != nil {
			return known[key]
		}
	}
	return nil
}

// observe returns an observation with no objects if the allowance is spent.
func (l *lab) observe(ctx context.Context, t Trial) *observation {
	if known := l.lookUp(t); known != nil {
		return known
	}
	if !l.charge(l.budget.typical) {
		return &observation{}
	}
	seen := l.render(ctx, t).observation
	l.spent += min(max(seen.cost-l.budget.typical, 0), l.allowance-l.spent)
	l.own[t.key()] = seen
	return seen
}

// shrink removes settings from a trial for as long as a fault stays, until each that is left is needed.
func (l *lab) shrink(ctx context.Context, t Trial, key string, likely []Trial) Trial {
	stays := func(smaller Trial) bool { return l.observe(ctx, smaller).has(key) }
	if i := slices.IndexFunc(likely, stays); i >= 0 {
		t = likely[i]
	}
	if plain := l.root.Model.with(t.Settings...); plain.Start != t.Start && stays(plain) {
		t = plain
	}
	for size := (len(t.Settings) + 1) / 2; size > 0 && !l.isShort; size = min(size/2, len(t.Settings)) {
		for start := 0; start < len(t.Settings); {
			smaller := t
			smaller.Settings = slices.Delete(slices.Clone(t.Settings), start, min(start+size, len(t.Settings)))
			if stays(smaller) {
				t = smaller
			} else {
				start += size
			}
		}
	}
	return t
}

// A finding is a placed one, with what its render tells of it.
type finding struct {
	run.Finding
	// template is the file whose run has it, and inputs are the values that went into its field.
	template *source.File
	inputs   []fieldpath.Path
	// data is what its field holds, and field that field's schema.
	data  any
	field *schema.Schema
	// isUnknownKey is for a values schema that forbids a key.
	isUnknownKey bool
}

// withText returns another finding that hides the same secrets.
func (f finding) withText(other lint.Finding) run.Finding {
	return run.Finding{Finding: other, Uses: f.Uses}
}

// place renders a trial again, and places its findings with one key.
func (l *lab) place(ctx context.Context, t Trial, key string) []finding {
	if l.lastKey != t.key() {
		if !l.charge(2 * l.budget.typical) {
			return nil
		}
		l.last, l.lastKey = l.render(ctx, t), t.key()
	}
	return l.placeIn(ctx, l.last, []fault{{key: key}})[key]
}

// placeIn returns, by key, what stands of the findings behind some faults.
func (l *lab) placeIn(ctx context.Context, r rendering, faults []fault) map[string][]finding {
	var wanted []int
	var targets []lint.Target
	for i, f := range r.faults {
		if slices.ContainsFunc(faults, func(other fault) bool { return other.key == f.key }) {
			wanted, targets = append(wanted, i), append(targets, r.findings[i].At)
		}
	}
	_ = r.TraceTargets(ctx, targets...) // placing each deals with a failure
	placed := map[string][]finding{}
	for _, i := range wanted {
		o := l.base.Variant()
		func() {
			defer o.RecoverPanic()
			o.Findings = o.Place(ctx, r.Input, r.findings[i:i+1])
		}()
		for _, f := range o.Findings {
			placed[r.faults[i].key] = append(placed[r.faults[i].key], describe(f, r.faults[i], r.Input))
		}
	}
	return placed
}

func describe(f run.Finding, of fault, in *lint.Input) finding {
	described := finding{Finding: f, template: of.template}
	if f.Cause.Value != nil {
		described.inputs = in.Release.Sources(f.Cause.Value)
	}
	if violations, isRefused := errors.AsType[release.Violations](in.Err); isRefused {
		described.isUnknownKey = slices.ContainsFunc(violations, func(v release.Violation) bool { return v.IsUnknownKey && v.Path.Equal(f.At.Path) })
	}
	if f.At.Object == nil {
		return described
	}
	described.field = in.Cluster.Kind(f.At.Object.Type()).Schema().At(f.At.Path)
	described.data, _ = f.At.Path.Get(f.At.Object.Data)
	if !f.At.InDocument {
		return described
	}
	for _, field := range in.Documents[f.At.Document].Fields() {
		if field.Path.HasPrefix(f.At.PathInDocument()) {
			for _, input := range field.Inputs {
				if len(input.Value) > 0 {
					described.inputs = append(described.inputs, in.Release.Sources(input.Value)...)
				}
			}
		}
	}
	return described
}
