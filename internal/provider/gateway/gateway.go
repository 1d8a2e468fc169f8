// Package gateway stands between an agent program and its vendor, on loopback.
// It lets a request through only when the most that it can cost is reserved, so
// the bill cannot pass the cap, and it alone holds the vendor's key.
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
)

// Vendor is where requests go, and with what key.
type Vendor struct {
	URL       *url.URL // a request's path is added to it
	Header    string   // carries the key; Authorization takes it as a bearer token
	Key       string
	KeyOrigin string // such as "ANTHROPIC_API_KEY in .env"
}

// Config is what a gateway serves.
type Config struct {
	Vendor    Vendor
	Meter     *meter.Meter
	MaxOutput int64 // the highest output limit; zero leaves it to each request
	Floor     int64 // the lowest that a limit is brought, where meter.OutputFloor has proved too low
	// Stop is told, once, why the program cannot go on. It must not block.
	Stop func(cause error)
}

// CutError says that a reply reached an output limit which the gateway had
// lowered. The program was not given its end, and may ask again under a higher Floor.
type CutError struct{ Limit int64 }

func (e *CutError) Error() string {
	return fmt.Sprintf("%v: the reply was cut at %d tokens, which is all that was reserved for it", meter.ErrOverBudget, e.Limit)
}

func (*CutError) Unwrap() error { return meter.ErrOverBudget }

// Gateway serves one run of one program.
type Gateway struct {
	URL   string // with no path
	Token string // what the program has for a key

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

// Close settles the requests in flight, and returns what Stop was told, if
// anything. It is safe to repeat.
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

// Heard is when the program last had good reason to print nothing: its reply was
// arriving, or its request was waiting for funds.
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

// admit counts a request as in flight, or says why it may not be.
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
			panic(http.ErrAbortHandler) // a clean end could pass for a whole reply
		}
		refuse(w, to.finalStatus, err.Error())
	}
}

// refuse answers in a form that every vendor's client reads.
func refuse(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Should-Retry", "false")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]any{"type": "error", "error": map[string]any{
		"type": "invalid_request_error", "code": status, "message": "rein's gateway: " + message,
	}})
}
