package provider

import (
	"context"
	"sync"
	"time"

	"rein/internal/meter"
)

// vendor is how one vendor has been doing, as all the requests to it have found.
type vendor struct {
	name string

	mu      sync.Mutex
	current *outage       // nil while it answers
	waited  time.Duration // since it last began an answer
	lost    meter.Money   // since it last finished one
}

// outage is the queue of the requests that wait for a vendor.
type outage struct {
	Outage
	turn    chan struct{} // holds a value while nobody probes
	over    chan struct{}
	givenUp *Error // is set before over is closed

	failures  int
	nextProbe time.Time
}

func (v *vendor) state() (*outage, Outage) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.current == nil {
		return nil, Outage{}
	}
	return v.current, v.current.Outage
}

// queue waits until the caller is to probe, and reports false if the outage or ctx ends first.
// Turns go round, so that one request which can never succeed does not stand for the vendor.
func (v *vendor) queue(ctx context.Context, o *outage) (probes bool) {
	select {
	case <-o.turn:
	case <-o.over:
		return false
	case <-ctx.Done():
		return false
	}
	for { // A request that was already on its way may bring word of a longer wait.
		v.mu.Lock()
		wait, ended := time.Until(o.nextProbe), v.current != o
		v.mu.Unlock()
		if !ended && wait <= 0 {
			return true
		}
		if ended || !sleep(ctx, wait, o.over) {
			o.turn <- struct{}{}
			return false
		}
	}
}

// standing is a vendor's state after a failure.
type standing struct {
	isFirst bool // the failure began an outage
	waited  time.Duration
	lost    meter.Money
}

func (v *vendor) failed(probed *outage, failure *Error, took time.Duration, lost meter.Money) standing {
	v.mu.Lock()
	defer v.mu.Unlock()
	if failure.Progressed {
		v.lost = 0
	}
	v.lost += lost
	isFirst := v.current == nil
	if isFirst {
		v.current = &outage{Outage: Outage{Vendor: v.name, Since: time.Now()}, turn: make(chan struct{}, 1), over: make(chan struct{})}
	}
	o, wait := v.current, failure.RetryAfter
	if isFirst || o == probed { // Other requests that failed at the same time say nothing new.
		o.failures++
		wait = max(wait, backoff(o.failures, failure))
		v.waited += took + wait
		o.turn <- struct{}{}
	}
	if o.Reason = failure.Message; time.Until(o.nextProbe) < wait {
		o.nextProbe = time.Now().Add(wait)
	}
	return standing{isFirst, v.waited, v.lost}
}

// answered ends an outage if the answer was to its probe. One to a request that was sent earlier shows nothing.
func (v *vendor) answered(probed *outage) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.current == probed {
		v.waited = 0
		v.end(nil)
	}
}

// finished notes that a request has ended in something other than an outage.
func (v *vendor) finished(probed *outage, succeeded bool) {
	if succeeded {
		v.answered(probed)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if succeeded {
		v.lost = 0
	} else if probed != nil && probed == v.current {
		probed.turn <- struct{}{}
	}
}

// giveUp ends the wait of every request. One that comes later gets a single try, since the time stays counted.
func (v *vendor) giveUp(why *Error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.end(why)
}

func (v *vendor) end(why *Error) {
	if o := v.current; o != nil {
		v.current, o.givenUp = nil, why
		close(o.over)
	}
}
