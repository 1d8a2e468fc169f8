package gateway

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"rein/internal/provider"
	"rein/internal/provider/wire"
	"rein/internal/provider/wire/sse"
	"rein/internal/text/secret"
)

const largestRefusal = 64 << 10

// recoverable lists the statuses that a program can handle itself, for example by compacting its conversation or
// dropping a feature.
var recoverable = []int{http.StatusBadRequest, http.StatusNotFound, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity}

// receive reads a response to its end, and returns it if the program is to have it.
func (x *exchange) receive(response *http.Response) (reply, error) {
	if response.StatusCode/100 != 2 {
		return x.refusal(response)
	}
	var kept bytes.Buffer
	body := bufio.NewReader(io.TeeReader(io.LimitReader(response.Body, largestBody), &kept))
	var err error
	if start, _ := body.Peek(1); strings.Contains(response.Header.Get("Content-Type"), "json") || string(start) == "{" {
		err = x.tallyWhole(body)
	} else {
		err = x.tallyStream(body)
	}
	switch t := &x.tally; {
	case x.overflowed():
		return reply{response, x.withoutKey(kept.Bytes())}, nil
	case t.Failure != nil:
		return reply{}, provider.ClassifyEvent(t.Failure, fmt.Sprintf("%s failed while it answered: %s", x.vendor(), x.excerpt(t.Failure.String())))
	case t.Stop != "":
		x.mu.Lock()
		defer x.mu.Unlock()
		x.Gateway.model = cmp.Or(t.Model, x.asks)
		return reply{response, kept.Bytes()}, nil
	case !t.Begun && !provider.IsModelReply(response):
		return reply{}, x.config.Request.NotAReply(x.vendor())
	default:
		t.Begun = true
		return reply{}, provider.Outagef("the reply from %s broke off: %s", x.vendor(), x.excerpt(cmp.Or(err, io.ErrUnexpectedEOF).Error()))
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

func (x *exchange) tallyWhole(body io.Reader) error {
	data, err := io.ReadAll(body)
	if err != nil { // The vendor sends such a body only when it has written all of it.
		x.tally.Begun, x.tally.Content = true, true
		return err
	}
	_, err = x.decode(&x.tally, data)
	return err
}

func (x *exchange) tallyStream(body io.Reader) error {
	for data, err := range sse.Events(body) {
		if err != nil {
			return err
		}
		_, _ = x.decode(&x.tally, data) // an event that cannot be read leaves the reply uncounted
		if x.tally.Failure != nil {
			return nil
		} else if x.tally.Content {
			x.answered()
		}
	}
	return nil
}

// refusal returns an error response if the program can act on it, and otherwise an error. The program's own retries
// would hide an outage or a usage limit for minutes.
func (x *exchange) refusal(response *http.Response) (reply, error) {
	status := response.StatusCode
	x.tally.Begun = provider.GaveUpWaiting(status)
	body, _ := io.ReadAll(io.LimitReader(response.Body, largestRefusal))
	failure := provider.ClassifyResponse(response, fmt.Sprintf("%s answered %d: %s", x.vendor(), status, x.excerpt(wire.ParseFailure(body).String())))
	switch {
	case failure.Account:
		failure.Message += "; check " + x.config.Vendor.KeyOrigin
	case status/100 == 3:
		failure.Message += "; rein follows no redirect, so set the provider's `url` to the final address"
	case slices.Contains(recoverable, status) && failure.Fault != provider.UsageLimit:
		return reply{response, x.withoutKey(body)}, nil
	}
	return reply{}, failure
}

// forwardFree passes on a program's own request for a count of tokens. The program can do without the answer.
func (x *exchange) forwardFree(body string) error {
	_, err := x.post(x.r.URL.Path, body, func(response *http.Response) error {
		if response.StatusCode/100 == 3 {
			_, err := x.refusal(response)
			return err
		}
		answer, _ := io.ReadAll(io.LimitReader(response.Body, largestRefusal))
		return x.program.send(response, x.withoutKey(answer))
	})
	if failure, ok := errors.AsType[*provider.Error](err); ok && failure.Outage {
		refuse(x.program.w, http.StatusBadGateway, failure.Message)
		return nil
	}
	return err
}

func (x *exchange) withoutKey(data []byte) []byte {
	return []byte(secret.Without(string(data), x.config.Vendor.Secrets()...))
}
