package meter

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"
)

// OutputFloor is the minimum to which an output limit is lowered to fit the cap. A shorter reply would be paid for but
// be of no use.
const OutputFloor = 1024

// ThinkingFloor is the same for a model that thinks, since its thinking counts towards the limit.
const ThinkingFloor = 8192

// UsualOutput is the most output tokens that an agent program's reply is funded for, until one is cut off and needs
// more. It limits the loss when usage is never reported, since such a reply is charged its whole reservation.
const UsualOutput = 32_000

// FloorGrowth is the factor by which the output limit grows when a request is retried because a lowered limit cut its
// reply off.
const FloorGrowth = 4

// Meter prices the requests of one attempt and funds them from its Account. It
// is safe for concurrent use.
type Meter struct {
	prices  *Prices
	account Account
	now     func() time.Time
	used    atomic.Bool
}

// New returns the meter of one attempt.
func New(prices *Prices, account Account, now func() time.Time) *Meter {
	return &Meter{prices: prices, account: account, now: now}
}

// Used reports whether a reservation was granted, so that the attempt counts as a call.
func (m *Meter) Used() bool { return m.used.Load() }

// Price is what a request with this usage costs now.
func (m *Meter) Price(model string, usage Usage) Charge {
	return m.prices.Price(model, usage, m.now())
}

// Dearest returns the most expensive way in which a prompt of this many tokens can be billed. It assumes no cache hit,
// and allows for a cache write because some vendors make one unasked. The one-hour cache is used only on request, so it
// counts only if cacheHour is set.
func (m *Meter) Dearest(model string, tokens int64, cacheHour bool) Usage {
	ways := []Usage{{Input: tokens}, {CacheWrite: tokens}}
	if cacheHour {
		ways = append(ways, Usage{CacheWrite1h: tokens})
	}
	return slices.MaxFunc(ways, func(a, b Usage) int { return cmp.Compare(m.Price(model, a).USD, m.Price(model, b).USD) })
}

// Reserve funds one request. worst holds upper bounds on the prompt's tokens, and its Output is the requested output
// limit, which may be lowered to fit the cap.
func (m *Meter) Reserve(ctx context.Context, model string, worst Usage) (*Reservation, error) {
	return m.ReserveAtLeast(ctx, model, worst, OutputFloor)
}

// ReserveAtLeast is like Reserve, but never lowers the output limit below floor.
func (m *Meter) ReserveAtLeast(ctx context.Context, model string, worst Usage, floor int64) (*Reservation, error) {
	least := worst
	least.Output = min(worst.Output, floor)
	r, err := m.reserve(ctx, m.Price(model, least), m.Price(model, worst))
	if err != nil {
		return nil, err
	}
	r.MaxOutput = m.affordableOutput(model, worst, r.held)
	return r, nil
}

func (m *Meter) affordableOutput(model string, worst Usage, held Amount) int64 {
	prompt := worst
	prompt.Output = 0
	left := held.Minus(m.Price(model, prompt).Amount())
	output := min(worst.Output, left.Tokens)
	if r, _ := m.prices.ratesOf(model, worst.Prompt(), m.now()); r.output > 0 {
		output = min(output, int64(left.USD/r.output))
	}
	return output
}

// ReserveExactly funds one request whose output limit cannot be lowered.
func (m *Meter) ReserveExactly(ctx context.Context, model string, usage Usage) (*Reservation, error) {
	charge := m.Price(model, usage)
	return m.reserve(ctx, charge, charge)
}

func (m *Meter) reserve(ctx context.Context, need, want Charge) (*Reservation, error) {
	held, err := m.account.Reserve(ctx, need.Amount(), want.Amount())
	if err != nil {
		return nil, err
	}
	m.used.Store(true)
	return &Reservation{MaxOutput: want.Usage.Output, meter: m, held: held, full: want}, nil
}

// Reservation is money and tokens set aside for one request. Only the first
// call that ends it counts, so Release can be deferred.
type Reservation struct {
	MaxOutput int64 // the output limit that is paid for

	meter *Meter
	held  Amount
	full  Charge
	ended atomic.Bool
	spent Money
}

// Settle charges the usage that the vendor reported, at the price of model. If model is empty, it uses the model that
// was requested.
func (r *Reservation) Settle(model string, usage Usage) { r.end(r.price(model, usage)) }

// Estimate charges a guess, for a request that was billed but not reported in full.
func (r *Reservation) Estimate(model string, usage Usage) {
	charge := r.price(model, usage)
	charge.Estimated = true
	r.end(charge)
}

// Forfeit charges the full output limit for a reply that never ended, because hidden reasoning is billed but does not
// appear in the stream. It uses the prompt's count from known if there is one, and the reserved bound otherwise.
func (r *Reservation) Forfeit(model string, known Usage) {
	if known.Prompt() == 0 {
		known = r.full.Usage
	}
	known.Output = r.MaxOutput
	r.Estimate(model, known)
}

// SettleInFull charges all that was asked for.
func (r *Reservation) SettleInFull() { r.end(r.full) }

// Release ends the reservation of a request that was never billed.
func (r *Reservation) Release() { r.end(Charge{}) }

func (r *Reservation) price(model string, usage Usage) Charge {
	return r.meter.Price(cmp.Or(model, r.full.Model), usage)
}

func (r *Reservation) end(spent Charge) {
	if !r.ended.Swap(true) {
		r.spent = spent.USD
		r.meter.account.Settle(r.held, spent)
	}
}

// Spent is what the reservation was charged when it ended.
func (r *Reservation) Spent() Money { return r.spent }

// EstimateTokens guesses how many tokens a text of this many bytes is.
func EstimateTokens(bytes int64) int64 { return (bytes + 3) / 4 }
