package temporal

import (
	"context"
	"fmt"
	"sync"

	"rein/internal/engine"
	"rein/internal/meter"
)

// leastAllowance keeps a step that makes many small requests from asking for each.
var leastAllowance = meter.Amount{USD: meter.Dollar / 4, Tokens: 200_000}

// line is how an account reaches its workflow.
type line interface {
	tell(ctx context.Context, r report) error
	ask(ctx context.Context, r report) (engine.Allowance, error)
}

// account is a step's step.Link on a worker. It asks the workflow for an allowance
// that covers several model requests, and reports their charges together, so that
// a history does not grow with each request.
type account struct {
	line line
	path string
	pass int

	asking sync.Mutex // held while the workflow is asked
	asked  int

	mu        sync.Mutex
	held      meter.Amount // as the engine counts it
	reserved  meter.Amount // by requests in flight
	free      meter.Amount
	lastGrant meter.Amount
	charges   []meter.Charge // not yet reported
	waiting   bool           // for a grant
}

func (a *account) Reserve(ctx context.Context, need, want meter.Amount) (meter.Amount, error) {
	a.asking.Lock()
	defer a.asking.Unlock()
	if amount, ok := a.draw(need, want, false); ok {
		return amount, nil
	}
	a.asked++
	ample := greater(want.Plus(meter.Amount{USD: want.USD, Tokens: want.Tokens}), leastAllowance)
	// The statement goes apart from the question. The server lets only a few questions
	// wait at once, and those may be waiting for what this one gives back.
	a.report(a.statement(true))
	grant, err := a.line.ask(ctx, report{Path: a.path, Pass: a.pass, Ask: &engine.Ask{Path: a.path, ID: a.asked, Need: need, Want: ample}})
	a.credit(grant.Amount)
	if err != nil {
		return meter.Amount{}, err
	}
	if grant.Denied != "" {
		return meter.Amount{}, fmt.Errorf("%w: %s", meter.ErrOverBudget, grant.Denied)
	}
	amount, _ := a.draw(need, want, true)
	return amount, nil
}

// draw reserves from the allowance. Unless that is fresh, it must hold all that is
// wanted, or at least half of what the engine last saw fit to grant.
func (a *account) draw(need, want meter.Amount, fresh bool) (meter.Amount, bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	half := meter.Amount{USD: a.lastGrant.USD / 2, Tokens: a.lastGrant.Tokens / 2}
	if enough := greater(need, lesser(want, half)); !fresh && greater(a.free, enough) != a.free {
		return meter.Amount{}, false
	}
	amount := greater(need, lesser(want, a.free))
	a.free, a.reserved = a.free.Minus(amount), a.reserved.Plus(amount)
	return amount, true
}

func (a *account) credit(grant meter.Amount) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.held, a.free, a.lastGrant, a.waiting = a.held.Plus(grant), a.free.Plus(grant), grant, false
}

func (a *account) Settle(held meter.Amount, spent meter.Charge) {
	a.mu.Lock()
	a.reserved, a.free = a.reserved.Minus(held), a.free.Plus(held).Minus(spent.Amount())
	if spent.Amount() != (meter.Amount{}) {
		a.charges = append(a.charges, spent)
	}
	var settles []engine.Settle
	if a.waiting { // the grant may be waiting for just this
		settles = a.drain()
	}
	a.mu.Unlock()
	a.report(settles)
}

// report must arrive even if the step has been told to stop, since its charges are given up.
func (a *account) report(settles []engine.Settle) {
	if settles != nil {
		// A workflow that can never be told will give the step up, and charge it its allowance.
		_ = a.line.tell(context.Background(), report{Path: a.path, Pass: a.pass, Settles: settles})
	}
}

// statement gives up the charges so far, and the allowance that no request has reserved.
func (a *account) statement(waiting bool) []engine.Settle {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.waiting = waiting
	return a.drain()
}

// drain puts the charges first: an allowance given back before them could be granted twice.
func (a *account) drain() (settles []engine.Settle) {
	for _, charge := range a.charges {
		settles = append(settles, engine.Settle{Path: a.path, Spent: charge})
	}
	if idle := a.held.Minus(a.reserved); idle != (meter.Amount{}) {
		settles = append(settles, engine.Settle{Path: a.path, Held: idle})
	}
	a.charges, a.held, a.free = nil, a.reserved, meter.Amount{}
	return settles
}

func (a *account) Note(ctx context.Context, key, value string) error {
	if key == engine.NoteBefore {
		return nil // a lost worker's files are lost with it, so there is no fence to carry on
	}
	return a.line.tell(ctx, report{Path: a.path, Pass: a.pass, Note: &engine.Note{Path: a.path, Key: key, Value: value}})
}

func greater(a, b meter.Amount) meter.Amount {
	return meter.Amount{USD: max(a.USD, b.USD), Tokens: max(a.Tokens, b.Tokens), Calls: max(a.Calls, b.Calls)}
}

func lesser(a, b meter.Amount) meter.Amount {
	return meter.Amount{USD: min(a.USD, b.USD), Tokens: min(a.Tokens, b.Tokens), Calls: min(a.Calls, b.Calls)}
}
