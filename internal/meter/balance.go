package meter

import (
	"context"
	"sync"
)

// Balance is what has been set aside for a program that makes its calls without asking. It is safe for concurrent use.
type Balance struct {
	meter *Meter

	mu   sync.Mutex
	held Amount
}

// NewBalance returns an empty balance. Release must follow.
func (m *Meter) NewBalance() *Balance { return &Balance{meter: m} }

// TopUp brings the balance to at least need, and at most want. It blocks as Account.Reserve does.
func (b *Balance) TopUp(ctx context.Context, need, want Amount) error {
	granted, err := b.meter.account.Reserve(ctx, b.lacking(need), b.lacking(want))
	if err != nil {
		return err
	}
	b.meter.used.Store(true)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.held = b.held.Plus(granted)
	return nil
}

// Covers reports whether the balance is at least this much.
func (b *Balance) Covers(a Amount) bool { return b.lacking(a) == Amount{} }

func (b *Balance) lacking(a Amount) Amount {
	b.mu.Lock()
	defer b.mu.Unlock()
	return Amount{USD: max(a.USD-b.held.USD, 0), Tokens: max(a.Tokens-b.held.Tokens, 0)}
}

// Pay charges for a call in full, even if the balance does not cover it.
func (b *Balance) Pay(spent Charge) {
	b.mu.Lock()
	used := Amount{USD: min(spent.USD, b.held.USD), Tokens: min(spent.Amount().Tokens, b.held.Tokens)}
	b.held = b.held.Minus(used)
	b.mu.Unlock()
	b.meter.account.Settle(used, spent)
}

// Release gives back what is left.
func (b *Balance) Release() {
	b.mu.Lock()
	left := b.held
	b.held = Amount{}
	b.mu.Unlock()
	b.meter.account.Settle(left, Charge{})
}
