package provider

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/http/httpproxy"

	"rein/internal/sys/paths"
)

// The variables that lead through a company's network, as the agent programs read them.
var (
	ProxyVariables = []string{
		"https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY", "no_proxy", "NO_PROXY",
	}
	// CertificateVariables each hold a path.
	CertificateVariables = append([]string{ClientCertificate, ClientKey}, authorityVariables...)

	authorityVariables = []string{"NODE_EXTRA_CA_CERTS", "CODEX_CA_CERTIFICATE", "SSL_CERT_FILE", "SSL_CERT_DIR"}
)

// The variables that name the certificate by which a client proves who it is, and its key.
const (
	ClientCertificate = "CLAUDE_CODE_CLIENT_CERT"
	ClientKey         = "CLAUDE_CODE_CLIENT_KEY"
)

// Client returns a client with the proxy and the certificates of the settings. It follows no redirect, which would
// take a key to an address that the user never named. A fault in those settings is the error of a request.
func (c Config) Client() *http.Client {
	n := c.network()
	shared, _ := transports.LoadOrStore(n, &transport{network: n})
	return &http.Client{
		Transport:     shared.(*transport),
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// transports has one for each network, so that steps share their connections.
var transports sync.Map

// network is all that a transport is made of.
type network struct {
	proxy            httpproxy.Config
	badProxy         string // the origin of one that is no address
	authorities      string // PEM
	unread           string // the origin of authorities that could not be had
	certificate, key string // PEM
	identified       bool   // a client's certificate is asked for
}

func (c Config) network() (n network) {
	proxy := func(names ...string) string {
		address, origin := c.Setting(names...)
		if address != "" && ProxyAddress(address) == nil {
			n.badProxy = origin // httpproxy would pass over it, and connect directly
		}
		return address
	}
	// claude and gemini send https through HTTP_PROXY too, if it is the only one.
	n.proxy.HTTPSProxy = proxy("https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY", "http_proxy", "HTTP_PROXY")
	n.proxy.HTTPProxy = proxy("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY")
	direct, _ := c.Setting("no_proxy", "NO_PROXY")
	n.proxy.NoProxy = strings.Join(strings.Fields(direct), ",")

	for _, name := range authorityVariables {
		// As in Node, a stale path stops nothing that can do without it.
		if list, origin := c.Setting(name); list != "" {
			text := ReadCertificates(list)
			if n.authorities += text; !strings.Contains(text, "-----BEGIN CERTIFICATE-----") {
				n.unread = origin
			}
		}
	}
	if path, _ := c.Setting(ClientCertificate); path != "" {
		keyPath, _ := c.Setting(ClientKey)
		n.identified, n.certificate, n.key = true, ReadCertificates(path), ReadCertificates(cmp.Or(keyPath, path))
	}
	return n
}

// ProxyAddress parses a proxy's address, which may lack its http://. It returns nil for anything else.
func ProxyAddress(text string) *url.URL {
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	address, err := url.Parse(text)
	if err != nil || address.Host == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, address.Scheme) {
		return nil
	}
	return address
}

// ReadCertificates joins what can be read of a list of files and folders, which is written as PATH is.
func ReadCertificates(list string) string {
	var text strings.Builder
	for _, path := range filepath.SplitList(list) {
		for _, file := range append(paths.Entries(path), path) {
			if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
				content, _ := os.ReadFile(file) // the caller misses what it needs
				text.Write(append(content, '\n'))
			}
		}
	}
	return text.String()
}

// transport is built on its first request, since most commands make none.
type transport struct {
	network

	once  sync.Once
	built *http.Transport
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	t.once.Do(t.build)
	response, err := t.built.RoundTrip(request)
	if _, unknown := errors.AsType[*tls.CertificateVerificationError](err); unknown && t.unread != "" {
		err = Errorf(Fatal, "%v; %s leads to no certificate, so give it the path of a PEM file", err, t.unread)
	}
	return response, err
}

func (t *transport) build() {
	t.built = http.DefaultTransport.(*http.Transport).Clone()
	proxyOf := t.proxy.ProxyFunc()
	t.built.Proxy = func(request *http.Request) (*url.URL, error) {
		if host := request.URL.Hostname(); t.badProxy != "" && host != "localhost" && !net.ParseIP(host).IsLoopback() {
			return nil, Errorf(Fatal, "%s is not a proxy's address; write it as http://HOST:PORT", t.badProxy)
		}
		return proxyOf(request.URL)
	}
	t.built.OnProxyConnectResponse = proxyRefusal
	t.built.TLSClientConfig = &tls.Config{MinVersion: tls.VersionTLS12}
	if t.authorities != "" {
		roots, _ := x509.SystemCertPool() // a system may have none
		roots = cmp.Or(roots, x509.NewCertPool())
		roots.AppendCertsFromPEM([]byte(t.authorities))
		t.built.TLSClientConfig.RootCAs = roots
	}
	if t.identified {
		t.built.TLSClientConfig.GetClientCertificate = t.identity
	}
}

func (n network) identity(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
	pair, err := tls.X509KeyPair([]byte(n.certificate), []byte(n.key))
	if err != nil {
		return nil, Errorf(Fatal, "%v; %s and %s must name a PEM certificate and its key, with no passphrase",
			err, ClientCertificate, ClientKey)
	}
	return &pair, nil
}

// proxyRefusal tells a proxy that will never open the tunnel from one that cannot just now.
func proxyRefusal(_ context.Context, proxy *url.URL, _ *http.Request, response *http.Response) error {
	switch response.StatusCode {
	case http.StatusProxyAuthRequired:
		return Errorf(Fatal, "the proxy at %s wants a login; write its address as http://USER:PASSWORD@HOST:PORT", proxy.Host)
	case http.StatusForbidden:
		return Errorf(Fatal, "the proxy at %s forbids that host; have it allowed, or name it in NO_PROXY", proxy.Host)
	default:
		return nil
	}
}

// Unreachable is the failure of a request to who that got no response. It is Fatal where waiting cannot help.
func Unreachable(who string, err error, secrets ...string) *Error {
	fault, remedy := Fatal, ""
	_, explained := errors.AsType[*Error](err)
	_, unverified := errors.AsType[*tls.CertificateVerificationError](err)
	_, misnamed := errors.AsType[x509.HostnameError](err)
	invalid, isInvalid := errors.AsType[x509.CertificateInvalidError](err)
	alert, isAlert := errors.AsType[*net.OpError](err)
	switch {
	case explained:
	case misnamed:
		remedy = "; use an address that its certificate names"
	case isInvalid && invalid.Reason == x509.Expired:
		remedy = "; check this machine's clock, or have the certificate renewed"
	case unverified:
		remedy = "; if your network has an authority of its own, name its PEM file in NODE_EXTRA_CA_CERTS, " +
			"or under network.authorities in rein.yaml"
	case isAlert && alert.Op == "remote error" && strings.Contains(alert.Error(), "certificate"): // alerts have no type
		remedy = "; name a certificate that it accepts in " + ClientCertificate + ", and its key in " + ClientKey
	case errors.Is(err, http.ErrSchemeMismatch):
		remedy = "; start the address with http://"
	default:
		fault, remedy = Transient, "; check the address and the network"
	}
	failure := Errorf(fault, "no answer from %s: %s%s", who, Excerpt(WithoutAddress(err).Error(), secrets...), remedy)
	failure.Outage, failure.Account = fault == Transient, fault == Fatal
	return failure
}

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
