package schema

import (
	"fmt"
	"regexp"
	"strconv"
)

// The Kubernetes minor versions that have embedded schemas.
const (
	OldestMinor = 20
	NewestMinor = 37
)

// A Version is a Kubernetes version that has schemas.
type Version struct {
	Minor int
	// Typed is the version as the user gave it, and Full has a patch number even if that has none.
	Typed, Full string
	// Suffix is what a vendor adds, such as "-gke.1".
	Suffix string
}

var versionPattern = regexp.MustCompile(`^\s*v?1\.(\d{1,3})(\.\d+)?([-+][\w.+-]*)?\s*$`)

// ParseVersion accepts 1.30, v1.30.2 and 1.30.2-gke.1.
func ParseVersion(text string) (Version, error) {
	match := versionPattern.FindStringSubmatch(text)
	if match == nil {
		return Version{}, fmt.Errorf("%q is not a Kubernetes version such as 1.%d or v1.%[2]d.2", text, NewestMinor)
	}
	minor, _ := strconv.Atoi(match[1]) // at most three digits
	if minor < OldestMinor || minor > NewestMinor {
		return Version{}, fmt.Errorf("there are no schemas for Kubernetes %s; the supported versions are 1.%d to 1.%d", text, OldestMinor, NewestMinor)
	}
	if match[2] == "" {
		match[2] = ".0"
	}
	return Version{Minor: minor, Typed: text, Full: fmt.Sprintf("1.%d%s", minor, match[2]), Suffix: match[3]}, nil
}

// MinorVersion returns the first release of a minor version.
func MinorVersion(minor int) Version {
	full := fmt.Sprintf("1.%d.0", minor)
	return Version{Minor: minor, Typed: full, Full: full}
}

// String is "1.30".
func (v Version) String() string { return fmt.Sprintf("1.%d", v.Minor) }
