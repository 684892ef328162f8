package fetch

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// An index is the index.yaml of a chart repository.
type index struct {
	APIVersion string                  `yaml:"apiVersion"`
	Entries    map[string][]indexEntry `yaml:"entries"`
}

type indexEntry struct {
	Version string   `yaml:"version"`
	URLs    []string `yaml:"urls"`
	// Digest is the archive's SHA-256. Some repositories give none.
	Digest string `yaml:"digest"`
}

func (c *Client) index(ctx context.Context, from repository) (*index, error) {
	return c.indexes.Try(fmt.Sprintf("%q %q %q", from.address, from.Username, from.Password), func() (*index, error) {
		address := from.address.JoinPath("index.yaml")
		data, err := c.limits.get(ctx, from, address, c.limits.index, false)
		if err != nil {
			return nil, err
		}
		var found index
		if yaml.Unmarshal(data, &found) != nil || found.APIVersion == "" {
			return nil, fmt.Errorf("%s is not the index of a chart repository", shown(address))
		}
		return &found, nil
	})
}

// fromIndex finds a chart in a chart repository.
func (c *Client) fromIndex(ctx context.Context, from repository, chart Chart) (release, error) {
	listed, err := c.index(ctx, from)
	if err != nil {
		return release{}, err
	}
	entries := slices.DeleteFunc(slices.Clone(listed.Entries[chart.Name]), func(entry indexEntry) bool { return len(entry.URLs) == 0 })
	var versions []string
	for _, entry := range entries {
		versions = append(versions, entry.Version)
	}
	version, err := chart.pick(versions, from.address)
	if err != nil {
		return release{}, err
	}
	entry := entries[slices.Index(versions, version)]
	return release{version, func() ([]byte, error) { return c.download(ctx, from, entry) }}, nil
}

func (c *Client) download(ctx context.Context, from repository, entry indexEntry) (archive []byte, err error) {
	address, err := url.Parse(entry.URLs[0])
	if err != nil {
		return nil, fmt.Errorf("the index of %s has an invalid URL for version %s", shown(from.address), entry.Version)
	}
	if !address.IsAbs() {
		address = from.address.JoinPath("/").ResolveReference(address)
		if address.RawQuery == "" && sameOrigin(address, from.address) {
			address.RawQuery = from.address.RawQuery
		}
	}
	var manifestDigest string
	if address.Scheme == "oci" {
		archive, manifestDigest, err = c.pullListed(ctx, ParseOCI(address.String()), entry.Version)
	} else {
		archive, err = c.limits.get(ctx, from, address, c.limits.archive, true)
	}
	if err != nil {
		return nil, err
	}
	wanted := strings.ToLower(strings.TrimPrefix(entry.Digest, "sha256:"))
	if actual := digestOf(archive); wanted != "" && wanted != actual && "sha256:"+wanted != manifestDigest {
		return nil, fmt.Errorf("%s has the digest %.12s, but the repository's index says %.12s", shown(address), actual, wanted)
	}
	return archive, nil
}
