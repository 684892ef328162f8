// Package render executes a chart's templates as Helm does, but repeatably and with a source map.
//
// Each file is parsed once by text/template's own parser. The trees are then evaluated here, because
// that package offers no way to learn which action wrote a byte or which value it came from.
package render

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
)

// A Job is one render.
type Job struct {
	Set *Set
	// Scopes holds the built-in objects of each chart, by the name in Template.Chart.
	Scopes map[string]*Scope
	// Table and AsTable convert between plain maps and Helm's own map type, which templates can observe.
	Table   func(map[string]any) any
	AsTable func(any) (map[string]any, bool)
	// Lookup answers the function of that name, with a map that templates may change. Without it nothing is found.
	Lookup func(apiVersion, kind, namespace, name string) (map[string]any, error)
	// Watch holds the values that the user supplied. Unless it is nil, reads and events are recorded.
	Watch map[string]any
	// Survey, if set, is filled in as the render goes, so it also tells how far a failed one came.
	Survey *Survey
	// Variant picks another random stream, clock and key order. Snapshots hold variant 0.
	Variant int
	// Trace builds the source map, at about three times the cost.
	Trace bool
}

// A Scope is the dot that the templates of one chart start with.
type Scope struct {
	Objects    map[string]any // Values, Release, Chart and the rest
	ValuesPath []string       // where the chart's values lie among those of the root chart
	Subcharts  map[string]*Scope
	Files      FileFinder
}

// An Output is what one template file wrote.
type Output struct {
	Template *Template
	Text     string
	marks    []mark
}

// A Result holds the output of every file that is not a partial, in the order of their names.
type Result struct {
	Outputs []*Output
	// Volatile names the functions that ran whose result Helm would not repeat.
	Volatile []string
	// Reads has an entry for each map in Job.Watch, by its path.
	Reads      map[string]*Reads
	NearMisses []NearMiss
	Events     []Event
	// Templates are all the files of the render, partials too.
	Templates []*Template
}

// Run executes every template. A template's failure is an *Error.
func Run(ctx context.Context, job Job) (*Result, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, maxDuration, errTooSlow)
	defer cancel()
	x := &executor{Job: job, ctx: ctx, includes: map[string]int{}, lineages: map[*Scope]*lineage{}, observations: newObservations()}
	var result *Result
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = x.all()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		x.stopped.Store(true)
	}
	select {
	case err := <-done:
		return result, err
	case <-time.After(time.Second):
		// One call of a library's function, such as uniq on a huge list, cannot be stopped. It is left behind.
		return nil, x.abandoned()
	}
}

func (x *executor) all() (result *Result, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			result, err = nil, x.recovered(cause)
		}
	}()
	result = &Result{Templates: x.Set.templates}
	x.recollection = recollection{memory: x.Set.cache.memoryFor(x.Job), births: births{fresh: map[identity]int{}}}
	x.recollection.inquiry.noteConstants(x.Scopes)
	x.watch(result)
	if x.Survey != nil {
		x.Survey.start(x.values)
	}
	for _, t := range x.Set.templates {
		if !strings.HasPrefix(path.Base(t.Name), "_") {
			result.Outputs = append(result.Outputs, x.file(t))
		}
	}
	slices.SortFunc(result.Outputs, func(a, b *Output) int { return strings.Compare(a.Template.Name, b.Template.Name) })
	result.Volatile, result.NearMisses, result.Events = slices.Sorted(maps.Keys(x.volatile)), x.nearMisses(), x.finishEvents()
	return result, nil
}
