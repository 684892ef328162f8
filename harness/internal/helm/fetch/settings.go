package fetch

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/chartrig/chartrig/harness/internal/helm/sdk"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A repository is an address, with what `helm repo add` has stored for it.
type repository struct {
	// address has no login.
	address *url.URL

	Name     string `json:"name"`
	URL      string `json:"url"`
	Username string `json:"username"`
	Password string `json:"password"`
	CertFile string `json:"certFile"`
	KeyFile  string `json:"keyFile"`
	CAFile   string `json:"caFile"`
	Insecure bool   `json:"insecure_skip_tls_verify"`
}

// AliasOf returns the NAME of a repository that is written as @NAME or alias:NAME.
func AliasOf(text string) (name string, isAlias bool) {
	if name, isAlias = strings.CutPrefix(text, "@"); isAlias {
		return name, true
	}
	return strings.CutPrefix(text, "alias:")
}

// findRepository needs Helm's settings only for an alias, so that a fault in them cannot hide a download.
func findRepository(text string) (repository, error) {
	found := repository{URL: text}
	if name, isAlias := AliasOf(text); isAlias {
		added, err := addedRepositories()
		if err != nil {
			return found, err
		}
		for _, each := range added {
			if each.Name == name {
				return each.parsed()
			}
		}
		return found, fmt.Errorf("there is no repository named %q; run `helm repo add %s URL`", name, name)
	}
	return found.parsed()
}

// parsed sets the address, and takes the login out of it.
func (r repository) parsed() (_ repository, err error) {
	if r.address, err = parseRepository(r.URL); err != nil {
		return r, err
	}
	if user := r.address.User; user != nil && r.Username == "" {
		r.Username = user.Username()
		r.Password, _ = user.Password()
	}
	r.address.User = nil
	return r, nil
}

// withSettings gives a repository that is named by its URL the settings of the first that Helm has there.
func (r repository) withSettings() (repository, error) {
	if r.Name != "" || r.address.Scheme == "oci" {
		return r, nil
	}
	added, err := addedRepositories()
	for _, each := range added {
		if each, err := each.parsed(); err == nil && *each.address == *r.address {
			if r.Username != "" {
				each.Username, each.Password = r.Username, r.Password
			}
			return each, nil
		}
	}
	return r, err
}

func addedRepositories() ([]repository, error) {
	path := sdk.RepositoriesFile()
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, source.PathError(path, err)
	}
	var file struct {
		Repositories []repository `json:"repositories"`
	}
	if yaml.Unmarshal(data, &file) != nil { // the error can quote a password
		return nil, fmt.Errorf("%s is not a list of Helm's repositories", path)
	}
	return file.Repositories, nil
}

// tlsConfigs returns the settings for the repository's own host, and those for any other, which gets no certificate.
func (r repository) tlsConfigs() (own, other *tls.Config, err error) {
	other = &tls.Config{InsecureSkipVerify: r.Insecure}
	if r.CAFile != "" {
		authorities, err := os.ReadFile(r.CAFile)
		if err != nil {
			return nil, nil, source.PathError(r.CAFile, err)
		}
		if other.RootCAs, err = x509.SystemCertPool(); err != nil {
			other.RootCAs = x509.NewCertPool()
		}
		if !other.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, nil, fmt.Errorf("%s holds no certificate", r.CAFile)
		}
	}
	own = other.Clone()
	if r.CertFile != "" && r.KeyFile != "" {
		certificate, err := tls.LoadX509KeyPair(r.CertFile, r.KeyFile)
		if err != nil {
			return nil, nil, fmt.Errorf("the client certificate of %s: %w", shown(r.address), err)
		}
		own.Certificates = []tls.Certificate{certificate}
	}
	return own, other, nil
}
