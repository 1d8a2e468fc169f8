package local

import (
	"context"
	"fmt"
	"sync"

	"rein/internal/engine/protocol"
	"rein/internal/meter"
)

// launch is one step in flight, and its step.Link.
type launch struct {
	host  *Host
	path  string
	abort context.CancelCauseFunc

	mu     sync.Mutex
	asked  int
	grants map[int]chan protocol.Allowance // by Ask.ID, while the step waits for them
}

func (l *launch) Reserve(ctx context.Context, need, want meter.Amount) (meter.Amount, error) {
	id, answer := l.expectGrant()
	l.host.send(message{event: protocol.Event{Ask: &protocol.Ask{Path: l.path, ID: id, Need: need, Want: want, Fixed: need}}})
	select {
	case grant := <-answer:
		if grant.Denied != "" {
			return meter.Amount{}, fmt.Errorf("%w: %s", meter.ErrOverBudget, grant.Denied)
		}
		return grant.Amount, nil
	case <-ctx.Done():
		// If the engine has already granted the allowance, withdrawing the request releases it.
		l.host.send(message{event: protocol.Event{Ask: &protocol.Ask{Path: l.path, ID: id, Withdrawn: true}}})
		return meter.Amount{}, context.Cause(ctx)
	}
}

func (l *launch) expectGrant() (id int, answer chan protocol.Allowance) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.grants == nil {
		l.grants = map[int]chan protocol.Allowance{}
	}
	l.asked++
	l.grants[l.asked] = make(chan protocol.Allowance, 1)
	return l.asked, l.grants[l.asked]
}

func (l *launch) deliver(grant protocol.Allowance) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if answer := l.grants[grant.ID]; answer != nil {
		answer <- grant
		delete(l.grants, grant.ID)
	}
}

func (l *launch) Settle(held meter.Amount, spent meter.Charge) {
	l.host.send(message{event: protocol.Event{Settle: &protocol.Settle{Path: l.path, Held: held, Spent: spent}}})
}

func (l *launch) Note(ctx context.Context, key, value string) error {
	stored := make(chan struct{})
	l.host.send(message{event: protocol.Event{Note: &protocol.Note{Path: l.path, Key: key, Value: value}}, stored: stored})
	select {
	case <-stored:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
