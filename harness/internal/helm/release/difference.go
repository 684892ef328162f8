package release

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sort"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/sdk"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/yamldata"
)

// A Cause is the reason why Helm 4 renders something differently from Helm 3.
type Cause struct {
	Message string
	// Value is the path in the values that the two disagree about, if that is the reason.
	Value fieldpath.Path
	// Deliberate says that the chart asks which Helm renders it.
	Deliberate bool
}

// A helm3Override is what a render under Helm 4 takes from Helm 3, as an experiment.
type helm3Override struct {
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
// thing after another as Helm 3 has it, until resolved says that the difference is gone.
func (r *Release) Explain(ctx context.Context, target Target, three *Release, resolved func(*Rendered) bool) Cause {
	// The arranger decides which Helm splits and orders the documents.
	resolves := func(override helm3Override, arranger *Builder) bool {
		variant := *r
		variant.fromHelm3 = override
		result, err := variant.execute(ctx, target, engine.Job{})
		return err == nil && resolved(arranger.arrange(ctx, result))
	}
	mergedThree, _ := three.merged() // values that do not merge differ everywhere
	mergedFour, _ := r.merged()
	differences := valueDifferences(nil, mergedThree.data, mergedFour.data)
	if resolves(helm3Override{}, three.builder) {
		return Cause{Message: "Helm 4 keeps the white space at the end of a document, which a final block scalar can take in. Trim it in the template with {{- and -}}."}
	}
	if len(differences) > 0 && resolves(helm3Override{values: differences}, r.builder) {
		// The last value of the shortest list that resolves it is surely needed.
		i := sort.Search(len(differences)-1, func(i int) bool { return resolves(helm3Override{values: differences[:i+1]}, r.builder) })
		return r.valueCause(three, differences[i])
	}
	switch {
	case resolves(helm3Override{values: differences, helmVersion: true}, r.builder):
		return Cause{Message: "The chart reads .Capabilities.HelmVersion.", Deliberate: true}
	case resolves(helm3Override{values: differences, helmVersion: true, chart: true}, r.builder):
		return Cause{Message: "In Helm 4 .Chart is a map and no struct, so it prints differently and its lists hold other types. Use its fields one by one."}
	case resolves(helm3Override{values: differences, helmVersion: true, chart: true, capabilities: true}, r.builder):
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
		belowThree, threeIsMap := d.three.(map[string]any)
		if belowFour, fourIsMap := d.four.(map[string]any); threeIsMap && fourIsMap {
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
	case r.readsDifferently(three, d.path):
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

// readsDifferently reports whether the two already disagree about a value when they have read the files.
func (r *Release) readsDifferently(three *Release, path fieldpath.Path) bool {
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

// apply changes Helm 4's merged values.
func (o helm3Override) apply(merged map[string]any) {
	for _, d := range o.values {
		parent, _ := d.path.Parent().Get(merged)
		if mapping, _ := parent.(map[string]any); mapping != nil && d.inThree {
			mapping[d.path.Last().Key] = yamldata.Copy(d.three)
		} else {
			delete(mapping, d.path.Last().Key)
		}
	}
}

func (r *Release) capabilities(target Target) (any, string, error) {
	if r.fromHelm3.capabilities {
		return sdk.Of(3).Capabilities(target.cluster())
	}
	capabilities, version, err := r.Chart.Helm.Capabilities(target.cluster())
	if r.fromHelm3.helmVersion {
		sdk.ClaimHelm3(capabilities)
	}
	return capabilities, version, err
}

func (r *Release) chartObject(tree *sdk.Tree) any {
	if r.fromHelm3.chart {
		return sdk.Of(3).ChartObject(tree)
	}
	return r.Chart.Helm.ChartObject(tree)
}
