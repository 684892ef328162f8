package engine

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"math/big"
	"net"
	"reflect"
)

// A certificate is what Sprig's certificate functions return.
//
// Snapshots are committed, so nothing here may ever work as a credential. Cert is a well-formed X.509
// certificate with the names asked for, but nobody has its private key and its issuer did not sign it.
// Key is a PEM block that holds a sentence.
type certificate struct {
	Cert, Key string
}

const placeholderKey = "chartrig placeholder, not a key: "

var keyBlockTypes = map[string]string{
	"": "RSA PRIVATE KEY", "rsa": "RSA PRIVATE KEY", "dsa": "DSA PRIVATE KEY",
	"ecdsa": "EC PRIVATE KEY", "ed25519": "PRIVATE KEY",
}

var certificateFunctions = map[string]any{
	"genPrivateKey": func(x *executor, algorithm string) string {
		if keyBlockTypes[algorithm] == "" {
			return "Unknown type " + algorithm
		}
		return newKey(x.random.stream("genPrivateKey"), algorithm)
	},
	"genCA": func(x *executor, name string, days int) (certificate, error) {
		return x.random.certificate("genCA", certificateRequest{name: name, days: days, isCA: true})
	},
	"genCAWithKey": func(x *executor, name string, days int, key string) (certificate, error) {
		return x.random.certificate("genCAWithKey", certificateRequest{name: name, days: days, isCA: true, key: &key})
	},
	"genSelfSignedCert": func(x *executor, name string, ips, hosts []any, days int) (certificate, error) {
		return x.random.certificate("genSelfSignedCert", certificateRequest{name: name, ips: ips, hosts: hosts, days: days})
	},
	"genSelfSignedCertWithKey": func(x *executor, name string, ips, hosts []any, days int, key string) (certificate, error) {
		return x.random.certificate("genSelfSignedCertWithKey", certificateRequest{name: name, ips: ips, hosts: hosts, days: days, key: &key})
	},
	"genSignedCert": func(x *executor, name string, ips, hosts []any, days int, ca certificate) (certificate, error) {
		return x.random.certificate("genSignedCert", certificateRequest{name: name, ips: ips, hosts: hosts, days: days, ca: &ca})
	},
	"genSignedCertWithKey": func(x *executor, name string, ips, hosts []any, days int, ca certificate, key string) (certificate, error) {
		return x.random.certificate("genSignedCertWithKey", certificateRequest{name: name, ips: ips, hosts: hosts, days: days, ca: &ca, key: &key})
	},
	"buildCustomCert": buildCustomCert,
}

type certificateRequest struct {
	name       string
	ips, hosts []any
	days       int
	isCA       bool
	ca         *certificate
	key        *string
}

func newKey(s *stream, algorithm string) string {
	body := placeholderKey + s.text(letters, 15)
	return string(pem.EncodeToMemory(&pem.Block{Type: keyBlockTypes[algorithm], Bytes: []byte(body)}))
}

func (r *randomness) certificate(function string, request certificateRequest) (certificate, error) {
	s := r.stream(function)
	subject := &x509.Certificate{
		SerialNumber: new(big.Int).SetBytes(s.bytes(16)), SubjectKeyId: s.bytes(20),
		Subject:   pkix.Name{CommonName: request.name},
		NotBefore: frozenTime, NotAfter: frozenTime.AddDate(0, 0, request.days),
		BasicConstraintsValid: true, IsCA: request.isCA,
	}
	if err := request.addNames(subject); err != nil {
		return certificate{}, err
	}
	issuer := &x509.Certificate{Subject: subject.Subject}
	if request.ca != nil {
		ca, err := parseCertificate(request.ca.Cert)
		if err != nil {
			return certificate{}, err
		}
		issuer.RawSubject = ca.RawSubject
	}
	key := newKey(s, "rsa")
	if request.key != nil {
		key = *request.key
		if err := checkKey(key); err != nil {
			return certificate{}, err
		}
	}
	public, signer := ed25519.PublicKey(s.bytes(ed25519.PublicKeySize)), ed25519.NewKeyFromSeed(s.bytes(ed25519.SeedSize))
	der, err := x509.CreateCertificate(bytes.NewReader(s.bytes(sha256.Size)), subject, issuer, public, signer)
	if err != nil {
		return certificate{}, fmt.Errorf("error creating certificate: %w", err)
	}
	return certificate{Cert: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})), Key: key}, nil
}

func (r certificateRequest) addNames(subject *x509.Certificate) error {
	for _, ip := range r.ips {
		text, _ := ip.(string)
		address := net.ParseIP(text)
		if address == nil {
			return fmt.Errorf("%v is not an IP address", ip)
		}
		subject.IPAddresses = append(subject.IPAddresses, address)
	}
	for _, host := range r.hosts {
		text, ok := host.(string)
		if !ok {
			return fmt.Errorf("the DNS name %v is not a string", host)
		}
		subject.DNSNames = append(subject.DNSNames, text)
	}
	return nil
}

func parseCertificate(text string) (*x509.Certificate, error) {
	block, _ := pem.Decode([]byte(text))
	if block == nil {
		return nil, errors.New("the certificate is not PEM")
	}
	return x509.ParseCertificate(block.Bytes)
}

// checkKey accepts our placeholders, and leaves any other key to Sprig.
func checkKey(key string) error {
	if block, _ := pem.Decode([]byte(key)); block != nil && bytes.HasPrefix(block.Bytes, []byte(placeholderKey)) {
		return nil
	}
	sign := reflect.ValueOf(fromSprig[any]("genCAWithKey")) // its result's type is not exported
	err, _ := sign.Call([]reflect.Value{reflect.ValueOf("check"), reflect.ValueOf(1), reflect.ValueOf(key)})[1].Interface().(error)
	return err
}

func buildCustomCert(encodedCert, encodedKey string) (certificate, error) {
	cert, certErr := base64.StdEncoding.DecodeString(encodedCert)
	key, keyErr := base64.StdEncoding.DecodeString(encodedKey)
	if certErr != nil || keyErr != nil {
		return certificate{}, errors.New("the certificate and the key must be in base64")
	}
	if _, err := parseCertificate(string(cert)); err != nil {
		return certificate{}, err
	}
	return certificate{Cert: string(cert), Key: string(key)}, checkKey(string(key))
}
