package temporal

import (
	"context"
	"fmt"
	"sync"

	"rein/internal/engine/protocol"
	"rein/internal/meter"
)

// leastAllowance is the smallest allowance that a step asks for, so that a step with many small model requests does not
// call the workflow for each one.
var leastAllowance = meter.Amount{USD: meter.Dollar / 4, Tokens: 200_000}

// workflowConn is an account's connection to its workflow.
type workflowConn interface {
	tell(ctx context.Context, r report) error
	ask(ctx context.Context, r report) (protocol.Allowance, error)
}

// account is a step's step.Link on a worker. It asks the workflow for an allowance
// that covers several model requests, and reports their charges together, so that
// a history does not grow with each request.
type account struct {
	line workflowConn
	path string
	pass int

	asking sync.Mutex // held during Reserve, so that one request is pending at a time
	asked  int

	mu        sync.Mutex
	held      meter.Amount // as the engine counts it
	reserved  meter.Amount // by requests in flight
	free      meter.Amount
	lastGrant meter.Amount
	charges   []meter.Charge // not yet reported
	waiting   bool           // a request for an allowance is pending
}

func (a *account) Reserve(ctx context.Context, need, want meter.Amount) (meter.Amount, error) {
	a.asking.Lock()
	defer a.asking.Unlock()
	if amount, ok := a.draw(need, want, false); ok {
		return amount, nil
	}
	a.asked++
	ample := greater(want.Plus(meter.Amount{USD: want.USD, Tokens: want.Tokens}), leastAllowance)
	// Send the settlements as a signal, separately from the update that asks for an allowance. The server limits the
	// number of pending updates, and those may be waiting for the money that this step returns.
	a.report(a.statement(true))
	ask := &protocol.Ask{Path: a.path, ID: a.asked, Need: need, Want: ample, Fixed: need}
	grant, err := a.line.ask(ctx, report{Path: a.path, Pass: a.pass, Ask: ask})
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

// draw reserves from the allowance that the step already holds. Unless fresh is set, it fails if the free amount does
// not cover need and the lesser of want and half of the last allowance; the caller then asks for a new one.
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
	var settles []protocol.Settle
	if a.waiting { // the pending request may be blocked until this money is returned
		settles = a.drain()
	}
	a.mu.Unlock()
	a.report(settles)
}

// report sends settlements to the workflow. It ignores the step's cancellation, because drain has already removed the
// charges from the account and they would otherwise be lost.
func (a *account) report(settles []protocol.Settle) {
	if settles != nil {
		// If the workflow is never reached, it treats the step as lost and charges its whole allowance.
		_ = a.line.tell(context.Background(), report{Path: a.path, Pass: a.pass, Settles: settles})
	}
}

// statement removes and returns the unreported charges and the part of the allowance that no request has reserved.
func (a *account) statement(waiting bool) []protocol.Settle {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.waiting = waiting
	return a.drain()
}

// drain lists the charges before the unused allowance. In the other order, the engine could briefly count spent money
// as free and grant it again. The caller holds a.mu.
func (a *account) drain() (settles []protocol.Settle) {
	for _, charge := range a.charges {
		settles = append(settles, protocol.Settle{Path: a.path, Spent: charge})
	}
	if idle := a.held.Minus(a.reserved); idle != (meter.Amount{}) {
		settles = append(settles, protocol.Settle{Path: a.path, Held: idle})
	}
	a.charges, a.held, a.free = nil, a.reserved, meter.Amount{}
	return settles
}

func (a *account) Note(ctx context.Context, key, value string) error {
	if key == protocol.NoteBefore {
		return nil // a lost worker's files are discarded, so a retry has no use for this snapshot
	}
	return a.line.tell(ctx, report{Path: a.path, Pass: a.pass, Note: &protocol.Note{Path: a.path, Key: key, Value: value}})
}

func greater(a, b meter.Amount) meter.Amount {
	return meter.Amount{USD: max(a.USD, b.USD), Tokens: max(a.Tokens, b.Tokens), Calls: max(a.Calls, b.Calls)}
}

func lesser(a, b meter.Amount) meter.Amount {
	return meter.Amount{USD: min(a.USD, b.USD), Tokens: min(a.Tokens, b.Tokens), Calls: min(a.Calls, b.Calls)}
}
