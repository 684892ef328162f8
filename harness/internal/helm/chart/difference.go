package chart

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sort"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v4/pkg/chart/common"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
)

// A Cause is the reason why Helm 4 renders something differently from Helm 3.
type Cause struct {
	Message string
	// Value is the path in the values that the two disagree about, if that is the reason.
	Value fieldpath.Path
	// Deliberate says that the chart asks which Helm renders it.
	Deliberate bool
}

// A loan is what a render under Helm 4 takes from Helm 3, as an experiment.
type loan struct {
	values                           []valueDifference
	helmVersion, chart, capabilities bool
}

// A valueDifference is a path at which the merged values differ.
type valueDifference struct {
	path            fieldpath.Path
	three, four     any
	inThree, inFour bool
}

// Explain finds out why a release under Helm 4 differs from the same one under Helm 3. It renders with one
// thing after another as Helm 3 has it, until mended says that the difference is gone.
func (r *Release) Explain(ctx context.Context, target Target, three *Release, mended func(*Rendered) bool) Cause {
	works := func(l loan, arranger *Chart) bool {
		borrower := *r
		borrower.loan = l
		result, err := borrower.execute(ctx, target, engine.Job{})
		return err == nil && mended(arranger.arrange(result))
	}
	mergedThree, _ := three.layout.merge(three.Supplied) // values that do not merge differ everywhere
	mergedFour, _ := r.layout.merge(r.Supplied)
	differences := valueDifferences(nil, mergedThree, mergedFour)
	if works(loan{}, three.Chart) {
		return Cause{Message: "Helm 4 keeps the white space at the end of a document, which a final block scalar can take in. Trim it in the template with {{- and -}}."}
	}
	if len(differences) > 0 && works(loan{values: differences}, r.Chart) {
		// The last of the fewest that mend it cannot be left out.
		i := sort.Search(len(differences)-1, func(i int) bool { return works(loan{values: differences[:i+1]}, r.Chart) })
		return r.valueCause(three, differences[i])
	}
	switch {
	case works(loan{values: differences, helmVersion: true}, r.Chart):
		return Cause{Message: "The chart reads .Capabilities.HelmVersion.", Deliberate: true}
	case works(loan{values: differences, helmVersion: true, chart: true}, r.Chart):
		return Cause{Message: "In Helm 4 .Chart is a map and no struct, so it prints differently and its lists hold other types. Use its fields one by one."}
	case works(loan{values: differences, helmVersion: true, chart: true, capabilities: true}, r.Chart):
		return Cause{Message: "In Helm 4 .Capabilities.KubeVersion.Version keeps a suffix such as -gke.1. Compare it with a range that ends in -0."}
	}
	conditions, _ := r.Chart.SwitchPaths()
	for _, d := range differences {
		if slices.ContainsFunc(conditions, d.path.Equal) {
			cause := r.valueCause(three, d)
			cause.Message += " That value switches a subchart."
			return cause
		}
	}
	return Cause{Message: "No single cause was found. Compare the output of `chartrig render` under --helm 3 and --helm 4."}
}

func valueDifferences(at fieldpath.Path, three, four map[string]any) []valueDifference {
	var found []valueDifference
	keys := slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(three)), maps.Keys(four))))
	for _, key := range slices.Compact(keys) {
		d := valueDifference{path: at.Key(key)}
		d.three, d.inThree = three[key]
		d.four, d.inFour = four[key]
		belowThree, threeIsTable := d.three.(map[string]any)
		if belowFour, fourIsTable := d.four.(map[string]any); threeIsTable && fourIsTable {
			found = append(found, valueDifferences(d.path, belowThree, belowFour)...)
		} else if d.inThree != d.inFour || !reflect.DeepEqual(d.three, d.four) {
			found = append(found, d)
		}
	}
	return found
}

func (r *Release) valueCause(three *Release, d valueDifference) Cause {
	reason := "The two merge the values differently."
	switch {
	case r.readsOtherwise(three, d.path):
		reason = "Helm 4 merges all documents of a values file, and Helm 3 reads only the first. Join them into one."
	case d.inThree && d.three == nil && !d.inFour:
		reason = "Helm 4 drops a default that is null, so toYaml, range and hasKey no longer see its key. Leave it out of values.yaml, or give it a value."
	case d.three == nil && d.four != nil:
		reason = "A null in a parent's values.yaml deletes a subchart's default in Helm 3. In Helm 4 it does so only when the user also sets a value of that subchart."
	}
	difference := "differs"
	if shapeThree, shapeFour := shape(d.three, d.inThree), shape(d.four, d.inFour); shapeThree != shapeFour {
		difference = fmt.Sprintf("is %s under Helm 3 and %s under Helm 4", shapeThree, shapeFour)
	}
	return Cause{Value: d.path, Message: fmt.Sprintf("The value %s %s. %s", d.path, difference, reason)}
}

func shape(value any, present bool) string {
	if !present {
		return "absent"
	}
	return values.Describe(value)
}

// readsOtherwise reports whether the two already disagree about a value when they have read the files.
func (r *Release) readsOtherwise(three *Release, path fieldpath.Path) bool {
	written := func(release *Release) (all []any) {
		for _, candidate := range release.Sources(path) {
			for _, layer := range append(release.Defaults(), Defaults{Layer: &values.Layer{Data: release.Supplied}}) {
				if !candidate.HasPrefix(layer.Prefix) {
					continue
				}
				if value, present := candidate[len(layer.Prefix):].Get(layer.Data); present {
					all = append(all, value)
				}
			}
		}
		return all
	}
	return !reflect.DeepEqual(written(r), written(three))
}

// lendValues changes Helm 4's merged values.
func (l loan) lendValues(merged map[string]any) {
	for _, d := range l.values {
		parent, _ := d.path.Parent().Get(merged)
		if table, _ := parent.(map[string]any); table != nil && d.inThree {
			table[d.path.Last().Key] = values.Copy(d.three)
		} else {
			delete(table, d.path.Last().Key)
		}
	}
}

func (r *Release) capabilities(target Target) (any, string, error) {
	if r.loan.capabilities {
		return helm3{}.capabilities(target)
	}
	capabilities, version, err := r.Chart.sdk.capabilities(target)
	if four, ok := capabilities.(*common.Capabilities); ok && r.loan.helmVersion {
		four.HelmVersion.Version, four.HelmVersion.KubeClientVersion = helm3Version, ""
	}
	return capabilities, version, err
}

func (r *Release) chartObject(tree *helmchart.Chart) any {
	if r.loan.chart {
		return helm3{}.chartObject(tree)
	}
	return r.Chart.sdk.chartObject(tree)
}
