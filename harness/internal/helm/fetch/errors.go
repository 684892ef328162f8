package fetch

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"regexp"

	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"
)

// A connectionError is a host's failure to answer, or to finish its answer.
type connectionError struct {
	host  string
	cause error
}

func (e *connectionError) Unwrap() error { return e.cause }

// Error leaves out the local port, so that one dead server gives one text.
func (e *connectionError) Error() string {
	cause := e.cause
	if failed, ok := errors.AsType[*net.OpError](cause); ok {
		cause = failed.Err
	}
	if failed, ok := errors.AsType[*os.SyscallError](cause); ok {
		cause = failed.Err
	}
	if failed, ok := errors.AsType[*net.DNSError](cause); ok {
		cause = errors.New(failed.Err)
	}
	return fmt.Sprintf("the connection to %s failed: %v", e.host, cause)
}

// A statusError is an answer other than the download. It never quotes the server, which could repeat a credential.
type statusError struct {
	address *url.URL
	status  int
}

func (e *statusError) Error() string {
	return fmt.Sprintf("%s answers %d %s", shown(e.address), e.status, http.StatusText(e.status))
}

type sizeError struct{ most int64 }

func (e *sizeError) Error() string {
	return fmt.Sprintf("the download is larger than %d MiB", e.most>>20)
}

func statusOf(err error) (*statusError, bool) {
	if answer, ok := errors.AsType[*errcode.ErrorResponse](err); ok {
		return &statusError{answer.URL, answer.StatusCode}, true
	}
	return errors.AsType[*statusError](err)
}

func isTransient(err error) bool {
	if answer, ok := statusOf(err); ok {
		return answer.status >= 500 || answer.status == http.StatusTooManyRequests || answer.status == http.StatusRequestTimeout
	}
	_, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, isBroken := errors.AsType[*connectionError](err)
	return isBroken && !isUntrusted && !isPlainHTTP(err)
}

func isPlainHTTP(err error) bool {
	_, isNoTLS := errors.AsType[tls.RecordHeaderError](err)
	return isNoTLS || errors.Is(err, http.ErrSchemeMismatch)
}

var anyURL = regexp.MustCompile(`https?://[^\s"]+`)

// explain words the failure of a download. What concerns a whole server reads the same for each of its charts.
func explain(err error, from repository, address *url.URL) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	answer, isAnswer := statusOf(err)
	broken, isBroken := errors.AsType[*connectionError](err)
	large, isLarge := errors.AsType[*sizeError](err)
	isRegistry := from.address.Scheme == "oci"
	switch {
	case errors.Is(err, auth.ErrBasicCredentialNotFound):
		return refusal(from, &statusError{from.address, http.StatusUnauthorized})
	case isAnswer && (answer.status == http.StatusUnauthorized || answer.status == http.StatusForbidden):
		return refusal(from, answer)
	case isAnswer:
		return answer
	case isRegistry && isPlainHTTP(err):
		return fmt.Errorf("%s does not use TLS; pass --plain-http if that is intended", from.address.Host)
	case isBroken:
		return broken
	case isLarge:
		return fmt.Errorf("%s: %w", shown(address), large)
	case errors.Is(err, content.ErrMismatchedDigest):
		return fmt.Errorf("%s does not have the digest that the registry gives for it", shown(address))
	}
	return fmt.Errorf("%s: %s", shown(address), anyURL.ReplaceAllStringFunc(err.Error(), Redact))
}

func refusal(from repository, answer *statusError) error {
	status := fmt.Sprintf("%d %s", answer.status, http.StatusText(answer.status))
	switch own := from.address; {
	case own.Scheme == "oci":
		return fmt.Errorf("%s refuses access (%s); check the chart's name, and run `helm registry login %s`", shown(own), status, own.Host)
	case own.Host == "":
		return answer
	case !sameOrigin(own, answer.address):
		return fmt.Errorf("%s refuses access (%s); the login for %s is sent to no other host", answer.address.Host, status, shown(own))
	case from.Username != "":
		return fmt.Errorf("%s refuses the login (%s); correct it with `helm repo add --force-update`", shown(own), status)
	default:
		return fmt.Errorf("%s needs a login (%s); give one to `helm repo add`", shown(own), status)
	}
}
