package server

import (
	"crypto/subtle"
	"net/http"
	"net/url"
	"strings"
)

// largestBody leaves room for the largest flow file, as JSON.
const largestBody = 32 << 20

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; " +
	"media-src blob:; font-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// guarded rejects the requests that another site could make a browser send: those whose Host is not a loopback name, as
// in DNS rebinding, and those from another origin.
func guarded(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")

		switch origin := r.Header.Get("Origin"); {
		case !isLoopback(r.Host):
			fail(w, refuse(http.StatusForbidden, "this server answers only to localhost and 127.0.0.1"))
		case origin != "" && origin != "http://"+r.Host:
			fail(w, refuse(http.StatusForbidden, "this server answers only its own page"))
		default:
			r.Body = http.MaxBytesReader(w, r.Body, largestBody)
			next.ServeHTTP(w, r)
		}
	})
}

// isLoopback allows any port, since a tunnel may change it.
func isLoopback(host string) bool {
	name := strings.ToLower((&url.URL{Host: host}).Hostname())
	return name == "localhost" || name == "127.0.0.1" || name == "::1"
}

func (s *Server) withToken(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if token == "" || !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare([]byte(token), []byte(s.token)) != 1 {
			w.Header().Set("WWW-Authenticate", "Bearer")
			fail(w, refuse(http.StatusUnauthorized, "the token is missing or wrong; open the address that `rein serve` printed, or send its token as a bearer token"))
			return
		}
		next.ServeHTTP(w, r)
	})
}
