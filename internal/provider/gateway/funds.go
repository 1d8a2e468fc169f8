package gateway

import (
	"cmp"
	"errors"
	"io"
	"net/http"

	"github.com/tidwall/gjson"

	"rein/internal/meter"
	"rein/internal/provider"
)

// worthCounting is how many tokens of a prompt may be guessed before the vendor is asked to count them. A guess is a
// token for each byte, or a whole context window for a document.
const worthCounting = 200_000

// reserve funds the request. Where the usual reservation is refused, it tries with the vendor's count of the prompt, and
// then with the least output limit, so that nearly all of a cap can be used.
func (x *exchange) reserve() error {
	x.size = x.history.size(x.prompt)
	var uncounted error // It matters only if the request cannot be funded without a count.
	if x.size.guessed > worthCounting {
		uncounted = x.count()
	}
	floor := int64(meter.OutputFloor)
	if x.thinks(x.body) {
		floor = x.config.Request.Cautious(meter.ThinkingFloor)
	}
	err := x.reserveAtLeast(floor)
	if !errors.Is(err, meter.ErrOverBudget) {
		return err
	}
	if uncounted == nil && x.size.guessed > meter.ThinkingFloor {
		uncounted = x.count()
	}
	if err = x.reserveAtLeast(meter.OutputFloor); err != nil {
		return cmp.Or(uncounted, err)
	}
	return nil
}

func (x *exchange) reserveAtLeast(floor int64) (err error) {
	own, least := x.asked(x.body)
	limit := cmp.Or(max(own, 0), x.config.MaxOutput, x.longest)
	if x.config.MaxOutput > 0 {
		limit = min(limit, max(x.config.MaxOutput, least))
	}
	floor = max(floor, least, x.floor)
	tokens := x.size.bound()
	if x.counted > 0 { // Vendors call their count an estimate, which may be a little short.
		tokens = min(tokens, x.counted+x.counted/20+preambleTokens)
	}
	funds := x.config.Request.Meter
	worst := funds.Dearest(x.asks, tokens, x.prompt.cacheHour)
	worst.Output = min(limit, max(x.config.Request.Cautious(meter.UsualOutput), floor))
	if x.held, err = funds.ReserveAtLeast(x.r.Context(), x.asks, worst, floor); err == nil {
		x.lowered, x.imposed = x.held.MaxOutput < limit, x.held.MaxOutput != own
	}
	return err
}

// count asks the vendor for the prompt's tokens, which is free. It fails only in an outage: many servers cannot count.
func (x *exchange) count() error {
	if x.counted != 0 || x.counting == nil {
		return nil
	}
	path, body := x.counting(x.r.URL.Path, x.asks, x.body)
	_, err := x.post(path, body.String(), func(response *http.Response) error {
		if status := response.StatusCode; status == http.StatusTooManyRequests || status > http.StatusNotImplemented {
			_, err := x.refusal(response)
			return err
		}
		answer, _ := io.ReadAll(io.LimitReader(response.Body, largestRefusal))
		x.counted = cmp.Or(gjson.GetBytes(answer, "input_tokens").Int(), gjson.GetBytes(answer, "totalTokens").Int(), -1)
		return nil
	})
	x.tally.Begun = false
	if failure, ok := errors.AsType[*provider.Error](err); ok && !failure.Outage {
		return nil
	}
	return err
}

// settle charges for a try. A whole reply that reports no usage is charged its worst case.
func (x *exchange) settle() {
	tally := x.tally
	x.config.Request.Saw(tally)
	if tally.Model == "" || x.config.Request.Meter.Price(tally.Model, tally.Usage).Unpriced {
		tally.Model = x.asks
	}
	likely := x.size.likely()
	if x.counted > 0 {
		likely = meter.Usage{Input: x.counted}
	}
	if tally.Counted {
		x.history.add(x.prompt, tally.Usage)
	} else if tally.Stop != "" {
		x.held.Forfeit(tally.Model, tally.Usage)
	}
	tally.Settle(x.held, likely)
}
