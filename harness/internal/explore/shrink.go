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

// A prober renders the trials that it takes to judge some faults, within its own part of the budget. It only reads the
// search, so several can work side by side.
type prober struct {
	*search
	allowance, spent int
	// isShort says that a render was left out for want of budget, so that no conclusion holds.
	isShort    bool
	own        map[string]*observation
	companions []companions
	// last is the render that was last placed, since one setting often has several faults.
	last    rendering
	lastKey string
}

func (s *search) newProber(allowance int) *prober {
	return &prober{search: s, allowance: allowance, own: map[string]*observation{}}
}

func (p *prober) charge(cost int) bool {
	if p.spent+cost > p.allowance {
		p.isShort = true
		return false
	}
	p.spent += cost
	return true
}

// lookUp returns nil for a trial that has not been rendered.
func (p *prober) lookUp(t Trial) *observation {
	key := t.key()
	for _, known := range []map[string]*observation{p.seen, p.probed, p.own} {
		if known[key] != nil {
			return known[key]
		}
	}
	return nil
}

// observe returns an empty observation if the allowance is spent.
func (p *prober) observe(ctx context.Context, t Trial) *observation {
	if known := p.lookUp(t); known != nil {
		return known
	}
	if !p.charge(p.budget.typical) {
		return &observation{}
	}
	seen := p.render(ctx, t).observation
	p.spent += min(max(seen.cost-p.budget.typical, 0), p.allowance-p.spent)
	p.own[t.key()] = seen
	return seen
}

// shrink removes settings from a trial for as long as a fault stays, until each that is left is needed.
func (p *prober) shrink(ctx context.Context, t Trial, key string, likely []Trial) Trial {
	stays := func(smaller Trial) bool { return p.observe(ctx, smaller).has(key) }
	if i := slices.IndexFunc(likely, stays); i >= 0 {
		t = likely[i]
	}
	if plain := p.root.Model.with(t.Settings...); plain.Start != t.Start && stays(plain) {
		t = plain
	}
	for size := (len(t.Settings) + 1) / 2; size > 0 && !p.isShort; size = min(size/2, len(t.Settings)) {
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
func (p *prober) place(ctx context.Context, t Trial, key string) []finding {
	if p.lastKey != t.key() {
		if !p.charge(2 * p.budget.typical) {
			return nil
		}
		p.last, p.lastKey = p.render(ctx, t), t.key()
	}
	return p.placeIn(ctx, p.last, []fault{{key: key}})[key]
}

// placeIn returns, by key, what stands of the findings behind some faults.
func (p *prober) placeIn(ctx context.Context, r rendering, faults []fault) map[string][]finding {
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
		o := p.base.Variant()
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
