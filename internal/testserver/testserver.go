// Package testserver starts a real Kubernetes API server for a test. .ci/apiserver installs it.
package testserver

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
)

// A Server is an etcd and a kube-apiserver on loopback, which end with the test.
type Server struct {
	Minor      int
	Kubeconfig string
	config     *rest.Config
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func freePorts(count int) []int {
	var ports []int
	for range count {
		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		defer listener.Close() // only once all are taken, so that they differ
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports
}

func launch(t *testing.T, folder, program string, args ...string) {
	t.Helper()
	log := must(os.Create(filepath.Join(folder, program+".log")))
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir, command.Stdout, command.Stderr = folder, log, log
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = command.Wait() // it was killed
		log.Close()
	})
}

// Start needs kube-apiserver and etcd on PATH. No controller runs, so no pod does either.
func Start(t *testing.T) *Server {
	t.Helper()
	version, err := exec.Command("kube-apiserver", "--version").Output()
	if err != nil {
		t.Fatalf("this test needs kube-apiserver and etcd on PATH: %v", err)
	}
	folder, ports, token := t.TempDir(), freePorts(3), rand.Text()
	host := fmt.Sprintf("https://127.0.0.1:%d", ports[0])
	store, peer := fmt.Sprintf("http://127.0.0.1:%d", ports[1]), fmt.Sprintf("http://127.0.0.1:%d", ports[2])
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"tls.crt": string(certificate), "tls.key": string(key), "tokens.csv": token + ",admin,admin,system:masters\n",
		"kubeconfig": fmt.Sprintf(`current-context: test
contexts: [{name: test, context: {cluster: test, user: test}}]
clusters: [{name: test, cluster: {server: %q, certificate-authority: tls.crt}}]
users: [{name: test, user: {token: %s}}]`, host, token),
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	launch(t, folder, "etcd", "--data-dir=etcd", "--listen-client-urls="+store, "--advertise-client-urls="+store,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)
	// The plugins that are off judge by other objects, or put defaults from them into a pod.
	launch(t, folder, "kube-apiserver", "--etcd-servers="+store, "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1",
		"--secure-port="+strconv.Itoa(ports[0]), "--endpoint-reconciler-type=none", "--tls-cert-file=tls.crt", "--tls-private-key-file=tls.key",
		"--token-auth-file=tokens.csv", "--anonymous-auth=false", "--authorization-mode=RBAC", "--service-account-issuer="+host,
		"--service-account-key-file=tls.key", "--service-account-signing-key-file=tls.key", "--service-cluster-ip-range=10.0.0.0/15",
		"--allow-privileged=true", "--disable-admission-plugins=ServiceAccount,Priority,RuntimeClass")
	s := &Server{
		Minor:      must(strconv.Atoi(regexp.MustCompile(`v1\.(\d+)`).FindStringSubmatch(string(version))[1])),
		Kubeconfig: filepath.Join(folder, "kubeconfig"),
		config:     &rest.Config{Host: host, BearerToken: token, TLSClientConfig: rest.TLSClientConfig{CAData: certificate}, Timeout: 10 * time.Second},
	}
	for _, path := range []string{"/readyz", "/api/v1/namespaces/default"} {
		if !s.Await(http.MethodGet, path, nil) {
			t.Fatalf("the server is not ready:\n%s", must(os.ReadFile(filepath.Join(folder, "kube-apiserver.log"))))
		}
	}
	return s
}

// Await repeats a request until it succeeds.
func (s *Server) Await(method, path string, body []byte) bool {
	client := must(rest.HTTPClientFor(s.config))
	for end := time.Now().Add(2 * time.Minute); time.Now().Before(end); time.Sleep(200 * time.Millisecond) {
		request := must(http.NewRequest(method, s.config.Host+path, bytes.NewReader(body)))
		request.Header.Set("Content-Type", "application/json")
		if response, err := client.Do(request); err == nil {
			response.Body.Close()
			if response.StatusCode < http.StatusMultipleChoices {
				return true
			}
		}
	}
	return false
}
