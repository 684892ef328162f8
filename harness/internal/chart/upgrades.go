package chart

import (
	"context"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/render"
)

// Upgrades renders the upgrade of an installed release twice, with lookup finding what is installed. The
// two differ only where chance or the clock has a say.
func (r *Rendered) Upgrades(ctx context.Context) (upgrades [2]*Rendered, err error) {
	target := r.Target
	target.Upgrade = true
	target.Fixtures = slices.Clip(target.Fixtures)
	for _, o := range Objects(r.Documents) {
		target.Fixtures = append(target.Fixtures, Fixture{Data: o.Data, installedIn: target.Namespace})
	}
	if upgrades[0], err = r.release.renderVariant(ctx, target, 0); err != nil {
		return upgrades, err
	}
	if upgrades[1] = upgrades[0]; len(upgrades[0].Volatile) > 0 {
		upgrades[1], err = r.release.renderVariant(ctx, target, 2) // an odd one would also move the time zone
	}
	return upgrades, err
}

func (r *Release) renderVariant(ctx context.Context, target Target, variant int) (*Rendered, error) {
	result, err := r.execute(ctx, target, render.Job{Watch: r.Supplied, Variant: variant})
	if err != nil {
		return nil, err
	}
	rendered := r.Chart.arrange(result)
	rendered.Target, rendered.release, rendered.variant = target, r, variant
	return rendered, nil
}
