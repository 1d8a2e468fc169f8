// Package networktest is a company's network on loopback: a vendor that can be reached only through a proxy with a
// password, and whose certificate is from a private authority.
package networktest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"io"
	"log"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"rein/internal/testkit"
)

// The vendor's name is one that only the proxy knows.
const (
	Host     = "vendor.test"
	URL      = "https://" + Host
	Password = "proxy-password-0123"
)

// Network is a running proxy, and the vendor behind it.
type Network struct {
	Proxy     string // its address, with the password
	Authority string // the path of a certificate, which a client may also present as its own
	Key       string // the path of that certificate's key

	mu   sync.Mutex
	last http.Header
}

// New puts the server at backend behind URL. With mutual, it admits only a client that has the certificate.
func New(t testing.TB, backend string, mutual bool) *Network {
	t.Helper()
	certificate, key := selfSigned(t)
	dir := testkit.Folder(t, map[string]string{"ca.pem": string(certificate), "key.pem": string(key)})
	n := &Network{Authority: filepath.Join(dir, "ca.pem"), Key: filepath.Join(dir, "key.pem")}
	target, err := url.Parse(backend)
	must(t, err)
	pair, err := tls.X509KeyPair(certificate, key)
	must(t, err)

	relay := httputil.NewSingleHostReverseProxy(target)
	vendor := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		n.mu.Lock()
		n.last = r.Header.Clone()
		n.mu.Unlock()
		relay.ServeHTTP(w, r)
	}))
	vendor.Config.ErrorLog = log.New(io.Discard, "", 0)
	vendor.EnableHTTP2, relay.ErrorLog = true, vendor.Config.ErrorLog
	vendor.TLS = &tls.Config{
		Certificates: []tls.Certificate{pair}, ClientCAs: x509.NewCertPool(),
		MinVersion: tls.VersionTLS12, NextProtos: []string{"h2", "http/1.1"},
	}
	if vendor.TLS.ClientCAs.AddCert(pair.Leaf); mutual {
		// In version 1.3, the refusal races with the client's request.
		vendor.TLS.ClientAuth, vendor.TLS.MaxVersion = tls.RequireAndVerifyClientCert, tls.VersionTLS12
	}
	vendor.StartTLS()
	proxy := httptest.NewServer(tunnelTo(vendor.Listener.Addr().String()))
	t.Cleanup(vendor.Close)
	t.Cleanup(proxy.Close)
	n.Proxy = strings.Replace(proxy.URL, "//", "//me:"+Password+"@", 1)
	return n
}

// Header is a header of the last request that reached the vendor.
func (n *Network) Header(name string) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.last.Get(name)
}

// tunnelTo opens no tunnel but the one to the vendor.
func tunnelTo(vendor string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Proxy-Authorization") != "Basic "+base64.StdEncoding.EncodeToString([]byte("me:"+Password)) {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		if r.Method != http.MethodConnect || r.Host != Host+":443" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		far, err := new(net.Dialer).DialContext(r.Context(), "tcp", vendor)
		if err != nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		defer far.Close()
		near, buffered, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer near.Close()
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() {
			_, _ = io.Copy(far, buffered)
			far.Close()
		}()
		_, _ = io.Copy(near, far)
	}
}

func selfSigned(t testing.TB) (certificate, key []byte) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), DNSNames: []string{Host}, IsCA: true, BasicConstraintsValid: true,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
	}
	template.Subject.CommonName = Host
	certificate, err = x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	must(t, err)
	key, err = x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
