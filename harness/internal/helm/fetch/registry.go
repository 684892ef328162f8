package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"oras.land/oras-go/v2/errdef"

	"github.com/chartrig/chartrig/harness/internal/helm/sdk"
)

// withRegistry makes attempts at one call of Helm's client, which is given the chart's reference without a tag.
func (c *Client) withRegistry(ctx context.Context, from repository, chart Chart, call func(sdk.Registry, string) error) error {
	address := from.address.JoinPath("/", chart.Name)
	err := c.limits.try(ctx, from, c.limits.archive, func(client *http.Client) error {
		registry, err := sdk.NewRegistry(client, c.options.PlainHTTP || chart.PlainHTTP)
		if err != nil { // it can quote the file
			return errors.New("the file of `helm registry login` cannot be read")
		}
		return call(registry, address.Host+"/"+strings.TrimPrefix(address.Path, "/"))
	})
	if answer, ok := statusOf(err); errors.Is(err, errdef.ErrNotFound) || ok && answer.status == http.StatusNotFound {
		return fmt.Errorf("%s has no chart %s", shown(from.address), chart)
	}
	return explain(err, from, address)
}

// fromRegistry finds a chart in an OCI registry. Only a range needs the list of tags, which some registries keep back.
func (c *Client) fromRegistry(ctx context.Context, from repository, chart Chart) (release, error) {
	if !chart.IsExact() {
		var versions []string
		err := c.withRegistry(ctx, from, Chart{Name: chart.Name, PlainHTTP: chart.PlainHTTP}, func(registry sdk.Registry, reference string) (err error) {
			versions, err = registry.Versions(reference)
			return err
		})
		if err != nil {
			return release{}, err
		}
		// A tag such as v1.2.3 is not in Helm's list, but can be named.
		if !isExact(strings.TrimPrefix(chart.Version, "v")) || slices.Contains(versions, chart.Version[1:]) {
			if chart.Version, err = chart.pick(versions, from.address); err != nil {
				return release{}, err
			}
		}
	}
	return release{chart.Version, func() ([]byte, error) {
		archive, _, err := c.pull(ctx, from, chart)
		return archive, err
	}}, nil
}

func (c *Client) pull(ctx context.Context, from repository, chart Chart) (archive []byte, manifestDigest string, err error) {
	separator := ":"
	if isDigest(chart.Version) {
		separator = "@"
	}
	err = c.withRegistry(ctx, from, chart, func(registry sdk.Registry, reference string) (err error) {
		archive, manifestDigest, err = registry.Pull(reference + separator + chart.Version)
		return err
	})
	return archive, manifestDigest, err
}

// pullListed pulls a chart for which a repository's index names a registry.
func (c *Client) pullListed(ctx context.Context, chart Chart, version string) (archive []byte, manifestDigest string, err error) {
	from, err := repository{URL: chart.Repository}.parsed()
	if err != nil {
		return nil, "", err
	}
	chart.Version = cmp.Or(chart.Version, version)
	return c.pull(ctx, from, chart)
}
