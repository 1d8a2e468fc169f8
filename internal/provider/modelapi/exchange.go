package modelapi

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"

	"rein/internal/meter"
	"rein/internal/provider"
	"rein/internal/provider/wire"
	"rein/internal/provider/wire/sse"
	"rein/internal/sys/awake"
)

const (
	largestAnswer  = 64 << 20
	largestRefusal = 64 << 10
)

// exchange is one request and its reply.
type exchange struct {
	api      *api
	endpoint endpoint
	request  *provider.Request

	tally    wire.Tally
	text     strings.Builder
	answered func()
}

// fundAndRun sends the request until it is answered. If the reply is cut off by an output limit that was lowered to fit
// the cap, it asks again with a larger reservation.
func (x *exchange) fundAndRun(ctx context.Context, q question) error {
	worst, err := x.api.worstCase(x.request.Meter, q)
	if err != nil {
		return err
	}
	asked := worst.Output
	for floor := int64(meter.OutputFloor); ; floor = q.maxTokens * meter.FloorGrowth {
		var held *meter.Reservation
		err := x.request.Retry(ctx, x.endpoint.url.Host, func(answered func()) (err error) {
			worst.Output = min(asked, max(x.request.Cautious(asked), floor))
			if held, err = x.request.Meter.ReserveAtLeast(ctx, q.model, worst, floor); err != nil {
				return err
			}
			q.maxTokens, x.tally, x.text, x.answered = held.MaxOutput, wire.Tally{}, strings.Builder{}, answered
			err = x.run(ctx, q)
			x.request.Saw(x.tally)
			x.tally.Settle(held, meter.Usage{Input: meter.EstimateTokens(q.size())})
			return provider.Costing(err, held.Spent())
		})
		if err != nil || x.tally.Stop != wire.Cut || held.MaxOutput >= asked {
			return cmp.Or(err, unfinished(x.tally.Stop, q.maxTokens))
		}
		x.request.Tell(fmt.Sprintf("\n[cut at %d tokens, which is all that was reserved for it]\n", q.maxTokens))
	}
}

func (x *exchange) run(ctx context.Context, q question) error {
	ctx, silence, cancel := awake.WithTimeout(ctx, x.request.Idle, provider.Stalled(x.endpoint.String(), x.request.Idle))
	defer cancel()
	response, err := x.send(ctx, q)
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return x.refusal(response)
	}
	err = x.read(silence.Listening(response.Body))
	switch {
	case x.tally.Failure != nil:
		return provider.ClassifyEvent(x.tally.Failure, fmt.Sprintf("%s failed while it answered: %s", x.endpoint, x.excerpt(x.tally.Failure.String())))
	case x.tally.Stop != "":
		return nil
	case ctx.Err() != nil:
		x.tally.Begun = true
		return context.Cause(ctx)
	case !x.tally.Begun && !provider.IsModelReply(response):
		return x.request.NotAReply(x.endpoint.String())
	case errors.As(err, new(*json.SyntaxError)) && x.tally.Bytes == 0, errors.As(err, new(*json.UnmarshalTypeError)):
		return provider.Errorf(provider.Transient, "the reply from %s cannot be read: %s", x.endpoint, x.excerpt(err.Error()))
	default:
		x.tally.Begun = true
		return provider.Outagef("the reply from %s broke off: %s", x.endpoint, x.excerpt(cmp.Or(err, io.ErrUnexpectedEOF).Error()))
	}
}

func (x *exchange) send(ctx context.Context, q question) (*http.Response, error) {
	body, err := x.api.encode(q)
	if err != nil {
		return nil, err
	}
	var sent atomic.Bool
	trace := &httptrace.ClientTrace{WroteRequest: func(info httptrace.WroteRequestInfo) { sent.Store(info.Err == nil) }}
	request, err := http.NewRequestWithContext(httptrace.WithClientTrace(ctx, trace), http.MethodPost, x.endpoint.url.String(), body)
	if err != nil {
		return nil, provider.Errorf(provider.Fatal, "%s is not a usable address; check the provider's `url`", x.endpoint)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "rein")
	maps.Copy(request.Header, x.endpoint.header)
	response, err := x.api.config.Client().Do(request)
	if err != nil {
		x.tally.Begun = sent.Load() // the vendor may still process and bill the request
		return nil, provider.Unreachable(x.endpoint.String(), err, x.endpoint.secrets()...)
	}
	return response, nil
}

// read takes a stream, or the single JSON body that some servers send in its place.
func (x *exchange) read(r io.Reader) error {
	defer func() {
		if x.text.Len() > 0 {
			x.request.Tell("\n")
		}
	}()
	body := bufio.NewReader(r)
	if start, _ := body.Peek(len("data:")); bytes.HasPrefix(bytes.TrimSpace(start), []byte("{")) {
		data, err := io.ReadAll(io.LimitReader(body, largestAnswer))
		if err != nil {
			x.tally.Begun, x.tally.Content = true, true
			return err
		}
		return x.add(data)
	}
	for data, err := range sse.Events(body) {
		if err == nil {
			err = x.add(data)
		}
		if err != nil || x.tally.Failure != nil || x.tally.Stop != "" && x.tally.Counted {
			return err
		}
	}
	return nil
}

func (x *exchange) add(data []byte) error {
	text, err := x.api.decode(&x.tally, data)
	if x.text.Len()+len(text) > largestAnswer {
		x.tally.Discard("it is longer than 64 MiB")
		return nil
	}
	if x.tally.Content {
		x.answered()
	}
	x.text.WriteString(text)
	x.request.Tell(text)
	return err
}

func (x *exchange) refusal(response *http.Response) error {
	body, _ := io.ReadAll(io.LimitReader(response.Body, largestRefusal))
	status := response.StatusCode
	x.tally.Begun = provider.GaveUpWaiting(status)
	message := fmt.Sprintf("%s answered %d", x.endpoint, status)
	if words := x.excerpt(wire.ParseFailure(body).String()); words != "" {
		message += ": " + words
	}
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		message += "; check " + cmp.Or(x.endpoint.keyOrigin, "that "+x.api.keySetting+" is set")
	case status == http.StatusNotFound:
		message += "; check the model's id and the provider's `url`"
	case status/100 == 3:
		message += "; rein follows no redirect, so set the provider's `url` to the final address"
	}
	return provider.ClassifyResponse(response, message)
}

func (x *exchange) excerpt(text string) string {
	return provider.Excerpt(text, x.endpoint.secrets()...)
}
