package meter

import (
	"context"
	"errors"
)

// Amount is a quantity of each resource that a cap can limit.
type Amount struct {
	USD    Money `json:"usd,omitempty"`
	Tokens int64 `json:"tokens,omitempty"`
	Calls  int64 `json:"calls,omitempty"` // attempts at a paid step, however many requests each makes
}

// Plus returns a + b.
func (a Amount) Plus(b Amount) Amount {
	return Amount{a.USD + b.USD, a.Tokens + b.Tokens, a.Calls + b.Calls}
}

// Minus returns a - b.
func (a Amount) Minus(b Amount) Amount {
	return Amount{a.USD - b.USD, a.Tokens - b.Tokens, a.Calls - b.Calls}
}

// Usage counts the tokens of one request. The fields do not overlap, whichever
// way the vendor reports them, and Output includes reasoning.
type Usage struct {
	Input        int64 `json:"input,omitempty"`
	CacheRead    int64 `json:"cache_read,omitempty"`
	CacheWrite   int64 `json:"cache_write,omitempty"` // kept for five minutes
	CacheWrite1h int64 `json:"cache_write_1h,omitempty"`
	Output       int64 `json:"output,omitempty"`
	WebSearches  int64 `json:"web_searches,omitempty"`
}

// Prompt is every token that the model read, cached or not.
func (u Usage) Prompt() int64 { return u.Input + u.CacheRead + u.CacheWrite + u.CacheWrite1h }

// Plus returns u + v.
func (u Usage) Plus(v Usage) Usage {
	return Usage{
		u.Input + v.Input, u.CacheRead + v.CacheRead, u.CacheWrite + v.CacheWrite,
		u.CacheWrite1h + v.CacheWrite1h, u.Output + v.Output, u.WebSearches + v.WebSearches,
	}
}

// Charge is what something cost.
type Charge struct {
	Model     string `json:"model,omitempty"`
	Usage     Usage  `json:"usage,omitzero"`
	USD       Money  `json:"usd,omitempty"`
	Calls     int64  `json:"calls,omitempty"`
	Estimated bool   `json:"estimated,omitempty"` // the usage was not reported
	Unpriced  bool   `json:"unpriced,omitempty"`  // USD is a fallback: the price table has no rate
}

// Unmeasured is the Model of a charge that only counts, in Calls, takeovers whose cost is not known.
const Unmeasured = "(unmeasured)"

// Amount is what the charge counts against the caps.
func (c Charge) Amount() Amount {
	return Amount{USD: c.USD, Tokens: c.Usage.Prompt() + c.Usage.Output, Calls: c.Calls}
}

// ErrOverBudget is wrapped by the error of a reservation that can never be funded.
var ErrOverBudget = errors.New("over budget")

// Account is one running step's access to the run's cap. It is safe for
// concurrent use.
type Account interface {
	// Reserve durably sets aside at least need and at most want. It blocks if the request would fit once other
	// reservations settle. A caller must therefore not wait here while it holds dollars or tokens that only it can
	// settle, or it may deadlock.
	Reserve(ctx context.Context, need, want Amount) (Amount, error)
	// Settle ends a reservation and records what was really spent, which may be
	// nothing, or more than was held.
	Settle(held Amount, spent Charge)
}
