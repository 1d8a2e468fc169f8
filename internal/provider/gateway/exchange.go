package gateway

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"rein/internal/meter"
	"rein/internal/provider"
	"rein/internal/provider/wire"
	"rein/internal/sys/awake"
)

const (
	largestBody = 64 << 20
	// linger is how long a reply is still read after the agent program disconnects, in case its usage arrives.
	linger = time.Second
)

// exchange is one request of a program's, and all the tries at getting its reply.
type exchange struct {
	*Gateway
	route

	r       *http.Request
	program *program

	body    object
	asks    string // the requested model
	prompt  *prompt
	counted int64 // the prompt's tokens, if the vendor has been asked for them
	floor   int64 // the least output limit, once a reply has been cut off

	try
}

// try is one sending of a request.
type try struct {
	size     size
	held     *meter.Reservation
	lowered  bool // the limit is less than the program or the user asked for
	imposed  bool // the limit is not the program's own
	tally    wire.Tally
	answered func()
}

// reply is a vendor's response that the program is to get.
type reply struct {
	*http.Response
	body []byte
}

// run meters and forwards the request. If it returns an error, the agent program must be stopped.
func (x *exchange) run() error {
	raw, err := x.read()
	switch {
	case err != nil:
		return err
	case x.free:
		return x.forwardFree(raw)
	case !gjson.Valid(raw):
		return unmeterable("a body that is not JSON")
	}
	x.body = objectOf(gjson.Parse(raw))
	if what := x.unbounded(x.body); what != "" {
		return unmeterable(what)
	}
	x.asks = cmp.Or(x.route.model, x.body["model"].Str)
	x.prompt = promptOf(x.asks, x.body)
	if every := cmp.Or(x.config.KeepAlive, usualKeepAlive); x.streams || x.body.has("stream") {
		x.program.keepAlive(every, "text/event-stream", x.ping)
	} else {
		x.program.keepAlive(every, "application/json", "\n")
	}
	whole, err := x.obtain()
	if err != nil {
		return err
	}
	return x.program.send(whole.Response, whole.body)
}

// obtain asks until there is a reply that is whole: through outages, and with a higher output limit if a lowered one
// has cut it off.
func (x *exchange) obtain() (whole reply, err error) {
	for {
		err = x.config.Request.Retry(x.r.Context(), x.config.Vendor.URL.Host, func(answered func()) (err error) {
			x.try = try{answered: answered}
			whole, err = x.tryOnce()
			return err
		})
		switch {
		case err != nil || !x.cut():
			return whole, err
		case !x.lowered:
			return whole, provider.Errorf(provider.Fatal, "the reply was cut at %d tokens; raise the provider's `max_tokens`", x.held.MaxOutput)
		}
		x.floor = x.held.MaxOutput * meter.FloorGrowth
	}
}

func (x *exchange) tryOnce() (reply, error) {
	if err := x.reserve(); err != nil {
		return reply{}, err
	}
	body := maps.Clone(x.body)
	x.hold(body, x.held.MaxOutput, x.config.Vendor.URL.Hostname())
	var whole reply
	sent, err := x.post(x.r.URL.Path, body.String(), func(response *http.Response) (err error) {
		whole, err = x.receive(response)
		return err
	})
	x.tally.Begun = x.tally.Begun || sent
	x.settle()
	return whole, provider.Costing(err, x.held.Spent())
}

func unmeterable(what string) error {
	return provider.Errorf(provider.Fatal,
		"the agent's request has %s, whose cost cannot be known beforehand, so it was not sent; turn that off, or use `billing: subscription`",
		provider.Excerpt(what))
}

func (x *exchange) read() (string, error) {
	if encoding := x.r.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return "", unmeterable("a body compressed with " + encoding)
	}
	var body strings.Builder
	body.Grow(int(min(max(x.r.ContentLength, 0), largestBody)))
	if _, err := io.Copy(&body, io.LimitReader(x.r.Body, largestBody+1)); err != nil {
		return "", provider.Errorf(provider.Transient, "reading the agent's request: %v", err)
	}
	if body.Len() > largestBody {
		return "", provider.Errorf(provider.Fatal, "the agent's request is larger than 64 MiB; shorten the prompt")
	}
	return body.String(), nil
}

// post sends a request to the vendor, and gives its response to read. It reports whether the request went out and got
// no answer, in which case the vendor may bill it.
func (x *exchange) post(path, body string, read func(*http.Response) error) (unanswered bool, err error) {
	if err := x.r.Context().Err(); err != nil {
		return false, err
	}
	idle := x.config.Request.Idle
	stalled := provider.Stalled(x.vendor(), idle)
	ctx, silence, cancel := awake.WithTimeout(context.WithoutCancel(x.r.Context()), idle, stalled)
	defer cancel()
	defer context.AfterFunc(x.r.Context(), func() { time.AfterFunc(linger, cancel) })()
	defer func() {
		if err != nil && errors.Is(context.Cause(ctx), stalled) {
			err = stalled
		}
	}()

	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteHeaders: func() { connected.Store(true) }})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, x.address(path), strings.NewReader(body))
	if err != nil {
		return false, provider.Errorf(provider.Fatal, "%s is not a usable address; check the provider's `url`", x.vendor())
	}
	request.Header = x.header()
	response, err := x.config.Vendor.Client.Do(request)
	if err != nil {
		return connected.Load(), provider.Unreachable(x.vendor(), err, x.config.Vendor.Secrets()...)
	}
	defer response.Body.Close()
	response.Body = io.NopCloser(silence.Listening(response.Body))
	return false, read(response)
}

func (x *exchange) address(path string) string {
	to := x.config.Vendor.URL.JoinPath(path)
	query := to.Query()
	for _, name := range []string{"beta", "alt"} {
		if value := x.r.URL.Query().Get(name); value != "" && (name == "beta" || path == x.r.URL.Path) {
			query.Set(name, value)
		}
	}
	to.RawQuery = query.Encode()
	return to.String()
}

// ownHeaders are not forwarded. They describe a single connection, or an encoding that the gateway has undone.
var ownHeaders = []string{
	"Connection", "Keep-Alive", "Proxy-Authorization", "Proxy-Connection", "Te", "Trailer", "Upgrade",
	"Accept-Encoding", "Content-Length", "Expect",
	"Idempotency-Key", "X-Idempotency-Key", // with one, net/http may send a request twice
}

func passedOn(header http.Header) http.Header {
	header = header.Clone()
	for _, name := range slices.Concat(ownHeaders, keyHeaders) {
		header.Del(name)
	}
	return header
}

func (x *exchange) header() http.Header {
	header, vendor := passedOn(x.r.Header), x.config.Vendor
	if vendor.Header == "Authorization" {
		vendor.Key = "Bearer " + vendor.Key
	}
	header.Set(vendor.Header, vendor.Key)
	maps.Copy(header, vendor.Headers)
	return header
}

// vendor returns the vendor's scheme and host for messages. The rest of the URL may hold a secret.
func (x *exchange) vendor() string {
	return x.config.Vendor.URL.Scheme + "://" + x.config.Vendor.URL.Host
}

func (x *exchange) excerpt(text string) string {
	return provider.Excerpt(text, x.config.Vendor.Secrets()...)
}
