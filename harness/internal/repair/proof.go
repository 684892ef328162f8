package repair

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// These bound the work on one fault: the edits that are tried, and those that make up one repair.
const (
	mostTries = 60
	mostEdits = 12
)

// A proof is the search for the repairs of one fault.
type proof struct {
	*Prover
	ctx       context.Context
	fault     *Fault
	triesLeft int
	// tried holds the texts that have been reached, since several proposals may be the same edit.
	tried     map[string]bool
	objection string
}

func (pr *proof) object(format string, args ...any) {
	pr.objection = cmp.Or(pr.objection, fmt.Sprintf(format, args...))
}

// extend tries the proposals for a finding on top of a repair, and returns those that leave the faulty case in order.
// One fault often hides the next on the same lines, and then the repair takes in that one's edit too.
func (pr *proof) extend(r *Repair, f *Fault) (complete []*Repair) {
	for _, fix := range f.placed.Fixes {
		longer, err := pr.with(r, fix)
		if err != nil {
			pr.object("%v", err)
			continue
		}
		key := fmt.Sprintf("%q", longer.after.texts)
		if len(fix.Edits) == 0 || pr.tried[key] {
			continue
		}
		pr.tried[key] = true
		if pr.triesLeft--; pr.triesLeft < 0 || pr.ctx.Err() != nil {
			return nil
		}
		pr.runner.DropCharts()
		before, after := pr.observe(pr.ctx, pr.current, pr.fault.in), pr.observe(pr.ctx, longer.after, pr.fault.in)
		remaining, next := pr.remaining(longer, before, after), pr.newFault(longer, before, after)
		// A template stops at its first error, so another error on the same line is another fault.
		if remaining != nil && remaining.placed.Rule == rules.TemplateError && remaining.Message != f.Message {
			remaining, next = nil, remaining
		}
		switch {
		case remaining != nil:
			pr.object("the finding is still there after the edit")
		case next == nil:
			complete = append(complete, longer)
		case len(longer.fixes) < mostEdits && len(next.placed.Fixes) > 0:
			complete = append(complete, pr.extend(longer, next)...)
		default:
			pr.object("the edit leads to another finding: %s", next.summary())
		}
	}
	return complete
}

// with returns a repair that has one more edit.
func (pr *proof) with(r *Repair, fix lint.Fix) (*Repair, error) {
	longer := &Repair{
		messages: append(slices.Clip(r.messages), fix.Message), fixes: append(slices.Clip(r.fixes), fix),
		base: map[string]*source.File{}, after: &state{texts: map[string]string{}},
	}
	maps.Copy(longer.base, r.base)
	maps.Copy(longer.after.texts, r.after.texts)
	byFile := map[*source.File][]source.Edit{}
	for _, edit := range fix.Edits {
		byFile[edit.File] = append(byFile[edit.File], edit)
	}
	for file, edits := range byFile {
		path := source.RealPath(file.Path)
		if !pr.filesOf(pr.fault.in)[path].isEditable || file.UTF16 {
			return nil, fmt.Errorf("%s is not this chart's to edit", filepath.ToSlash(file.Path))
		}
		text, err := file.Edited(edits)
		if err != nil {
			return nil, err
		}
		longer.base[path], longer.after.texts[path] = cmp.Or(longer.base[path], file), text
	}
	return longer, nil
}

// remaining returns the finding if a case has it as often as before.
func (pr *proof) remaining(r *Repair, before, after *observation) *Fault {
	wanted := pr.fault.site()
	was := slices.DeleteFunc(slices.Clone(before.faults), func(f *Fault) bool { return f.site() != wanted })
	is := slices.DeleteFunc(slices.Clone(after.faults), func(f *Fault) bool { return r.siteBefore(f) != wanted })
	if len(is) > 0 && len(is) >= len(was) {
		return is[0]
	}
	return nil
}

// newFault returns an error or a warning that a repair has brought into a case, or nil. In a case that gave no objects
// before, many were merely hidden. There it takes those that lie where the edit has its effect.
func (pr *proof) newFault(r *Repair, before, after *observation) *Fault {
	known := map[site]bool{}
	for _, f := range before.faults {
		known[f.site()] = known[f.site()] || f.isSerious()
	}
	for _, f := range after.faults {
		if !f.isSerious() || known[r.siteBefore(f)] {
			continue
		}
		sharesOutput := pr.fault.template != "" && f.template == pr.fault.template && f.Severity == result.Error
		stopsEarlier := f.placed.Rule == rules.LoadError || f.placed.Rule == rules.ValuesSchema || after.failsEarlier(before)
		if !before.isBroken || sharesOutput || stopsEarlier || r.hasWritten(f) {
			return f
		}
	}
	return nil
}

