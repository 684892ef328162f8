package run

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/fetch"
	"github.com/chartrig/chartrig/harness/internal/parallel"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// parallelDownloads does not follow --workers, since a download waits more than it works.
const parallelDownloads = 8

// missingDownload names a dependency of a chart that the cache lacks, or returns "".
func missingDownload(chartPath string, supplied map[string]string) string {
	for _, d := range chart.DependencyPaths(chartPath, supplied) {
		if d.Download == (fetch.Chart{}) {
			continue
		}
		if _, isCached := fetch.UserCache().Chart(d.Download); !isCached {
			return d.Name
		}
	}
	return ""
}

// ForCRDs returns what Fetch needs so that the CRDs of some cases can be read: their charts, and those that
// they or the paths name as a source of CRDs. No values schema is needed for that.
func ForCRDs(cases []*suite.Case, paths []string, flags suite.Settings) (needed []*suite.Case) {
	paths = slices.Clone(paths)
	for _, c := range cases {
		needed, paths = append(needed, new(*c)), append(paths, c.CRDs...)
	}
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		if chart.IsChart(path) {
			needed = append(needed, withDefaults(path, flags))
		}
	}
	for _, c := range needed {
		c.SkipSchemaValidation = new(true)
	}
	return needed
}

// Fetch downloads the charts that some cases need, and then what their values schemas refer to. It goes on after
// a failure, and its error has one line for each cause. A failure that concerns only releases is left to the client's
// Postponed, since one private chart must not keep a whole cluster from its report.
func Fetch(ctx context.Context, client *fetch.Client, cases []*suite.Case, progress Progress) error {
	var lister suite.Lister
	charts := map[fetch.Chart]bool{}        // whether a case needs it that is no release
	withSchemas := map[string]*suite.Case{} // by the way in which the chart is read
	for _, c := range cases {
		for _, each := range lister.Downloads(c) {
			charts[each] = charts[each] || c.Declared == nil
		}
		if !c.SkipsSchema() && c.Stop() == nil {
			withSchemas[fmt.Sprintf("%s\x00%v", c.Chart, c.LoadOptions())] = c
		}
	}
	var mutex sync.Mutex
	failures := map[string]error{}
	record := func(err error, stops bool) {
		mutex.Lock()
		defer mutex.Unlock()
		if err != nil && !stops {
			client.Postpone(err)
		} else if err != nil {
			failures[err.Error()] = err
		}
	}
	wanted, loads := slices.Collect(maps.Keys(charts)), slices.Collect(maps.Values(withSchemas))
	pool, count := parallel.NewPool(parallelDownloads), progress.Counter(len(wanted)+len(loads))
	if err := pool.Each(ctx, len(wanted), func(i int) {
		record(client.Chart(ctx, wanted[i]), charts[wanted[i]])
		count()
	}); err != nil {
		return err
	}
	if err := pool.Each(ctx, len(loads), func(i int) {
		options := loads[i].LoadOptions()
		options.Lenient = true
		if loaded, err := chart.Load(loads[i].Chart, options); err == nil { // the run reports a chart that does not load
			loaded.FetchSchemas(func(url string) { record(client.Schema(ctx, url), loads[i].Declared == nil) })
		}
		count()
	}); err != nil {
		return err
	}
	var all []error
	for _, text := range slices.Sorted(maps.Keys(failures)) {
		all = append(all, failures[text])
	}
	return errors.Join(all...)
}
