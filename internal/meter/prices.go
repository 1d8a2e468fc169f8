package meter

import (
	"time"
)

// DefaultMediaPrice is the price of an unlisted media model when the table sets no default.
const DefaultMediaPrice = Dollar / 2

// Prices is a price table. It does not change once it is loaded.
type Prices struct {
	Path    string // empty for the built-in table
	Source  string
	Checked string // a date

	models       map[string][]period // by lower-case id, oldest first
	standIn      []period            // for a model that is not listed; nil is the dearest rates
	flat         *rates              // replaces every model's
	webSearch    Money
	media        map[string]mediaRate
	mediaDefault Money
}

// period is a model's prices from one day on.
type period struct {
	from  time.Time
	base  rates
	over  int64 // longer prompts pay the rates in above; zero if there is one tier
	above rates
}

// rates is the price of one token of each kind.
type rates struct{ input, cacheRead, cacheWrite, cacheWrite1h, output Money }

func (r rates) dearer(s rates) rates {
	return rates{
		max(r.input, s.input), max(r.cacheRead, s.cacheRead), max(r.cacheWrite, s.cacheWrite),
		max(r.cacheWrite1h, s.cacheWrite1h), max(r.output, s.output),
	}
}

// Price returns the cost of one request made at the given time. A model that has no price at that time is charged at
// the table's stand-in rates.
func (p *Prices) Price(model string, usage Usage, at time.Time) Charge {
	usage = usage.plausible()
	r, listed := p.ratesOf(model, usage.Prompt(), at)
	usd := r.input.times(usage.Input) + r.cacheRead.times(usage.CacheRead) + r.cacheWrite.times(usage.CacheWrite) +
		r.cacheWrite1h.times(usage.CacheWrite1h) + r.output.times(usage.Output) + p.webSearch.times(usage.WebSearches)
	return Charge{Model: model, Usage: usage, USD: min(usd, MaxMoney), Unpriced: !listed}
}

// WithMediaDefault returns a copy of the table with a different price for unlisted media models.
func (p *Prices) WithMediaDefault(usd Money) *Prices {
	changed := *p
	changed.mediaDefault = usd
	return &changed
}

func (p *Prices) ratesOf(model string, prompt int64, at time.Time) (r rates, listed bool) {
	if p.flat != nil {
		return *p.flat, true
	}
	if r, listed = ratesIn(p.periodsOf(model), prompt, at); listed {
		return r, true
	}
	return p.unlistedRates(prompt, at), false
}

func ratesIn(periods []period, prompt int64, at time.Time) (r rates, found bool) {
	for _, p := range periods {
		if p.from.After(at) {
			break
		}
		r, found = p.base, true
		if p.over > 0 && prompt > p.over {
			r = p.above
		}
	}
	return r, found
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// times multiplies and saturates at MaxMoney, so that a huge count cannot overflow into a negative charge.
func (m Money) times(n int64) Money {
	if m > 0 && Money(n) > MaxMoney/m {
		return MaxMoney
	}
	return m * Money(n)
}

// mostTokens bounds one count, so that sums of counts cannot overflow.
const mostTokens = 1 << 40

// plausible clamps each count, so that a negative or huge number from a server cannot reduce the total spent.
func (u Usage) plausible() Usage {
	for _, count := range []*int64{&u.Input, &u.CacheRead, &u.CacheWrite, &u.CacheWrite1h, &u.Output, &u.WebSearches} {
		*count = min(max(*count, 0), mostTokens)
	}
	return u
}
