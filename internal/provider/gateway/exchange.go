package gateway

import (
	"cmp"
	"context"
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
)

const (
	largestBody = 64 << 20
	// usualOutput is the most output tokens reserved for a reply, until a reply is cut off and needs more. It limits
	// the loss when usage is never reported, since such a request is charged its whole reservation.
	usualOutput = 32_000
	// linger is how long a reply is still read after the agent program disconnects, in case its usage arrives.
	linger = time.Second
)

// exchange is one request and its reply.
type exchange struct {
	*Gateway
	route

	w http.ResponseWriter
	r *http.Request

	asks     string // the requested model
	prompt   *prompt
	held     *meter.Reservation
	lowered  bool // the limit is less than the program or the user asked for
	imposed  bool // the limit is not the program's own
	tally    wire.Tally
	billable bool // the vendor may charge for it
	settled  bool
	replying bool // the response header has been sent to the program
}

// run meters and forwards the request. If it returns an error, the agent program must be stopped.
func (x *exchange) run() error {
	raw, err := x.read()
	if err != nil {
		return err
	}
	if x.free {
		return x.forward(raw)
	}
	if !gjson.Valid(raw) {
		return unmeterable("a body that is not JSON")
	}
	body := objectOf(gjson.Parse(raw))
	if what := x.unbounded(body); what != "" {
		return unmeterable(what)
	}
	if err := x.reserve(body); err != nil {
		return err
	}
	defer x.settle()
	x.hold(body, x.held.MaxOutput, x.config.Vendor.URL.Hostname())
	return x.forward(body.String())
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

func (x *exchange) reserve(body object) (err error) {
	x.asks = cmp.Or(x.route.model, body["model"].Str)
	x.prompt = promptOf(x.asks, body)
	own, least := x.asked(body)
	limit := cmp.Or(max(own, 0), x.config.MaxOutput, x.longest)
	if x.config.MaxOutput > 0 {
		limit = min(limit, max(x.config.MaxOutput, least))
	}
	floor := max(meter.OutputFloor, least, x.config.Floor)
	worst := x.config.Meter.Dearest(x.asks, x.history.bound(x.prompt), x.prompt.cacheHour)
	worst.Output = min(limit, max(usualOutput, floor))

	x.waiting.Add(1)
	x.held, err = x.config.Meter.ReserveAtLeast(x.r.Context(), x.asks, worst, floor)
	x.hear()
	x.waiting.Add(-1)
	if err == nil {
		x.lowered, x.imposed = x.held.MaxOutput < limit, x.held.MaxOutput != own
	}
	return err
}

// settle charges the usage that the vendor reported. Without a report, it charges the worst case if the request may
// have been billed, and nothing otherwise.
func (x *exchange) settle() {
	if x.settled {
		return
	}
	x.settled = true
	model, usage := x.tally.Model, x.tally.Usage
	if model == "" || x.config.Meter.Price(model, usage).Unpriced {
		model = x.asks
	}
	switch {
	case x.tally.Counted:
		x.history.add(x.prompt, usage)
		x.held.Settle(model, usage)
	case x.billable:
		x.held.Forfeit(model, usage)
	default:
		x.held.Release()
	}
}

func (x *exchange) forward(body string) error {
	if err := x.r.Context().Err(); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(x.r.Context()))
	defer cancel()
	defer context.AfterFunc(x.r.Context(), func() { time.AfterFunc(linger, cancel) })()

	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteHeaders: func() { connected.Store(true) }})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, x.address(), strings.NewReader(body))
	if err != nil {
		return provider.Errorf(provider.Fatal, "%s is not a usable address; check the provider's `url`", x.vendor())
	}
	request.Header = x.header()
	response, err := x.config.Vendor.Client.Do(request)
	x.billable = connected.Load()
	if err != nil {
		return provider.Unreachable(x.vendor(), err, x.config.Vendor.Secrets()...)
	}
	defer response.Body.Close()
	return x.relay(response)
}

func (x *exchange) address() string {
	to := x.config.Vendor.URL.JoinPath(x.r.URL.Path)
	query := to.Query()
	for _, name := range []string{"beta", "alt"} {
		if value := x.r.URL.Query().Get(name); value != "" {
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
