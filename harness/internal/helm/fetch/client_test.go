package fetch

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chartrig/chartrig/harness/internal/testchart"
)

const password = "s3cr3t-word"

func archiveOf(version string) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write([]byte(version)) // a buffer does not fail
	_ = writer.Close()
	return packed.Bytes()
}

// chartRepository serves some versions of the chart app. Their URLs start with a prefix.
func chartRepository(prefix string, versions ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if name, isChart := strings.CutSuffix(filepath.Base(r.URL.Path), ".tgz"); isChart {
			_, _ = w.Write(archiveOf(name))
			return
		}
		fmt.Fprintln(w, "apiVersion: v1\nentries:\n  app:")
		for _, v := range versions {
			fmt.Fprintf(w, "  - {version: %s, urls: ['%s%s.tgz'], digest: '%s'}\n", v, prefix, v, digestOf(archiveOf(v)))
		}
	}
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func withLogin(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if _, given, _ := r.BasicAuth(); given != password {
			w.Header().Set("WWW-Authenticate", `Basic realm="charts"`)
			http.Error(w, "wrong password "+given, http.StatusUnauthorized)
			return
		}
		next(w, r)
	}
}

// newClient gives Helm no settings but some repositories, and has short limits.
func newClient(t *testing.T, repositories string) *Client {
	home := t.TempDir()
	t.Setenv("DOCKER_CONFIG", home)
	t.Setenv("HELM_REGISTRY_CONFIG", filepath.Join(home, "registry.json"))
	t.Setenv("HELM_REPOSITORY_CONFIG", filepath.Join(home, "repositories.yaml"))
	write(t, os.Getenv("HELM_REPOSITORY_CONFIG"), "repositories: ["+repositories+"]")
	c := NewClient(Cache{t.TempDir()}, Options{PlainHTTP: true})
	c.limits.index, c.limits.archive = 1<<20, 2<<20
	c.limits.pauses = []time.Duration{0, 0}
	return c
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func wantVersion(t *testing.T, c *Client, chart Chart, version string) {
	t.Helper()
	if err := c.Chart(t.Context(), chart); err != nil {
		t.Fatal(err)
	}
	if file, _ := c.cache.Chart(chart); file.Digest != digestOf(archiveOf(version)) {
		t.Errorf("%s does not lead to %s", chart, version)
	}
}

func TestVersions(t *testing.T) {
	url := serve(t, chartRepository("", "1.2.0", "2.0.0-rc.1", "1.10.0", "v0.3.0", "1.2.0+build"))
	c := newClient(t, "")
	for wanted, version := range map[string]string{
		"": "1.10.0", "1.x": "1.10.0", "~1.2": "1.2.0", ">=2.0.0-0": "2.0.0-rc.1", "0.3.0": "v0.3.0", "1.2.0+build": "1.2.0+build",
	} {
		wantVersion(t, c, Chart{Repository: url + "/", Name: "app", Version: wanted}, version)
	}
}

func TestARangeIsRememberedUntilARefresh(t *testing.T) {
	var requests atomic.Int64
	var newest atomic.Value
	newest.Store("1.0.0")
	chart := Chart{Name: "app", Version: "1.x", Repository: serve(t, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		chartRepository("", newest.Load().(string))(w, r)
	})}
	c := newClient(t, "")
	wantVersion(t, c, chart, "1.0.0")
	newest.Store("1.1.0")
	wantVersion(t, NewClient(c.cache, Options{}), chart, "1.0.0")
	if requests.Load() != 2 {
		t.Errorf("%d requests, want one for the index and one for the archive", requests.Load())
	}
	wantVersion(t, NewClient(c.cache, Options{Refresh: true}), chart, "1.1.0")

	file, _ := c.cache.Chart(chart)
	write(t, file.Path, "damaged")
	if _, isPresent := c.cache.Chart(chart); isPresent {
		t.Error("a damaged file is used")
	}
	wantVersion(t, NewClient(c.cache, Options{}), chart, "1.1.0")
}

func TestClientsShareACache(t *testing.T) {
	chart := Chart{Repository: serve(t, chartRepository("", "1.0.0")), Name: "app", Version: "1.0.0"}
	cache := newClient(t, "").cache
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			err := NewClient(cache, Options{Refresh: true}).Chart(t.Context(), chart)
			if _, isPresent := cache.Chart(chart); err != nil || !isPresent {
				t.Errorf("present: %v, error: %v", isPresent, err)
			}
		})
	}
	group.Wait()
}

