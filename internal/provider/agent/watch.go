package agent

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"rein/internal/meter"
	"rein/internal/provider/wire"
)

// ErrUnfunded stops a program that is running ahead of its allowance while other
// steps hold the rest of the cap. It can carry on under a new Watch.
var ErrUnfunded = errors.New("waiting for other steps to settle")

const (
	// What the next call is expected to add to the conversation, and to write.
	expectedGrowth = 2000
	expectedOutput = 4096
	// patience is how long a call that has ended waits for a reservation that was asked for before it.
	patience = 250 * time.Millisecond
)

// Watch holds a program to its allowance by its own reports. It keeps a reservation
// ahead of each call, and stops the program when there can be none. One goroutine
// at a time may use it. A nil Watch does nothing: the gateway has charged those calls.
type Watch struct {
	ctx    context.Context
	cancel context.CancelFunc
	meter  *meter.Meter
	stop   func(cause error)

	model   string
	next    meter.Usage             // a guess at the next call
	ahead   chan *meter.Reservation // yields the one that was asked for, or nil; is nil if none was
	charged map[string]meter.Usage
}

// NewWatch waits until a first call with about this many prompt tokens is funded.
// Close must follow.
func NewWatch(ctx context.Context, m *meter.Meter, model string, prompt int64, stop func(cause error)) (*Watch, error) {
	w := &Watch{
		meter: m, stop: stop, model: model, next: meter.Usage{CacheWrite: prompt, Output: expectedOutput},
		ahead: make(chan *meter.Reservation, 1), charged: map[string]meter.Usage{},
	}
	held, err := m.Reserve(ctx, model, w.next)
	if err != nil {
		return nil, err
	}
	w.ahead <- held
	w.ctx, w.cancel = context.WithCancel(ctx)
	return w, nil
}

// Expect says that a call has begun or soon will. It does not wait, since the program does not.
func (w *Watch) Expect() {
	if w == nil || w.ahead != nil {
		return
	}
	ahead, model, next := make(chan *meter.Reservation, 1), w.model, w.next
	w.ahead = ahead
	go func() {
		held, err := w.meter.Reserve(w.ctx, model, next)
		if err != nil && w.ctx.Err() == nil {
			w.stop(err)
		}
		ahead <- held
	}()
}

// Charge pays for a call, and says whether another is to follow.
func (w *Watch) Charge(call wire.Tally, more bool) {
	if w == nil {
		return
	}
	usage := call.Usage
	if !call.Counted {
		usage = call.Estimate(0)
	}
	if call.Model != "" {
		w.model = call.Model
	}
	w.charged[w.model] = w.charged[w.model].Plus(usage)
	cached := usage.Prompt() - usage.Input
	w.next = meter.Usage{CacheRead: cached, CacheWrite: usage.Input + usage.Output + expectedGrowth, Output: expectedOutput}

	switch held := w.take(); {
	case held == nil:
		charge := w.meter.Price(w.model, usage)
		charge.Estimated = !call.Counted
		w.meter.Record(charge)
	case call.Counted:
		held.Settle(w.model, usage)
	default:
		held.Estimate(w.model, usage)
	}
	if more && w.ahead != nil {
		w.stop(ErrUnfunded)
	} else if more {
		w.Expect()
	}
}

// Lost charges an estimate for a request that went out and was never heard of
// again, since the vendor may have billed it.
func (w *Watch) Lost() {
	if w == nil {
		return
	}
	prompt := w.next
	prompt.Output = 0
	w.Charge(wire.Tally{Usage: prompt}, false)
}

func (w *Watch) take() *meter.Reservation {
	if w.ahead == nil {
		return nil
	}
	select {
	case held := <-w.ahead:
		w.ahead = nil
		return held
	case <-time.After(patience):
		return nil
	}
}

// Idle reports whether nothing has been charged.
func (w *Watch) Idle() bool { return w != nil && len(w.charged) == 0 }

// Close charges whatever the program's totals for this run, by model, hold beyond
// the calls that were seen, and gives back the rest of the allowance.
func (w *Watch) Close(totals map[string]meter.Usage) {
	if w == nil {
		return
	}
	// The totals may name a model differently from the calls, so their sum is the limit.
	missed := Less(sum(totals), sum(w.charged))
	for _, model := range slices.Sorted(maps.Keys(totals)) {
		left := Less(missed, Less(totals[model], w.charged[model]))
		if share := Less(missed, left); share != (meter.Usage{}) {
			w.meter.Record(w.meter.Price(model, share))
		}
		missed = left
	}
	w.cancel()
	if w.ahead != nil {
		if held := <-w.ahead; held != nil {
			held.Release()
		}
	}
}

func sum(byModel map[string]meter.Usage) (total meter.Usage) {
	for _, usage := range byModel {
		total = total.Plus(usage)
	}
	return total
}

// Less is how far each count of u is above that of v. The two kinds of cache
// write offset each other, since not every report tells them apart.
func Less(u, v meter.Usage) meter.Usage {
	written := max(u.CacheWrite+u.CacheWrite1h-v.CacheWrite-v.CacheWrite1h, 0)
	hour := min(max(u.CacheWrite1h-v.CacheWrite1h, 0), written)
	return meter.Usage{
		Input: max(u.Input-v.Input, 0), CacheRead: max(u.CacheRead-v.CacheRead, 0),
		CacheWrite: written - hour, CacheWrite1h: hour,
		Output: max(u.Output-v.Output, 0), WebSearches: max(u.WebSearches-v.WebSearches, 0),
	}
}
