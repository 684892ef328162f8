// Package dryrun asks a real API server whether it would accept an object. Every request that it sends is
// a read or carries dryRun=All, so nothing is stored.
package dryrun

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/chartrig/chartrig/harness/internal/memo"
)

// A Client talks to one server, and is safe for concurrent use.
type Client struct {
	base      *url.URL
	http      *http.Client
	resources memo.Cache[string, []metav1.APIResource]
}

// ErrUnreachable is wrapped by the error of a request that got no reply.
var ErrUnreachable = errors.New("cannot reach the server")

// An admission webhook may take 30 seconds, but a server that is there tells its version at once.
const (
	requestTimeout = 45 * time.Second
	probeTimeout   = 10 * time.Second
)

// Connect reads one kubeconfig, and checks that its server answers. An empty contextName is the file's
// current context. Neither $KUBECONFIG, ~/.kube nor a pod's service account is ever consulted.
func Connect(ctx context.Context, kubeconfig, contextName string) (*Client, error) {
	config, err := readConfig(kubeconfig, contextName)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", kubeconfig, err)
	}
	config.Timeout, config.UserAgent = requestTimeout, "chartrig"
	c := &Client{}
	if c.base, _, err = rest.DefaultServerUrlFor(config); err == nil {
		c.http, err = rest.HTTPClientFor(config)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", kubeconfig, err)
	}
	// A redirect could lose the query that makes a request a dry run.
	c.http = &http.Client{Transport: c.http.Transport, Timeout: requestTimeout, CheckRedirect: func(*http.Request, []*http.Request) error {
		return http.ErrUseLastResponse
	}}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	core, err := c.resourcesOf(ctx, "v1")
	if err == nil && len(core) == 0 {
		err = fmt.Errorf("%s is no Kubernetes API server", c.base.Redacted())
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

func readConfig(path, contextName string) (*rest.Config, error) {
	file, err := clientcmd.LoadFromFile(path)
	if err != nil {
		return nil, err
	}
	if err := clientcmd.ResolveLocalPaths(file); err != nil {
		return nil, err
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, contextName, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no context with a server is selected")
	}
	return config, err
}

// A reply is the server's answer to one request.
type reply struct {
	code int
	body []byte
}

func (r reply) succeeded() bool {
	return r.code >= http.StatusOK && r.code < http.StatusMultipleChoices
}

func (r reply) status() metav1.Status {
	var status metav1.Status
	if json.Unmarshal(r.body, &status) != nil || status.Message == "" {
		status.Message = http.StatusText(r.code)
	}
	return status
}

// A verb is one kind of request.
type verb struct{ method, contentType, query string }

const strictDryRun = "dryRun=All&fieldValidation=Strict"

var (
	reading  = verb{method: http.MethodGet}
	creating = verb{http.MethodPost, "application/json", strictDryRun + "&fieldManager=chartrig"}
	patching = verb{http.MethodPatch, "application/merge-patch+json", strictDryRun + "&fieldManager=chartrig"}
	// Under Helm's name, a field that the manifest no longer has is removed from the live object, as in an
	// upgrade. Who else has changed that object is no fault of the chart, so conflicts are overridden.
	applying = verb{http.MethodPatch, "application/apply-patch+yaml", strictDryRun + "&fieldManager=helm&force=true"}
)

// send makes a request to a path, each of whose segments must have passed isSegment.
func (c *Client) send(ctx context.Context, v verb, path []string, body []byte) (reply, error) {
	target := c.base.JoinPath(path...)
	target.RawQuery = v.query
	request, err := http.NewRequestWithContext(ctx, v.method, target.String(), bytes.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	request.Header.Set("Accept", "application/json")
	if v.contentType != "" {
		request.Header.Set("Content-Type", v.contentType)
	}
	response, err := c.http.Do(request)
	if err == nil {
		defer response.Body.Close()
		body, err = io.ReadAll(response.Body)
	}
	if err != nil {
		// Without the request's own URL, the failures of all objects read the same.
		if inURL, ok := errors.AsType[*url.Error](err); ok {
			err = inURL.Err
		}
		return reply{}, fmt.Errorf("%w at %s: %w", ErrUnreachable, c.base.Redacted(), err)
	}
	return reply{response.StatusCode, body}, nil
}

func (c *Client) failure(r reply) error {
	return fmt.Errorf("the server at %s answers %d: %s", c.base.Redacted(), r.code, r.status().Message)
}

// isSegment keeps a manifest from steering a request to another endpoint, such as a pod's proxy.
func isSegment(text string) bool { return text != "" && len(content.IsPathSegmentName(text)) == 0 }

func apiPath(apiVersion string) []string {
	if group, version, grouped := strings.Cut(apiVersion, "/"); grouped {
		return []string{"apis", group, version}
	}
	return []string{"api", apiVersion}
}

// resourcesOf is empty for an apiVersion that the server does not have.
func (c *Client) resourcesOf(ctx context.Context, apiVersion string) ([]metav1.APIResource, error) {
	return c.resources.Try(apiVersion, func() ([]metav1.APIResource, error) {
		path := apiPath(apiVersion)
		if slices.ContainsFunc(path, func(segment string) bool { return !isSegment(segment) }) {
			return nil, nil
		}
		r, err := c.send(ctx, reading, path, nil)
		switch {
		case err != nil || r.code == http.StatusNotFound:
			return nil, err
		case !r.succeeded():
			return nil, c.failure(r)
		}
		var list metav1.APIResourceList
		if json.Unmarshal(r.body, &list) != nil {
			return nil, fmt.Errorf("%s is no Kubernetes API server", c.base.Redacted())
		}
		return slices.DeleteFunc(list.APIResources, func(resource metav1.APIResource) bool { return !isSegment(resource.Name) }), nil
	})
}
