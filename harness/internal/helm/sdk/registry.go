package sdk

import (
	"cmp"
	"net/http"
	"os"

	"helm.sh/helm/v3/pkg/helmpath"
	"helm.sh/helm/v3/pkg/registry"
)

// Helm's getter and repo packages are not used. They import pkg/kube, and with it kubectl and Kustomize, which
// every command would then initialise.

// RepositoriesFile is the path of the file that `helm repo add` writes.
func RepositoriesFile() string {
	return cmp.Or(os.Getenv("HELM_REPOSITORY_CONFIG"), helmpath.ConfigPath("repositories.yaml"))
}

// A Registry is Helm's client for OCI registries. A reference is HOST/PATH, with :TAG or @DIGEST for a pull.
type Registry struct{ client *registry.Client }

// NewRegistry uses the logins of `helm registry login`, and then those of Docker.
func NewRegistry(client *http.Client, plainHTTP bool) (Registry, error) {
	options := []registry.ClientOption{
		registry.ClientOptHTTPClient(client), registry.ClientOptEnableCache(true),
		registry.ClientOptCredentialsFile(os.Getenv("HELM_REGISTRY_CONFIG")),
	}
	if plainHTTP {
		options = append(options, registry.ClientOptPlainHTTP())
	}
	opened, err := registry.NewClient(options...)
	return Registry{opened}, err
}

// Versions lists the tags that are versions.
func (r Registry) Versions(reference string) ([]string, error) { return r.client.Tags(reference) }

// Pull returns a chart's archive and the digest of its manifest. It has checked both against their digests.
func (r Registry) Pull(reference string) (archive []byte, manifestDigest string, err error) {
	pulled, err := r.client.Pull(reference)
	if err != nil {
		return nil, "", err
	}
	return pulled.Chart.Data, pulled.Manifest.Digest, nil
}