// effectOf is the same for two repairs that give the faulty case the same data, and the chart the same keys. Without
// a render, that cannot be told.
func (pr *proof) effectOf(r *Repair) string {
	effect := cmp.Or(pr.observe(pr.ctx, r.after, pr.fault.in).data, fmt.Sprintf("%q", r.after.texts))
	for _, fix := range r.fixes {
		effect += fix.Unread.String()
	}
	return effect
}

// holdsEverywhere tries a repair on all other values.
func (pr *proof) holdsEverywhere(r *Repair) bool {
	cases := slices.Clone(pr.Cases)
	for _, path := range slices.Sorted(maps.Keys(r.base)) {
		if pr.Users != nil {
			users := slices.Clone(pr.Users(pr.filesOf(pr.fault.in)[path].folder))
			cases = append(cases, slices.DeleteFunc(users, func(c *suite.Case) bool { return pr.filesOf(c)[path].folder == "" })...)
		}
	}
	if !slices.Contains(cases, pr.fault.in) {
		cases = append(cases, pr.fault.in)
	}
	if !pr.holdsIn(r, cases, false) {
		return false
	}
	// Most samples never reach the edit, so only those whose data changes are judged.
	before, after := pr.renderAll(pr.ctx, pr.current, pr.Samples), pr.renderAll(pr.ctx, r.after, pr.Samples)
	var changed []*suite.Case
	for i, c := range pr.Samples {
		if before[i] != "" && before[i] != after[i] {
			changed = append(changed, c)
		}
	}
	return pr.holdsIn(r, changed, true)
}

func (pr *proof) holdsIn(r *Repair, cases []*suite.Case, areSamples bool) bool {
	befores, afters := pr.observeAll(pr.ctx, pr.current, cases), pr.observeAll(pr.ctx, r.after, cases)
	for i, c := range cases {
		before, after := befores[i], afters[i]
		hadFault := slices.ContainsFunc(before.faults, func(f *Fault) bool { return f.site() == pr.fault.site() || r.concerns(f) })
		if areSamples && (hadFault && !r.keepsData() || pr.isInvalid(before) || r.stopsReading(before.supplied)) {
			continue
		}
		mayChange := (hadFault || before.isBroken) && !r.keepsData()
		switch next := pr.newFault(r, before, after); {
		case next != nil:
			pr.object("with %s, the edit leads to another finding: %s", describe(c), next.summary())
		case before.data != after.data && c.ExpectsFaults():
			pr.object("%s expects a fault, and the edit changes its output; remove its expect first", describe(c))
		case before.data != after.data && !mayChange:
			pr.object("the edit changes the output with %s, which is in order today", describe(c))
		case after.failedChecks > before.failedChecks && (!before.isBroken || c.ExpectsFaults()):
			pr.object("after the edit, the assertions or expectations of %s fail", describe(c))
		default:
			continue
		}
		return false
	}
	return pr.ctx.Err() == nil
}

// isInvalid is true of made-up values that no user can have, since they give no objects, have errors of their own, or
// have another shape than the chart declares.
func (pr *proof) isInvalid(sample *observation) bool {
	faulty := pr.observe(pr.ctx, pr.current, pr.fault.in)
	return sample.isBroken || slices.ContainsFunc(sample.faults, func(f *Fault) bool {
		return (f.Severity == result.Error || f.placed.Rule == rules.ValuesShape) && !slices.ContainsFunc(faulty.faults, func(shared *Fault) bool { return shared.site() == f.site() })
	})
}

func describe(c *suite.Case) string {
	return cmp.Or(c.Description, "the case "+c.ID())
}

func (r *Repair) keepsData() bool {
	return !slices.ContainsFunc(r.fixes, func(fix lint.Fix) bool { return !fix.KeepsData })
}

// stopsReading reports whether some values set a key that the templates read only by mistake.
func (r *Repair) stopsReading(supplied map[string]any) bool {
	return slices.ContainsFunc(r.fixes, func(fix lint.Fix) bool {
		_, isSet := fix.Unread.Get(supplied)
		return isSet && len(fix.Unread) > 0
	})
}
