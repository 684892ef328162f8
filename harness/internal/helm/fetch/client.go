package fetch

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/chartrig/chartrig/harness/internal/memo"
)

// Options say how a client downloads.
type Options struct {
	// Refresh asks the repositories again for what the cache already has.
	Refresh bool
	// PlainHTTP talks to registries without TLS.
	PlainHTTP bool
}

// A Client fills a cache. It is safe for concurrent use, and makes each request once.
type Client struct {
	// postponed holds the failures that Postpone has been given, by their text.
	postponed sync.Map
	cache     Cache
	options   Options
	limits    limits

	indexes             memo.Map[string, *index]
	requests            memo.Map[string, struct{}]
	archives            memo.Map[string, string] // the digests, by the requests for exact versions
	downloaded, present atomic.Int64
	schemas             atomic.Int64 // how many were asked for
}

// NewClient uses no network yet.
func NewClient(cache Cache, options Options) *Client {
	return &Client{cache: cache, options: options, limits: usualLimits}
}

// Counts says how many requests have needed the network, and how many the cache has answered.
func (c *Client) Counts() (downloaded, present int) {
	return int(c.downloaded.Load()), int(c.present.Load())
}

// A release is the version that a request has led to.
type release struct {
	version  string
	download func() ([]byte, error)
}

// once calls fill unless the cache has the answer to a request.
func (c *Client) once(request string, fill func() error) error {
	_, err := c.requests.Try(request, func() (none struct{}, err error) {
		if _, isPresent := c.cache.find(request); isPresent && !c.options.Refresh {
			c.present.Add(1)
		} else if err = fill(); err == nil {
			c.downloaded.Add(1)
		}
		return none, err
	})
	return err
}

var gzipMagic = []byte{0x1f, 0x8b}

// Chart puts a chart into the cache. The version that a range leads to is remembered.
func (c *Client) Chart(ctx context.Context, chart Chart) error {
	if err := chart.Check(); err != nil {
		return fmt.Errorf("%s: %w", chart.Name, err)
	}
	from, err := findRepository(chart.Repository)
	if err != nil {
		return err
	}
	request := chartRequest(from.address, chart.Name, chart.Version)
	return c.once(request, func() error {
		from, err := from.withSettings()
		if err != nil {
			return err
		}
		find := c.fromIndex
		if from.address.Scheme == "oci" {
			find = c.fromRegistry
		}
		found, err := find(ctx, from, chart)
		if err != nil {
			return err
		}
		exact := chartRequest(from.address, chart.Name, found.version)
		digest, err := c.archives.Try(exact, func() (string, error) {
			// A new range must not replace a version that other charts already use.
			if file, isPresent := c.cache.find(exact); isPresent && !c.options.Refresh {
				return file.Digest, nil
			}
			archive, err := found.download()
			if err != nil {
				return "", err
			}
			if !bytes.HasPrefix(archive, gzipMagic) {
				return "", fmt.Errorf("what %s has for %s %s is not a chart's archive", shown(from.address), chart.Name, found.version)
			}
			return digestOf(archive), c.cache.store(exact, archive)
		})
		if err != nil {
			return err
		}
		return c.cache.remember(request, digest)
	})
}

// mostSchemas ends a chain of documents that each name a further one.
const mostSchemas = 2000

// Schema puts the JSON document at an http or https URL into the cache. It uses none of Helm's logins.
func (c *Client) Schema(ctx context.Context, text string) error {
	return c.once(schemaRequest(text), func() error {
		if c.schemas.Add(1) > mostSchemas {
			return fmt.Errorf("the values schemas lead to more than %d documents", mostSchemas)
		}
		address, err := url.Parse(text)
		if err != nil {
			return fmt.Errorf("a values schema refers to %s", Redact(text))
		}
		data, err := c.limits.get(ctx, repository{address: &url.URL{}}, address, c.limits.schema, false)
		if err != nil {
			return err
		}
		if !json.Valid(data) {
			return fmt.Errorf("%s is not JSON, so it is no schema", shown(address))
		}
		return c.cache.store(schemaRequest(text), data)
	})
}

// Postpone records a failure after which the caller goes on.
func (c *Client) Postpone(err error) { c.postponed.Store(err.Error(), true) }

// Postponed has a line for each of those, and is nil if there is none.
func (c *Client) Postponed() error {
	var lines []string
	for text := range c.postponed.Range {
		lines = append(lines, fmt.Sprint(text))
	}
	if lines == nil {
		return nil
	}
	slices.Sort(lines)
	return errors.New(strings.Join(lines, "\n"))
}
