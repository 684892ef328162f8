package cli_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/crypto/bcrypt"

	"github.com/chartrig/chartrig/internal/tooltest"
)

// These scripts publish charts with Helm. $URL serves the folder "served".
func TestFetching(t *testing.T) {
	tooltest.Program(t, "helm")
	tooltest.Program(t, "git")
	tooltest.Program(t, "docker-registry")
	type requestsKey struct{}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/fetch",
		Setup: func(env *testscript.Env) error {
			requests, files := &atomic.Int64{}, http.FileServer(http.Dir(filepath.Join(env.WorkDir, "served")))
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				requests.Add(1)
				files.ServeHTTP(w, r)
			}))
			env.Defer(server.Close)
			env.Values[requestsKey{}] = requests
			env.Setenv("URL", server.URL)
			env.Setenv("HOME", filepath.Join(env.WorkDir, ".home"))
			env.Setenv("CHARTRIG_CACHE", filepath.Join(env.WorkDir, ".downloads"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": status, "replace": replace, "registry": startRegistry,
			// requests N requires that many since the last such line, or any number for "-".
			"requests": func(ts *testscript.TestScript, _ bool, args []string) {
				if got := ts.Value(requestsKey{}).(*atomic.Int64).Swap(0); args[0] != "-" && args[0] != strconv.FormatInt(got, 10) {
					ts.Fatalf("%d requests, want %s", got, args[0])
				}
			},
		},
	})
}

// registry PASSWORD starts an OCI registry for the user "me", and sets $REGISTRY to its host.
func startRegistry(ts *testscript.TestScript, _ bool, args []string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	ts.Check(err)
	host := listener.Addr().String()
	ts.Check(listener.Close())
	hash, err := bcrypt.GenerateFromPassword([]byte(args[0]), bcrypt.MinCost)
	ts.Check(err)
	users, config := ts.MkAbs(".users"), ts.MkAbs(".registry.yaml")
	ts.Check(os.WriteFile(users, append([]byte("me:"), hash...), 0o600))
	settings := "{version: 0.1, storage: {inmemory: {}}, http: {addr: %q}, auth: {htpasswd: {realm: charts, path: %q}}}"
	ts.Check(os.WriteFile(config, fmt.Appendf(nil, settings, host, users), 0o600))
	var output strings.Builder
	server := exec.Command("docker-registry", "serve", config)
	server.Stderr = &output
	ts.Check(server.Start())
	stop := func() {
		_ = server.Process.Kill() // it may have ended
		_ = server.Wait()
	}
	ts.Defer(stop)
	ts.Setenv("REGISTRY", host)
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(20 * time.Millisecond) {
		if connection, err := net.Dial("tcp", host); err == nil {
			ts.Check(connection.Close())
			return
		}
	}
	stop()
	ts.Fatalf("the registry does not start: %s", &output)
}
