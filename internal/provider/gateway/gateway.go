// Package gateway is a loopback proxy between an agent program and its vendor. It forwards a request only after
// reserving the most that it can cost, so the bill cannot exceed the cap. The program gets only whole replies, so a
// request that fails can be sent again without its knowing. The gateway holds the vendor's key, and the
// program gets only a token.
package gateway

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"rein/internal/provider"
)

// Vendor is where requests go, and with what key.
type Vendor struct {
	URL       *url.URL // a request's path is added to it
	Header    string   // carries the key; Authorization takes it as a bearer token
	Key       string
	KeyOrigin string      // such as "ANTHROPIC_API_KEY in .env"
	Headers   http.Header // the user's own, which replace the program's and the key's
	Client    *http.Client
}

// Secrets lists what the program must not see.
func (v Vendor) Secrets() []string { return append(provider.HeaderSecrets(v.Headers), v.Key) }

// Config is what a gateway serves.
type Config struct {
	Vendor    Vendor
	Request   *provider.Request // the attempt, with its meter, its patience and its limit on silence
	MaxOutput int64             // the highest output limit; zero leaves it to each request
	// Serving is called as each request arrives, and done when it has been dealt with. The program is not idle in between.
	Serving func() (done func())
	// Stop is called at most once, with the reason that the program must be stopped. It must not block.
	Stop func(cause error)
	// KeepAlive is how often a program that waits for a reply is sent a sign of life. Zero is the usual interval.
	KeepAlive time.Duration
}

// ErrAskAgain is the cause of a stop after which the program should be started again, in the same conversation.
var ErrAskAgain = errors.New("the program's request had waited too long for it to be answered")

// Gateway serves one run of one program.
type Gateway struct {
	URL   string // with no path
	Token string // the API key that the program is given

	config  Config
	server  *http.Server
	history history
	hungUp  atomic.Bool

	mu      sync.Mutex
	serving sync.WaitGroup
	closed  bool
	failure error
	model   string
	used    bool
}

// Open starts a gateway. Close must follow.
func Open(config Config) (*Gateway, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("opening the metering gateway: %w", err)
	}
	g := &Gateway{URL: "http://" + listener.Addr().String(), Token: "rein-" + rand.Text(), config: config}
	g.server = &http.Server{Handler: http.HandlerFunc(g.serve), ReadHeaderTimeout: time.Minute}
	g.serving.Go(func() { _ = g.server.Serve(listener) }) // it returns only on Close
	return g, nil
}

// Close settles the requests in flight, and returns the error that was passed to Stop, if any. It is safe to call more
// than once.
func (g *Gateway) Close() error {
	g.mu.Lock()
	g.closed = true
	g.mu.Unlock()
	_ = g.server.Close()
	g.serving.Wait()
	return g.failure
}

// Used reports whether the program has sent any request this way.
func (g *Gateway) Used() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.used
}

// Model is the model that gave the last whole reply, or empty if there was none.
func (g *Gateway) Model() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.model
}

// HungUp reports whether the program has abandoned a request that had waited long.
func (g *Gateway) HungUp() bool { return g.hungUp.Load() }

// Bar has every request refused for this reason. The program is not stopped.
func (g *Gateway) Bar(why error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.failure = why
}

// fail stops the program. Nothing more is forwarded, so its own retries cost nothing.
func (g *Gateway) fail(cause error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.failure == nil && !g.closed {
		g.failure = cause
		g.config.Stop(cause)
	}
}

// admit registers a request as in flight. It returns an error if the gateway has closed or failed.
func (g *Gateway) admit() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed {
		return net.ErrClosed
	}
	if g.used = true; g.failure == nil {
		g.serving.Add(1)
	}
	return g.failure
}

var keyHeaders = []string{"Authorization", "X-Api-Key", "X-Goog-Api-Key"}

func (g *Gateway) authorized(r *http.Request) bool {
	for _, name := range keyHeaders {
		token := strings.TrimPrefix(r.Header.Get(name), "Bearer ")
		if subtle.ConstantTimeCompare([]byte(token), []byte(g.Token)) == 1 {
			return true
		}
	}
	return false
}

func (g *Gateway) serve(w http.ResponseWriter, r *http.Request) {
	if !g.authorized(r) {
		refuse(w, http.StatusUnauthorized, "the request does not carry this step's token")
		return
	}
	to, known := routeOf(r)
	if !known {
		refuse(w, http.StatusNotFound, "only model calls are passed on")
		return
	}
	if err := g.admit(); err != nil {
		refuse(w, to.finalStatus, err.Error())
		return
	}
	defer g.serving.Done()
	defer g.config.Serving()()
	x := exchange{Gateway: g, route: to, r: r, program: &program{w: w}}
	err := x.run()
	switch begun := x.program.hush(); {
	case r.Context().Err() != nil:
		if begun && err != nil {
			g.hungUp.Store(true)
		}
	case err == nil:
	case begun:
		g.fail(err)
		panic(http.ErrAbortHandler) // a clean close could be mistaken for a complete reply
	default:
		g.fail(err)
		refuse(w, to.finalStatus, err.Error())
	}
}

// refuse writes an error in a form that every vendor's client can parse.
func refuse(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Should-Retry", "false")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]any{"type": "error", "error": map[string]any{
		"type": "invalid_request_error", "code": status, "message": "rein's gateway: " + message,
	}})
}
