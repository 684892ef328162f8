// Package fetch downloads charts and schemas into a cache. Only a Client uses the network; a Cache never does.
package fetch

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// A Chart names a published chart, as a dependency in Chart.yaml does.
type Chart struct {
	// Repository is an http, https or oci URL, or a name of Helm's as @NAME or alias:NAME. It may hold a password.
	Repository string
	Name       string
	// Version is a version, a range, or a manifest's digest in a registry. Empty, it means the newest.
	Version string
	// PlainHTTP says that the registry is declared to have no TLS.
	PlainHTTP bool
}

// String leaves out the repository, so it is safe to print.
func (c Chart) String() string { return strings.TrimSpace(c.Name + " " + c.Version) }

// IsRemote reports whether a dependency's repository is one to download from.
func IsRemote(repository string) bool {
	return repository != "" && !strings.HasPrefix(repository, "file://")
}

// ParseOCI reads oci://HOST/PATH/NAME, which may end in :TAG or @DIGEST.
func ParseOCI(reference string) Chart {
	slash := strings.LastIndex(reference, "/")
	name, digest, isPinned := strings.Cut(reference[slash+1:], "@")
	name, version, _ := strings.Cut(name, ":")
	if isPinned {
		version = digest
	}
	return Chart{Repository: reference[:max(slash, 0)], Name: name, Version: strings.ReplaceAll(version, "_", "+")}
}

var chartName = regexp.MustCompile(`^\w[\w.-]*$`)

// Check refuses what no repository could serve. It reads no settings.
func (c Chart) Check() error {
	if !chartName.MatchString(c.Name) {
		return fmt.Errorf("%q is not the name of a chart", c.Name)
	}
	if _, isNamed := AliasOf(c.Repository); !isNamed {
		if _, err := parseRepository(c.Repository); err != nil {
			return err
		}
	}
	if _, err := semver.NewConstraint(c.Version); err != nil && c.Version != "" && !isDigest(c.Version) {
		return fmt.Errorf("%q is neither a version of %s nor a range", c.Version, c.Name)
	}
	return nil
}

func parseRepository(text string) (*url.URL, error) {
	address, err := url.Parse(text)
	switch {
	case err != nil || address.Host == "": // the text may hold a password
		return nil, errors.New("a repository is an http, https or oci URL, or @NAME for one of `helm repo list`")
	case !slices.Contains([]string{"http", "https", "oci"}, address.Scheme):
		return nil, fmt.Errorf("a %s:// repository needs a plugin of Helm's; run `helm dependency build`, or `helm pull`", address.Scheme)
	}
	address.Path, address.RawPath = strings.TrimRight(address.Path, "/"), strings.TrimRight(address.RawPath, "/")
	return address, nil
}

// Redact removes the parts of a URL that can hold a credential.
func Redact(text string) string {
	address, err := url.Parse(text)
	if err != nil {
		return "(an invalid URL)"
	}
	return shown(address)
}

func shown(address *url.URL) string {
	return (&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}).String()
}

// IsExact reports whether the version is one that needs no resolving.
func (c Chart) IsExact() bool {
	return isExact(strings.TrimPrefix(c.Version, "v")) || isDigest(c.Version)
}

func isDigest(version string) bool { return strings.HasPrefix(version, "sha256:") }

func isExact(version string) bool {
	_, err := semver.StrictNewVersion(version)
	return err == nil
}

// pick chooses as Helm does: the version with that very text, or else the newest in the range.
func (c Chart) pick(versions []string, from *url.URL) (string, error) {
	if c.Version != "" && slices.Contains(versions, c.Version) {
		return c.Version, nil
	}
	var known []*semver.Version
	for _, text := range versions {
		if version, err := semver.NewVersion(text); err == nil {
			known = append(known, version)
		}
	}
	if len(known) == 0 {
		return "", fmt.Errorf("%s has no chart named %s", shown(from), c.Name)
	}
	slices.SortStableFunc(known, func(a, b *semver.Version) int { return b.Compare(a) })
	wanted := c.Version
	if wanted == "" {
		wanted = "*"
	}
	if constraint, err := semver.NewConstraint(wanted); err == nil {
		if i := slices.IndexFunc(known, constraint.Check); i >= 0 {
			return known[i].Original(), nil
		}
	}
	return "", fmt.Errorf("%s has no version %s of %s; the newest is %s", shown(from), wanted, c.Name, known[0].Original())
}
