// Package engine executes a chart's templates as Helm does, but repeatably and with a source map.
//
// Each file is parsed once by text/template's own parser. The trees are then evaluated here, because
// that package offers no way to learn which action wrote a byte or which value it came from.
package engine

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/chartrig/chartrig/harness/internal/deadline"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A Job is one render.
type Job struct {
	Set *Set
	// Scopes holds the built-in objects of each chart, by the name in Template.Chart.
	Scopes map[string]*Scope
	// ToValues and FromValues convert between plain maps and Helm's Values type, which templates can observe.
	ToValues   func(map[string]any) any
	FromValues func(any) (map[string]any, bool)
	// Lookup answers the function of that name, with a map that templates may change. Without it nothing is found.
	Lookup func(apiVersion, kind, namespace, name string) (map[string]any, error)
	// FileWithText, if set, finds the file that a text given to tpl was read from. It must be the same for all jobs
	// that share a Cache.
	FileWithText func(text string) *source.File
	// Watch holds the values that someone has set, and whose reads matter. Unless it is nil, reads and events are recorded.
	Watch []map[string]any
	// Coverage, if set, is filled in as the render goes, so it also tells how far a failed one came.
	Coverage *Coverage
	// Variant picks another random stream, clock and key order. Snapshots hold variant 0. An odd one starts
	// from the real time and zone, and an even one repeats.
	Variant int
	// Trace builds the source map, at about three times the cost.
	Trace bool
	// Only, unless it is nil, names the files to execute. Their output is that of a whole render if
	// it includes every file that Mutates. The result of such a rerun may be shared, so it must not be changed.
	Only map[string]bool
	// OwnFiles says that no other render has these .Files. Without it, one that may change them ends in ErrSharedFiles.
	OwnFiles bool
	// NoCache runs every call of a template or a function.
	NoCache bool
}

// cache returns the results of pure functions. Under NoCache each call gets an empty one.
func (j *Job) cache() *Cache {
	if j.NoCache {
		return &Cache{}
	}
	return j.Set.cache
}

type lookupCall struct{ apiVersion, kind, namespace, name string }

func (j *Job) lookup(call lookupCall) (map[string]any, error) {
	if j.Lookup == nil {
		return map[string]any{}, nil
	}
	return j.Lookup(call.apiVersion, call.kind, call.namespace, call.name)
}

// asMap accepts a plain map and Helm's Values type.
func (j *Job) asMap(data any) (map[string]any, bool) {
	if mapping, ok := data.(map[string]any); ok {
		return mapping, true
	}
	return j.FromValues(data)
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
	// Mutates says that the file changed data that later files can see.
	Mutates bool
	// Traced says that the output has its source map.
	Traced   bool
	Discards []Discard
	marks    []mark
	callers  callers
	// resolving guards the derivations of the marks, which are worked out on first use. Several cases may share them.
	resolving *sync.Mutex
}

// TakeSourceMap gives the output the source map of a traced render of the same file.
func (o *Output) TakeSourceMap(traced *Output) {
	o.Traced = true
	if traced.Text == o.Text { // which it is unless the template prints an address
		o.marks, o.callers, o.Discards, o.resolving = traced.marks, traced.callers, traced.Discards, traced.resolving
	}
}

// A Result holds the output of every file that is not a partial, in the order of their names.
type Result struct {
	Outputs []*Output
	// Volatile names the functions that ran whose result Helm would not repeat.
	Volatile []string
	// Reads has an entry for each map in Job.Watch, by its path.
	Reads  map[string]*Reads
	Misses []Miss
	Events []Event
	// Templates are all the files of the render, partials too.
	Templates []*Template
	// Steps and Bytes measure the work of the render. A cached call counts as if it had run.
	Steps, Bytes int

	paths func() map[identity]fieldpath.Path
}

// Run executes every template. A template's failure is an *Error.
func Run(ctx context.Context, job Job) (*Result, error) {
	x := newExecutor(job)
	result, err := deadline.Run(ctx, tooSlow, func(ctx context.Context) (*Result, error) {
		x.budget.ctx = ctx
		defer x.borrowBuffers()()
		defer context.AfterFunc(ctx, func() { x.budget.stopped.Store(true) })()
		return x.all()
	})
	// One call of a library's function, such as uniq on a huge list, cannot be stopped. Only its file is known.
	if t := x.stack.current.Load(); t != nil && errors.Is(err, tooSlow) {
		err = &Error{At: t.File.At(1, 1), Template: t.Name, Message: err.Error(), Limit: true}
	}
	return result, err
}

func (x *executor) all() (result *Result, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			result, err = nil, x.stack.recovered(cause)
		}
	}()
	result = &Result{Templates: x.Set.templates}
	x.reads.watch(result)
	if x.Coverage != nil {
		x.Coverage.start(x.reads.values)
	}
	for _, t := range x.Set.templates {
		if strings.HasPrefix(path.Base(t.Name), "_") {
			continue
		}
		scope := x.Scopes[t.Chart]
		scope.Objects["Template"] = x.ToValues(map[string]any{"Name": t.Name, "BasePath": t.basePath})
		if x.Only == nil || x.Only[t.Name] {
			result.Outputs = append(result.Outputs, x.file(t, scope))
		}
	}
	slices.SortFunc(result.Outputs, func(a, b *Output) int { return strings.Compare(a.Template.Name, b.Template.Name) })
	result.Volatile = slices.Sorted(maps.Keys(x.events.volatile))
	result.Misses = x.reads.finishMisses()
	result.paths = pathsIn(x.reads.values)
	result.Events = x.events.finish()
	result.Steps, result.Bytes = x.budget.used.steps, x.budget.used.bytes
	x.reads.rerun.store(result)
	return result, nil
}
