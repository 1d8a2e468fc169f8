package gateway

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"rein/internal/provider"
	"rein/internal/provider/wire"
	"rein/internal/provider/wire/sse"
)

const largestRefusal = 64 << 10

// recoverable lists the statuses that a program can handle itself, for example by compacting its conversation or
// dropping a feature.
var recoverable = []int{http.StatusBadRequest, http.StatusNotFound, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity}

func (x *exchange) relay(response *http.Response) error {
	x.hear()
	if response.StatusCode/100 != 2 || x.free {
		return x.relayUnbilled(response)
	}
	body := bufio.NewReader(response.Body)
	kind := response.Header.Get("Content-Type")
	var err error
	if start, _ := body.Peek(1); strings.Contains(kind, "json") || string(start) == "{" {
		err = x.relayWhole(response, body)
	} else {
		err = x.relayStream(response, body)
	}
	switch t := &x.tally; {
	case x.cut() && x.lowered:
		return &CutError{x.held.MaxOutput}
	case x.cut():
		return provider.Errorf(provider.Fatal, "the reply was cut at %d tokens; raise the provider's `max_tokens`", x.held.MaxOutput)
	case x.overflowed():
		x.billable = false
		return nil
	case t.Failure != nil:
		x.billable = t.Begun
		return provider.Classify(0, fmt.Sprintf("%s failed while it answered: %s", x.vendor(), x.excerpt(t.Failure.String())))
	case t.Stop != "":
		return nil
	case err == nil && !t.Begun && !strings.Contains(kind, "json") && !strings.Contains(kind, "event-stream"):
		x.billable = false
		return provider.Errorf(provider.Transient, "%s sent something other than a model's reply; check the provider's `url`", x.vendor())
	default:
		return provider.Errorf(provider.Transient, "the reply from %s broke off: %s", x.vendor(), x.excerpt(cmp.Or(err, io.ErrUnexpectedEOF).Error()))
	}
}

// cut reports whether the reply reached an output limit that the gateway imposed. It also checks the token count,
// because some servers report such a reply as complete.
func (x *exchange) cut() bool {
	return x.imposed && (x.tally.Stop == wire.Cut || x.tally.Counted && x.tally.Usage.Output >= x.held.MaxOutput)
}

// overflowed reports whether the prompt exceeded the context window. It is the only error in a stream that is
// forwarded, because the program can recover from it.
func (x *exchange) overflowed() bool {
	return x.tally.Failure != nil && !x.tally.Begun && strings.Contains(x.tally.Failure.Kind, "context_length")
}

func (x *exchange) relayWhole(response *http.Response, body io.Reader) error {
	data, err := io.ReadAll(io.LimitReader(body, largestBody))
	if err == nil {
		_, err = x.decode(&x.tally, data)
	}
	if x.tally.Stop != "" {
		x.pass(response, data)
	}
	return err
}

// relayStream passes each event on as it comes.
func (x *exchange) relayStream(response *http.Response, body io.Reader) error {
	for frame, err := range sse.Frames(body) {
		if err != nil {
			return err
		}
		x.hear()
		for data, err := range sse.Events(bytes.NewReader(frame)) {
			if err != nil {
				return err
			}
			_, _ = x.decode(&x.tally, data) // an event that cannot be read leaves the reply uncounted
		}
		x.pass(response, frame)
	}
	return nil
}

// pass forwards part of a reply. It withholds the end of a reply that was cut or failed, so that the program cannot
// mistake it for a complete one. It settles before sending the end, so that the reservation is released and the usage
// is known when the program's next request arrives.
func (x *exchange) pass(response *http.Response, data []byte) {
	if x.cut() || x.tally.Failure != nil && !x.overflowed() {
		return
	}
	if x.tally.Stop != "" {
		if x.tally.Counted {
			x.settle()
		}
		x.mu.Lock()
		x.Gateway.model = cmp.Or(x.tally.Model, x.asks)
		x.mu.Unlock()
	}
	if x.tally.Failure != nil {
		data = x.withoutKey(data)
	}
	x.write(response, data)
}

func (x *exchange) write(response *http.Response, data []byte) {
	if !x.replying {
		x.replying = true
		maps.Copy(x.w.Header(), passedOn(response.Header))
		x.w.WriteHeader(response.StatusCode)
	}
	// Write errors are ignored: if the program has disconnected, the reply is still read for its usage.
	_, _ = x.w.Write(data)
	_ = http.NewResponseController(x.w).Flush()
}

// relayUnbilled handles error responses and token counts. It forwards those that the program can act on. For the rest
// it returns an error, which stops the program, because the program's own retries would hide an outage or a usage limit
// for minutes.
func (x *exchange) relayUnbilled(response *http.Response) error {
	status := response.StatusCode
	x.billable = provider.GaveUpWaiting(status)
	body, _ := io.ReadAll(io.LimitReader(response.Body, largestRefusal))
	message := fmt.Sprintf("%s answered %d: %s", x.vendor(), status, x.excerpt(wire.ParseFailure(body).String()))
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		message += "; check " + x.config.Vendor.KeyOrigin
	case status/100 == 3:
		message += "; rein follows no redirect, so set the provider's `url` to the final address"
	}
	failure := provider.ClassifyResponse(response, message)
	if x.free && status/100 != 3 || slices.Contains(recoverable, status) && failure.Fault != provider.UsageLimit {
		x.write(response, x.withoutKey(body))
		return nil
	}
	return failure
}

func (x *exchange) withoutKey(data []byte) []byte {
	return []byte(provider.Redact(string(data), x.config.Vendor.Secrets()...))
}
