package meter

import (
	"context"
	"sync"
)

// Uncapped is an Account that grants what is asked, and keeps the charges. Read them only once its users have ended.
type Uncapped struct {
	mu      sync.Mutex
	Charges []Charge
	USD     Money
}

// Reserve implements Account.
func (*Uncapped) Reserve(_ context.Context, need, want Amount) (Amount, error) {
	return Amount{USD: max(need.USD, want.USD), Tokens: max(need.Tokens, want.Tokens), Calls: need.Calls}, nil
}

// Settle implements Account.
func (u *Uncapped) Settle(_ Amount, spent Charge) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if spent.Amount() != (Amount{}) {
		u.Charges, u.USD = append(u.Charges, spent), u.USD+spent.USD
	}
}
