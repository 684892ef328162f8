package apiserver

import (
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation"
	netutils "k8s.io/utils/net"
)

// stringFormat makes a check that a string is valid. What completes "must be …" in the message.
func stringFormat(what, hint string, valid func(string) bool) check {
	return func(n *node) {
		if n.isSet() && !valid(n.text()) {
			n.refuse("must be %s", what).Hint = hint
		}
	}
}

func passes(faults func(string) []string) func(string) bool {
	return func(text string) bool { return len(faults(text)) == 0 }
}

// partsPass reports whether a text has no faults between its separators.
func partsPass(text, separator string, faults func(string) []string) bool {
	return !slices.ContainsFunc(strings.Split(text, separator), func(part string) bool { return len(faults(part)) > 0 })
}

func matches(pattern string) func(string) bool {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	return func(text string) bool { return compiled().MatchString(text) }
}

// rewritten applies checks to a string after changing it as the server does, such as to lower case.
func rewritten(rewrite func(string) string, checks ...check) check {
	return func(n *node) {
		if n.isSet() {
			changed := *n
			changed.value, changed.schema = rewrite(n.text()), nil
			changed.must(checks...)
		}
	}
}

func withoutFinalDot(text string) string { return strings.TrimSuffix(text, ".") }

const ends = ", with a letter or digit at each end."

var (
	dnsLabel       = stringFormat("a DNS label", "Use at most 63 lower-case letters, digits and dashes"+ends, passes(validation.IsDNS1123Label))
	dnsName        = stringFormat("a DNS name", "Use at most 253 lower-case letters, digits, dashes and dots"+ends, passes(validation.IsDNS1123Subdomain))
	letterDNSLabel = stringFormat("a DNS label that starts with a letter", "Use at most 63 lower-case letters, digits and dashes"+ends, passes(validation.IsDNS1035Label))
	wildcardName   = stringFormat("a DNS name whose first label alone is *", "", passes(validation.IsWildcardDNS1123Subdomain))
	qualifiedName  = stringFormat("a qualified name", "After an optional DNS name and a slash, use at most 63 letters, digits, dashes, underscores and dots"+ends, passes(content.IsLabelKey))
	labelValue     = stringFormat("a label value", "Use at most 63 letters, digits, dashes, underscores and dots"+ends, passes(content.IsLabelValue))
	pathSegment    = stringFormat("usable as one segment of a URL's path", "It may not be . or .., nor hold / or %.", passes(content.IsPathSegmentName))
	dataKey        = stringFormat("usable as a file name", "Use at most 253 letters, digits, dashes, underscores and dots, and do not start with two dots.", passes(validation.IsConfigMapKey))
	portName       = stringFormat("a port name", "Use at most 15 lower-case letters, digits and single dashes, with at least one letter. A port number takes no quotes.", passes(validation.IsValidPortName))
	domainPath     = stringFormat("a DNS name with a path, such as example.com/name", "", func(text string) bool { return len(validation.IsDomainPrefixedPath(nil, text)) == 0 })

	absolutePath = stringFormat("an absolute path", "", func(text string) bool { return strings.HasPrefix(text, "/") })
	noBacksteps  = stringFormat("a path without ..", "", staysInside)
	innerPath    = stringFormat("a relative path without ..", "", func(text string) bool { return !strings.HasPrefix(text, "/") && staysInside(text) })
	notReserved  = stringFormat("a path that does not start with two dots", "", func(text string) bool { return !strings.HasPrefix(text, "..") })
	trimmed      = stringFormat("free of whitespace at its ends", "", func(text string) bool { return text == strings.TrimSpace(text) })
	routable     = stringFormat("an address that is not unspecified, loopback or link-local", "", func(text string) bool {
		ip := netutils.ParseIPSloppy(text)
		return !slices.ContainsFunc([]func(net.IP) bool{net.IP.IsUnspecified, net.IP.IsLoopback, net.IP.IsLinkLocalUnicast, net.IP.IsLinkLocalMulticast},
			func(special func(net.IP) bool) bool { return special(ip) })
	})

	portNumber = between(1, 65535)
	userID     = between(0, 1<<31-1)
)

func staysInside(path string) bool { return !slices.Contains(strings.Split(path, "/"), "..") }

// strictAddresses is the first version that refuses leading zeros in an address, and host bits in a range.
const strictAddresses = 36

func ipAddress(n *node) {
	if n.isSet() && len(validation.IsValidIPForLegacyField(nil, n.text(), n.minor >= strictAddresses, nil)) > 0 {
		n.refuse("must be an IP address")
	}
}

func ipRange(n *node) {
	if n.isSet() && len(validation.IsValidCIDRForLegacyField(nil, n.text(), n.minor >= strictAddresses, nil)) > 0 {
		n.refuse("must be a network such as 10.0.0.0/8")
	}
}

func serviceName(n *node) { n.must(before(36, letterDNSLabel), dnsLabel) }

func port(n *node) {
	if n.isText() {
		portName(n)
	} else {
		portNumber(n)
	}
}

func fileMode(n *node) {
	if mode := n.number(); mode < 0 || mode > 0o777 {
		n.refuse("must be a file mode between 0 and 0777 (511)").Hint = "Without a leading zero, the number is read as decimal."
	}
}

func countOrPercent(n *node) {
	if n.isText() && len(validation.IsValidPercent(n.text())) > 0 {
		n.refuse("must be a number or a percentage").Hint = "A number takes no quotes."
		return
	}
	n.must(atLeast(0))
}

// countOrPercentValue is 25 for both 25 and "25%".
func countOrPercentValue(n *node) int {
	number, _ := strconv.Atoi(strings.TrimSuffix(n.text(), "%")) // countOrPercent refuses anything else
	return number
}

func atMostAll(n *node) {
	if n.isText() && countOrPercentValue(n) > 100 {
		n.refuse("may not be more than 100%%")
	}
}
