// Package metertest is an Account for tests of code that spends.
package metertest

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"rein/internal/meter"
)

// Account grants all that it can, and refuses at once what it cannot.
type Account struct {
	Cap    meter.Amount  // a zero field is unlimited
	Prices *meter.Prices // nil is the built-in table
	Stingy bool          // it grants only what is needed, as a run does when many steps share its cap
	// Wait, if set, is called before each reservation with the number granted so far.
	Wait func(ctx context.Context, granted int) error

	mu      sync.Mutex
	granted int
	needed  meter.Amount
	held    meter.Amount
	total   meter.Charge
}

// New returns an account that fails the test if a reservation is left open.
func New(t testing.TB) *Account {
	a := &Account{}
	t.Cleanup(func() {
		if a.held != (meter.Amount{}) {
			t.Errorf("%+v is still reserved", a.held)
		}
	})
	return a
}

// Meter returns a meter on the account.
func (a *Account) Meter() *meter.Meter {
	return meter.New(cmp.Or(a.Prices, meter.BuiltinPrices()), a, time.Now)
}

// Reserve implements meter.Account.
func (a *Account) Reserve(ctx context.Context, need, want meter.Amount) (meter.Amount, error) {
	if a.Wait != nil {
		a.mu.Lock()
		granted := a.granted
		a.mu.Unlock()
		if err := a.Wait(ctx, granted); err != nil {
			return meter.Amount{}, err
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.needed = need
	if a.Stingy {
		want = need
	}
	left := a.Cap.Minus(a.held).Minus(a.total.Amount())
	if a.Cap.USD > 0 {
		want.USD = min(want.USD, left.USD)
	}
	if a.Cap.Tokens > 0 {
		want.Tokens = min(want.Tokens, left.Tokens)
	}
	if want.USD < need.USD || want.Tokens < need.Tokens {
		return meter.Amount{}, fmt.Errorf("%w: %+v is needed", meter.ErrOverBudget, need)
	}
	a.held = a.held.Plus(want)
	a.granted++
	return want, nil
}

// Settle implements meter.Account.
func (a *Account) Settle(held meter.Amount, spent meter.Charge) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.held = a.held.Minus(held)
	a.total.Usage, a.total.USD = a.total.Usage.Plus(spent.Usage), a.total.USD+spent.USD
	a.total.Estimated = a.total.Estimated || spent.Estimated
	a.total.Unpriced = a.total.Unpriced || spent.Unpriced
}

// Spent is the sum of all charges. It is estimated or unpriced if any of them was.
func (a *Account) Spent() meter.Charge {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.total
}

// Needed is the least that the latest reservation asked for.
func (a *Account) Needed() meter.Amount {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.needed
}
