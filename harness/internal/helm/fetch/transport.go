package fetch

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"
)

// limits bound one download.
type limits struct {
	// The most bytes of each kind of download.
	index, archive, schema int64
	// silence is how long a server may take to connect or to begin its answer, and attempt how long to finish.
	silence, attempt time.Duration
	// pauses lie between the attempts.
	pauses []time.Duration
}

var usualLimits = limits{
	index: 256 << 20, archive: 100 << 20, schema: 32 << 20,
	silence: 20 * time.Second, attempt: 5 * time.Minute, pauses: []time.Duration{time.Second / 2, 2 * time.Second},
}

// A transport makes the requests of one attempt at a download. It bounds their time and their bytes together,
// and gives a repository's login to that repository alone.
type transport struct {
	// ctx is here because Helm's registry client takes none.
	ctx        context.Context
	repository repository
	own, other *http.Transport
	most       int64
	read       atomic.Int64
}

func (l limits) newTransport(config *tls.Config) *http.Transport {
	return &http.Transport{
		Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, ForceAttemptHTTP2: true,
		DialContext: (&net.Dialer{Timeout: l.silence}).DialContext, TLSHandshakeTimeout: l.silence, ResponseHeaderTimeout: l.silence,
	}
}

func sameOrigin(a, b *url.URL) bool { return a.Scheme == b.Scheme && a.Host == b.Host }

// firstRequest is the one whose redirects have led to a request.
func firstRequest(request *http.Request) *http.Request {
	for request.Response != nil {
		request = request.Response.Request
	}
	return request
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(t.ctx)
	request.Header.Set("User-Agent", "chartrig")
	request.Header.Del("Referer") // its query can hold a token
	// Go's client keeps a header for another port or a subdomain, and sends a body wherever it is told to.
	isRedirectedAway := !sameOrigin(firstRequest(request).URL, request.URL)
	if isRedirectedAway {
		request.Header.Del("Authorization")
		if request.Body != nil && request.Body != http.NoBody {
			return nil, errors.Join(fmt.Errorf("it redirects the login to %s", request.URL.Host), request.Body.Close())
		}
	}
	next := t.other
	if r := t.repository; sameOrigin(r.address, request.URL) {
		next = t.own
		if r.Username != "" {
			request.SetBasicAuth(r.Username, r.Password)
		}
	}
	response, err := next.RoundTrip(request)
	if err != nil {
		return nil, &connectionError{request.URL.Host, err}
	}
	// A registry's client would answer this host's challenge with the registry's login.
	if isRedirectedAway && response.StatusCode == http.StatusUnauthorized {
		_ = response.Body.Close() // nothing of it is used
		return nil, &statusError{request.URL, response.StatusCode}
	}
	response.Body = &boundedBody{response.Body, t, request.URL.Host}
	return response, nil
}

type boundedBody struct {
	io.ReadCloser
	*transport
	host string
}

func (b *boundedBody) Read(buffer []byte) (int, error) {
	n, err := b.ReadCloser.Read(buffer)
	switch {
	case b.read.Add(int64(n)) > b.most:
		return 0, &sizeError{b.most}
	case err != nil && !errors.Is(err, io.EOF):
		return n, &connectionError{b.host, err}
	}
	return n, err
}

// try makes attempts at a download until one succeeds, or fails for a reason that will not pass.
func (l limits) try(ctx context.Context, from repository, most int64, attempt func(*http.Client) error) error {
	ownConfig, otherConfig, err := from.tlsConfigs()
	if err != nil {
		return err
	}
	own, other := l.newTransport(ownConfig), l.newTransport(otherConfig)
	defer own.CloseIdleConnections()
	defer other.CloseIdleConnections()
	for i := 0; ; i++ {
		bounded, cancel := context.WithTimeout(ctx, l.attempt)
		err := attempt(&http.Client{Transport: &transport{ctx: bounded, repository: from, own: own, other: other, most: most}})
		isLate := bounded.Err() != nil
		cancel()
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case isLate:
			return fmt.Errorf("the download takes longer than %s", l.attempt)
		case i == len(l.pauses) || !isTransient(err):
			return err
		}
		select {
		case <-time.After(l.pauses[i]):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// get downloads one URL.
func (l limits) get(ctx context.Context, from repository, address *url.URL, most int64, isArchive bool) (data []byte, err error) {
	err = l.try(ctx, from, most, func(client *http.Client) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
		if err != nil {
			return err
		}
		// Some servers mark an archive as an encoding, which Go's client would undo.
		if isArchive {
			request.Header.Set("Accept-Encoding", "identity")
		}
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return &statusError{response.Request.URL, response.StatusCode}
		}
		data, err = io.ReadAll(response.Body)
		return err
	})
	return data, explain(err, from, address)
}
