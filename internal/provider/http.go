package provider

import (
	"errors"
	"net/http"
	"net/url"
)

// Client is for requests that carry a key. It follows no redirect, which would take
// the key to an address that the user never named.
var Client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// WebAddress parses an http or https address that has a host. It returns nil for anything else.
func WebAddress(text string) *url.URL {
	address, err := url.Parse(text)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil
	}
	return address
}

// WithoutAddress is the cause of a failed request, less the address, which can hold a secret.
func WithoutAddress(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}

// GaveUpWaiting reports whether a status is a proxy's time-out. The vendor may still be
// at work behind it, and bill the request.
func GaveUpWaiting(status int) bool {
	const originTimeout = 524 // a content network's word for 504
	return status == http.StatusGatewayTimeout || status == originTimeout
}