func TestHelmsSettings(t *testing.T) {
	server := httptest.NewTLSServer(withLogin(chartRepository("", "1.0.0")))
	defer server.Close()
	authority := filepath.Join(t.TempDir(), "ca.pem")
	write(t, authority, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	for _, repository := range []string{"@own", "alias:own", server.URL + "/charts/"} {
		c := newClient(t, fmt.Sprintf("{name: own, url: '%s/charts', username: u, password: %s, caFile: '%s'}", server.URL, password, authority))
		wantVersion(t, c, Chart{Repository: repository, Name: "app", Version: "1.0.0"}, "1.0.0")
	}
}

func TestTransientFailuresAreRetried(t *testing.T) {
	var requests atomic.Int64
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch requests.Add(1) {
		case 1:
			w.WriteHeader(http.StatusBadGateway)
		case 2:
			w.WriteHeader(http.StatusTooManyRequests)
		case 4:
			w.Header().Set("Content-Length", "100") // and the answer breaks off
		default:
			chartRepository("", "1.0.0")(w, r)
		}
	})
	wantVersion(t, newClient(t, ""), Chart{Repository: url, Name: "app", Version: "1.0.0"}, "1.0.0")
}

func TestFailures(t *testing.T) {
	good := chartRepository("", "1.0.0", "1.1.0")
	archive := func(answer http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, ".tgz") {
				answer(w, r)
			} else {
				good(w, r)
			}
		}
	}
	text := func(text string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, text) }
	}
	dead := httptest.NewServer(good)
	dead.Close()
	for _, test := range []struct {
		name                string
		handler             http.HandlerFunc
		repository, version string
		isSlow              bool
		want                string
	}{
		{name: "a wrong digest", handler: archive(text("other")), want: "1.0.0.tgz has the digest d9298a10d1b0, but the repository's index says"},
		{name: "a missing version", handler: good, version: "3.x", want: "has no version 3.x of app; the newest is 1.1.0"},
		{name: "a missing chart", handler: text("apiVersion: v1"), want: "has no chart named app"},
		{name: "a missing archive", handler: archive(http.NotFound), want: "1.0.0.tgz answers 404 Not Found"},
		{name: "no index", handler: text("<html>"), want: "index.yaml is not the index of a chart repository"},
		{name: "no archive", handler: text("{apiVersion: v1, entries: {app: [{version: 1.0.0, urls: [a]}]}}"), want: "is not a chart's archive"},
		{name: "a refused login", handler: withLogin(good), repository: "http://u:wrong-" + password + "@HOST", want: "refuses the login (401 Unauthorized)"},
		{name: "no login", handler: withLogin(good), want: "needs a login (401 Unauthorized)"},
		{name: "a token in the query", handler: http.NotFound, repository: "http://HOST?token=" + password, want: "index.yaml answers 404"},
		{name: "a dead server", repository: strings.Replace(dead.URL, "//", "//u:"+password+"@", 1), want: "the connection to " + dead.Listener.Addr().String() + " failed"},
		{name: "a large archive", handler: archive(text(strings.Repeat("x", 3<<20))), want: "larger than 2 MiB"},
		{name: "a large index", handler: text(strings.Repeat("x", 3<<20)), want: "larger than 1 MiB"},
		{name: "a slow server", isSlow: true, want: "takes longer than 50ms", handler: func(w http.ResponseWriter, r *http.Request) {
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		}},
		{name: "an unknown alias", repository: "@other", want: "run `helm repo add other URL`"},
		{name: "a plugin's scheme", repository: "s3://bucket", want: "needs a plugin"},
		{name: "no URL", repository: "http://u:" + password + "@bad host", want: "a repository is an http, https or oci URL"},
		{name: "a registry with a wrong digest", repository: "oci://HOST", handler: registry("other"), want: "does not have the digest that the registry gives"},
	} {
		t.Run(test.name, func(t *testing.T) {
			c := newClient(t, "")
			if test.isSlow {
				c.limits.attempt = 50 * time.Millisecond
			}
			host := strings.TrimPrefix(serve(t, test.handler), "http://")
			chart := Chart{Repository: strings.Replace(cmp.Or(test.repository, "http://HOST"), "HOST", host, 1), Name: "app", Version: cmp.Or(test.version, "1.0.0")}
			err := c.Chart(t.Context(), chart)
			testchart.WantError(t, err, test.want)
			if strings.Contains(err.Error(), password) || strings.Contains(err.Error(), "\n") {
				t.Errorf("the error holds the password, or several lines: %v", err)
			}
			if _, isPresent := c.cache.Chart(chart); isPresent {
				t.Error("the cache holds the chart")
			}
		})
	}
}

