package apiserver

import (
	"crypto/x509"
	"encoding/pem"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

func certificateChecks() checksByType {
	const hour, day = 3600, 24 * 3600
	return checksByType{
		"certificates.ClusterTrustBundleSpec": {"signerName": {optional(signerName)}, "trustBundle": {required, trustAnchors}},
		"core.ClusterTrustBundleProjection": {
			self:            {exactlyOneSet("name", "signerName")},
			"labelSelector": {when(has("name"), forbidden)},
			"name":          {rewritten(withoutSigner, dnsName)},
			"path":          {filePath},
			"signerName":    {signerName},
		},
		"core.PodCertificateProjection": {
			self:                   {atLeastOne("credentialBundlePath", "keyPath", "certificateChainPath")},
			"certificateChainPath": {optional(filePath)},
			"credentialBundlePath": {optional(filePath)},
			"keyPath":              {optional(filePath)},
			"keyType":              {required, oneOf("RSA3072", "RSA4096", "ECDSAP256", "ECDSAP384", "ECDSAP521", "ED25519")},
			"maxExpirationSeconds": {between(hour, 91*day), when(signedByKubernetes, atMost(day))},
			"signerName":           {required, signerName},
			"userAnnotations":      {annotations, keys(rewritten(strings.ToLower, prefixedKey))},
		},
	}
}

var (
	signerName  = stringFormat("a signer's name, such as example.com/name", "Use a DNS name of two labels or more, one slash, and another DNS name.", isSignerName)
	prefixedKey = stringFormat("prefixed with a domain, as in example.com/name", "", func(text string) bool {
		return len(validation.IsDomainPrefixedKey(nil, text)) == 0
	})
	signedByKubernetes = given("the signer is one of kubernetes.io", func(n *node) bool {
		domain, _, _ := strings.Cut(n.key("signerName").text(), "/")
		return strings.HasSuffix("."+domain, ".kubernetes.io")
	})
)

func isSignerName(text string) bool {
	const longest = 571 // a domain, a namespace and a name, with a slash and a dot between them
	domain, path, _ := strings.Cut(text, "/")
	return len(text) <= longest && len(domain) <= validation.DNS1123SubdomainMaxLength && strings.Contains(domain, ".") &&
		partsPass(domain, ".", validation.IsDNS1123Label) && partsPass(path, ".", validation.IsDNS1123Subdomain)
}

// withoutSigner takes the prefix that names the signer, as in example.com:signer:, from the name of a trust bundle.
func withoutSigner(name string) string {
	if colon := strings.LastIndex(name, ":"); colon > 0 {
		return name[colon+1:]
	}
	return name
}

func trustBundleName(n *node) {
	signer := n.root.at("spec.signerName")
	if !signer.isFilled() {
		dnsName(n)
		return
	}
	prefix := strings.ReplaceAll(signer.text(), "/", ":") + ":"
	n.must(startsWith(prefix), rewritten(func(name string) string { return strings.TrimPrefix(name, prefix) }, dnsName))
}

// trustAnchors never shows the value, which may hold a private key by mistake.
func trustAnchors(n *node) {
	const most = 1 << 20
	if len(n.text()) > most {
		n.fail("has %d bytes but may have at most %d", len(n.text()), most)
		return
	}
	var seen []string
	for block, rest := pem.Decode([]byte(n.text())); block != nil; block, rest = pem.Decode(rest) {
		if fault := anchorFault(block, seen); fault != "" {
			n.fail("has a PEM block, number %d, that %s", len(seen)+1, fault)
			return
		}
		seen = append(seen, string(block.Bytes))
	}
	if len(seen) == 0 {
		n.fail("must hold a certificate in PEM format").Hint = "Write the PEM text itself, without base64 around it."
	}
}

func anchorFault(block *pem.Block, earlier []string) string {
	certificate, err := x509.ParseCertificate(block.Bytes)
	switch {
	case block.Type != "CERTIFICATE" || err != nil:
		return "is no X.509 certificate"
	case len(block.Headers) > 0:
		return "has headers"
	case !certificate.IsCA:
		return "is not the certificate of a CA"
	case slices.Contains(earlier, string(block.Bytes)):
		return "repeats an earlier one"
	}
	return ""
}
