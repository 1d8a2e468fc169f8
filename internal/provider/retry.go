package provider

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"rein/internal/meter"
)

// The waits after failures double from the first to the longest. Where a failure is charged for, they go on doubling
// further, so that a long outage costs little.
const (
	firstBackoff         = time.Second
	longestBackoff       = 30 * time.Second
	longestCostlyBackoff = 5 * time.Minute
	// longestTry is the most that one try counts for, since the machine may have slept during it.
	longestTry = 10 * time.Minute
)

// Patience is how a step waits for a vendor that is failing.
type Patience struct {
	Vendors *Vendors
	Limit   time.Duration
	MaxLoss meter.Money // what retries that fail in a row may cost; zero is any amount
	// Waiting is called when a request begins to wait for an outage, and over when it is answered or gives up.
	Waiting func(Outage) (over func())
	// Pause is called around each wait in which nothing is sent.
	Pause func() (resume func())
}

// Outage is a vendor's time of failing.
type Outage struct {
	Vendor string
	Reason string
	Since  time.Time
}

// Vendors is what the steps of a run have learnt of their vendors. The zero value is ready to use.
type Vendors struct {
	mu     sync.Mutex
	byName map[string]*vendor
	seen   replies
}

func (all *Vendors) named(name string) *vendor {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byName == nil {
		all.byName = map[string]*vendor{}
	}
	if all.byName[name] == nil {
		all.byName[name] = &vendor{name: name}
	}
	return all.byName[name]
}

// Retry calls try until it ends in anything but an outage. While a vendor is failing, one request at a time probes it
// and the others wait. try calls answered as soon as the vendor has begun to answer, which lets them go on.
func (r *Request) Retry(ctx context.Context, vendor string, try func(answered func()) error) error {
	if r.Patience == nil {
		return try(func() {})
	}
	w := &retrier{Patience: r.Patience, request: r, vendor: r.Patience.Vendors.named(vendor)}
	defer w.stopWaiting()
	for {
		probed, err := w.awaitTurn(ctx)
		if err != nil {
			return err
		}
		began := time.Now()
		err = try(func() {
			w.vendor.answered(probed)
			w.stopWaiting()
		})
		failure, known := errors.AsType[*Error](err)
		if !known || !failure.IsOutage() || ctx.Err() != nil {
			w.vendor.finished(probed, err == nil)
			return err
		}
		if err := w.failed(probed, failure, min(time.Since(began), longestTry)); err != nil {
			return err
		}
	}
}

// retrier is one request on its way through an outage.
type retrier struct {
	*Patience
	request *Request
	vendor  *vendor

	failures int
	waited   time.Duration // in outages that it began
	begun    int           // how many of those there were
	delay    time.Duration // before it joins the queue again

	mu   sync.Mutex // a program's answers arrive on another goroutine
	over func()
}

// awaitTurn returns when the request may be sent, with the outage that it is to probe, if any.
func (w *retrier) awaitTurn(ctx context.Context) (*outage, error) {
	for {
		current, about := w.vendor.state()
		if current == nil && w.delay == 0 {
			return nil, nil
		} else if current != nil {
			w.startWaiting(about)
		}
		resume := w.Pause()
		sleep(ctx, w.delay, nil)
		w.delay = 0
		probes := current != nil && w.vendor.queue(ctx, current)
		resume()
		switch {
		case probes:
			return current, nil
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case current != nil && current.givenUp != nil:
			return nil, current.givenUp
		}
	}
}

// failed notes a failure, and returns an error if the request is to give up.
func (w *retrier) failed(probed *outage, failure *Error, took time.Duration) error {
	if failure.Progressed {
		w.failures, w.waited, w.begun, took = 0, 0, 0, 0
	}
	w.failures++
	// What is lost on first tries is the price of one blip, however many requests it hit.
	lost := failure.Lost
	if w.failures == 1 {
		lost = 0
	}
	seen := w.vendor.failed(probed, failure, took, lost)
	if seen.isFirst {
		// A request that fails where others succeed must back off by itself, and not hold them up.
		w.begun++
		w.delay = max(backoff(w.begun, failure), failure.RetryAfter)
		w.waited += took + w.delay
	}
	var end *Error
	switch {
	case failure.RetryAfter > w.Limit:
		end = &Error{Fault: UsageLimit, Message: failure.Message, ResetsAt: time.Now().Add(failure.RetryAfter)}
	case w.MaxLoss > 0 && seen.lost > w.MaxLoss && lost > 0:
		end = Errorf(Unavailable, "requests that got no whole answer may have cost %s, so no more are sent: %s", seen.lost, failure)
	case seen.waited > w.Limit:
		end = Errorf(Unavailable, "the outage has outlasted the `patience` of %s: %s", w.Limit, failure)
	case w.waited > w.Limit:
		return Errorf(Unavailable, "one request has failed for all the `patience` of %s: %s", w.Limit, failure)
	default:
		w.request.Tell(fmt.Sprintf("\n[%s; it will be asked again]\n", failure))
		return nil
	}
	w.vendor.giveUp(end)
	return end
}

func (w *retrier) startWaiting(about Outage) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.over == nil {
		w.over = w.Waiting(about)
	}
}

func (w *retrier) stopWaiting() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.over != nil {
		w.over()
		w.over = nil
	}
}

// backoff is the wait after the nth failure. It is jittered, so that runs which failed together do not return together.
func backoff(n int, failure *Error) time.Duration {
	longest := longestBackoff
	if failure.Lost > 0 {
		longest = longestCostlyBackoff
	}
	wait := min(firstBackoff<<min(n-1, 20), longest)
	return wait - rand.N(wait/4)
}

func sleep(ctx context.Context, d time.Duration, until <-chan struct{}) (whole bool) {
	select {
	case <-time.After(d):
		return true
	case <-until:
	case <-ctx.Done():
	}
	return false
}