// registry lists the archive of version 1.0.0 under every tag, and serves that of another text.
func registry(served string) http.HandlerFunc {
	const config = `{"name": "app"}`
	listed := archiveOf("1.0.0")
	manifest := fmt.Sprintf(`{"schemaVersion": 2,
		"config": {"mediaType": "application/vnd.cncf.helm.config.v1+json", "digest": "sha256:%s", "size": %d},
		"layers": [{"mediaType": "application/vnd.cncf.helm.chart.content.v1.tar+gzip", "digest": "sha256:%s", "size": %d}]}`,
		digestOf([]byte(config)), len(config), digestOf(listed), len(listed))
	return func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.Contains(r.URL.Path, "/manifests/"):
			w.Header().Set("Content-Type", "application/vnd.oci.image.manifest.v1+json")
			w.Header().Set("Docker-Content-Digest", "sha256:"+digestOf([]byte(manifest)))
			fmt.Fprint(w, manifest)
		case strings.HasSuffix(r.URL.Path, digestOf(listed)):
			_, _ = w.Write(archiveOf(served))
		default:
			fmt.Fprint(w, config)
		}
	}
}

func TestAnIndexCanNameARegistry(t *testing.T) {
	reference := strings.Replace(serve(t, registry("1.0.0")), "http", "oci", 1) + "/charts/app:1.0.0"
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "{apiVersion: v1, entries: {app: [{version: 1.0.0, urls: ['%s'], digest: '%s'}]}}", reference, digestOf(archiveOf("1.0.0")))
	})
	wantVersion(t, newClient(t, ""), Chart{Repository: url, Name: "app", Version: "1.x"}, "1.0.0")
}

// The other host differs only in its port, for which Go's client alone would keep the login.
func TestNoLoginReachesAnotherHost(t *testing.T) {
	other := func(t *testing.T, handler http.HandlerFunc) string {
		var isAsked atomic.Bool
		t.Cleanup(func() {
			if !isAsked.Load() {
				t.Error("the other host was not asked")
			}
		})
		return serve(t, func(w http.ResponseWriter, r *http.Request) {
			isAsked.Store(true)
			if r.Header.Get("Authorization") != "" || strings.Contains(fmt.Sprint(r.URL, r.Header), password) {
				t.Errorf("the other host gets %s with %v", r.URL, r.Header)
			}
			handler(w, r)
		})
	}
	redirectTo := func(url string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, url+r.URL.Path, http.StatusTemporaryRedirect)
		}
	}
	for name, own := range map[string]func(*testing.T) http.HandlerFunc{
		"a redirect": func(t *testing.T) http.HandlerFunc { return redirectTo(other(t, chartRepository("", "1.0.0"))) },
		"a chart's URL": func(t *testing.T) http.HandlerFunc {
			return chartRepository(other(t, chartRepository(""))+"/", "1.0.0")
		},
	} {
		t.Run(name, func(t *testing.T) {
			url := serve(t, withLogin(own(t))) + "?token=" + password
			c := newClient(t, fmt.Sprintf("{name: own, url: '%s', username: u, password: %s, pass_credentials_all: true}", url, password))
			wantVersion(t, c, Chart{Repository: "@own", Name: "app", Version: "1.0.0"}, "1.0.0")
		})
	}
	pull := func(t *testing.T, elsewhere http.HandlerFunc) error {
		c := newClient(t, "")
		host := strings.TrimPrefix(serve(t, withLogin(redirectTo(other(t, elsewhere)))), "http://")
		write(t, os.Getenv("HELM_REGISTRY_CONFIG"), fmt.Sprintf(`{"auths": {%q: {"username": "u", "password": %q}}}`, host, password))
		return c.Chart(t.Context(), Chart{Repository: "oci://" + host, Name: "app", Version: "1.0.0"})
	}
	t.Run("a registry's redirect", func(t *testing.T) {
		if err := pull(t, registry("1.0.0")); err != nil {
			t.Error(err)
		}
	})
	t.Run("a challenge after a registry's redirect", func(t *testing.T) {
		testchart.WantError(t, pull(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer realm="http://%s/token"`, r.Host))
			w.WriteHeader(http.StatusUnauthorized)
		}), "refuses access")
	})
}
