// Package gateway is a loopback proxy between an agent program and its vendor. It forwards a request only after
// reserving the most that it can cost, so the bill cannot exceed the cap. The gateway holds the vendor's key, and the
// program gets only a token.
package gateway

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"rein/internal/meter"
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
	Meter     *meter.Meter
	MaxOutput int64 // the highest output limit; zero leaves it to each request
	Floor     int64 // the minimum lowered limit, if meter.OutputFloor proved too low
	// Stop is called at most once, with the reason that the program must be stopped. It must not block.
	Stop func(cause error)
}

// CutError reports that a reply reached an output limit which the gateway had lowered. The end of the reply was
// withheld from the program, and the request can be retried with a higher Floor.
type CutError struct{ Limit int64 }

func (e *CutError) Error() string {
	return fmt.Sprintf("%v: the reply was cut at %d tokens, which is all that was reserved for it", meter.ErrOverBudget, e.Limit)
}

func (*CutError) Unwrap() error { return meter.ErrOverBudget }

// Gateway serves one run of one program.
type Gateway struct {
	URL   string // with no path
	Token string // the API key that the program is given

	config  Config
	server  *http.Server
	history history
	waiting atomic.Int64 // requests that wait for funds
	heard   atomic.Int64 // when the vendor or the account last answered, in Unix nanoseconds

	mu      sync.Mutex
	serving sync.WaitGroup
	closed  bool
	failure error
	model   string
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

// Model is the model that gave the last whole reply, or empty if there was none.
func (g *Gateway) Model() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.model
}

// Heard returns the last time that the program was receiving a reply or waiting for funds. The program is not idle at
// those times, even if it prints nothing.
func (g *Gateway) Heard() time.Time {
	if g.waiting.Load() > 0 {
		return time.Now()
	}
	return time.Unix(0, g.heard.Load())
}

func (g *Gateway) hear() { g.heard.Store(time.Now().UnixNano()) }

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
	if g.failure == nil {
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
	x := exchange{Gateway: g, route: to, w: w, r: r}
	if err := x.run(); err != nil && r.Context().Err() == nil {
		g.fail(err)
		if x.replying {
			panic(http.ErrAbortHandler) // a clean close could be mistaken for a complete reply
		}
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
